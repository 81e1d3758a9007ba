#include "compaction/reordering/reorder.h"

#include "compaction/reordering/bisection.h"
#include "io/base/clock.h"
#include "io/format/bmp/bmp.h"

#define TEXT_LEAF_ROWS 16

static struct order_state state_of(const struct segment *segment, const struct field *field)
{
    const struct order *order = segment_order(segment, field);
    return order ? order->footer.state : (struct order_state){0};
}

/* 0 unless the field takes an order, and the segment has its section. */
static uint64_t section_bytes(const struct segment *segment, const struct field *field)
{
    const struct section *section =
        field->reorder ? segment_section(segment, field, ordered_representation(field)) : NULL;
    return section ? section->bytes.size : 0;
}

/* Whether all of its text fields have converged, in one order. */
static bool text_is_settled(const struct segment *segment)
{
    const struct order *shared = NULL;
    EACH_FIELD (field, segment->schema) {
        if (field->type != FIELD_TEXT || section_bytes(segment, field) == 0)
            continue;
        const struct order *order = segment_order(segment, field);
        if (!state_of(segment, field).is_converged || (shared && !orders_equal(shared, order)))
            return false;
        shared = order;
    }
    return true;
}

/* The fields that a pass takes. */
struct choice {
    const struct segment *segment;
    uint32_t only_field;
    bool takes_all_text;
};

static struct choice choose_fields(const struct segment *segment, uint32_t only_field)
{
    return (struct choice){segment, only_field,
                           only_field == NO_FIELD && !text_is_settled(segment)};
}

/* The size of the field's section, if it is chosen; otherwise 0. */
static uint64_t chosen_bytes(struct choice choice, const struct field *field)
{
    bool is_named = choice.only_field == NO_FIELD || field->number == choice.only_field;
    bool is_chosen = (field->type == FIELD_TEXT && choice.takes_all_text) ||
                     (is_named && !state_of(choice.segment, field).is_converged);
    return is_chosen ? section_bytes(choice.segment, field) : 0;
}

struct reorder_work reorder_work_in(const struct segment *segment, uint32_t only_field)
{
    struct reorder_work work = {.passes = UINT32_MAX};
    struct choice choice = choose_fields(segment, only_field);
    EACH_FIELD (field, segment->schema) {
        uint64_t bytes = chosen_bytes(choice, field);
        if (bytes == 0)
            continue;
        work.bytes += bytes;
        work.is_fresh |= !segment_order(segment, field);
        work.passes = LESSER(work.passes, state_of(segment, field).unconverged_passes);
    }
    return work;
}

/* The fields that get one order. The largest comes first, and the work goes on from its order; so
 * if that has converged, the others only take it. */
struct group {
    const struct field *fields[MAX_FIELDS];
    size_t count;
    uint64_t bytes;
};

static void add_to_group(struct group *group, const struct segment *segment,
                         const struct field *field)
{
    uint64_t bytes = section_bytes(segment, field);
    group->fields[group->count++] = field;
    group->bytes += bytes;
    if (bytes > section_bytes(segment, group->fields[0])) {
        group->fields[group->count - 1] = group->fields[0];
        group->fields[0] = field;
    }
}

static bool must_stop(void *context)
{
    const struct reordering *reordering = context;
    return monotonic_us() >= reordering->until_us ||
           (reordering->is_awaited && reordering->is_awaited(reordering->progress.context));
}

/* Turns the bisection's sequence into the new order's items. */
static varve_status add_orders(struct reordering *reordering, const struct group *group,
                               const struct bisection *bisection, bool is_finished,
                               varve_error *err)
{
    uint32_t count = bisection->graph->item_count;
    uint32_t *items = bisection->sequence;
    uint32_t *places = ARENA_ARRAY(&reordering->arena, uint32_t, count);
    if (!places)
        return fail_memory(err);
    const struct order *old = segment_order(reordering->segment, group->fields[0]);
    for (uint32_t place = 0; place < count; place++) {
        items[place] = order_item(old, items[place]);
        places[items[place]] = place;
    }
    for (size_t i = 0; i < group->count; i++) {
        uint32_t passes = state_of(reordering->segment, group->fields[i]).unconverged_passes;
        struct order_state state = {bisection->steps_done, is_finished ? 0 : passes + 1,
                                    is_finished};
        struct new_order order = {group->fields[i], state, items, places};
        BUFFER_PUSH(&reordering->orders, order);
    }
    return buffer_check(&reordering->orders, err);
}

static varve_status check_orders(const struct group *group, const struct segment *segment,
                                 varve_error *err)
{
    for (size_t i = 0; i < group->count; i++) {
        const struct section *section =
            segment_section(segment, group->fields[i], REPRESENTATION_ORDER);
        if (section)
            TRY(order_representation.verify(section, NULL, err));
    }
    return VARVE_OK;
}

static varve_status reorder_group(struct reordering *reordering, const struct group *group,
                                  double share, varve_error *err)
{
    const struct segment *segment = reordering->segment;
    uint64_t budget_us = reordering->budget_us;
    reordering->until_us =
        budget_us == NEVER ? NEVER : monotonic_us() + (uint64_t)((double)budget_us * share);
    TRY(check_orders(group, segment, err));
    struct graph_budget budget = {
        reordering->budget_bytes - LESSER(reordering->arena.total_bytes, reordering->budget_bytes),
        BISECTION_BYTES_PER_ITEM + 2 * sizeof(uint32_t), BISECTION_BYTES_PER_TERM};
    SCOPED(graph) graph = {0};
    TRY(graph_build(&graph, segment, group->fields, group->count, budget, &reordering->progress,
                    err));

    struct bisection bisection = {
        .graph = &graph,
        .sequence = ARENA_ARRAY(&reordering->arena, uint32_t, graph.item_count),
        .leaf_items = group->fields[0]->type == FIELD_TEXT ? TEXT_LEAF_ROWS : BMP_BLOCK_RECORDS,
        .steps_done = state_of(segment, group->fields[0]).steps_done,
        .must_stop = must_stop,
        .context = reordering,
        .progress = &reordering->progress,
        .progress_bytes = group->bytes,
    };
    if (!bisection.sequence)
        return fail_memory(err);
    for (uint32_t place = 0; place < graph.item_count; place++)
        bisection.sequence[place] = place;
    bool is_finished = false;
    TRY(bisection_run(&bisection, &is_finished, err));
    return add_orders(reordering, group, &bisection, is_finished, err);
}

/* The groups share the time by their sizes. */
varve_status reordering_run(struct reordering *reordering, varve_error *err)
{
    const struct segment *segment = reordering->segment;
    double total_bytes = (double)reorder_work_in(segment, reordering->only_field).bytes;
    struct choice choice = choose_fields(segment, reordering->only_field);
    struct group text = {0};
    EACH_FIELD (field, segment->schema) {
        uint64_t bytes = chosen_bytes(choice, field);
        if (bytes > 0 && field->type == FIELD_TEXT)
            add_to_group(&text, segment, field);
        else if (bytes > 0)
            TRY(reorder_group(reordering, &(struct group){{field}, 1, bytes},
                              (double)bytes / total_bytes, err));
    }
    return text.count > 0 ? reorder_group(reordering, &text, (double)text.bytes / total_bytes, err)
                          : VARVE_OK;
}

void reordering_clear(struct reordering *reordering)
{
    buffer_clear(&reordering->orders);
    arena_clear(&reordering->arena);
}
