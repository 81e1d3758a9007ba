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

/* The size of the field's section, if that is to be reordered; otherwise 0. */
static uint64_t bytes_to_reorder(const struct segment *segment, const struct field *field,
                                 uint32_t only_field)
{
    if (!field->reorder || (only_field != NO_FIELD && field->number != only_field) ||
        state_of(segment, field).is_converged)
        return 0;
    const struct section *section = segment_section(segment, field, ordered_representation(field));
    return section ? section->bytes.size : 0;
}

struct reorder_work reorder_work_in(const struct segment *segment, uint32_t only_field)
{
    struct reorder_work work = {.passes = UINT32_MAX};
    EACH_FIELD (field, segment->schema) {
        uint64_t bytes = bytes_to_reorder(segment, field, only_field);
        if (bytes == 0)
            continue;
        work.bytes += bytes;
        work.is_fresh |= !segment_order(segment, field);
        work.passes = LESSER(work.passes, state_of(segment, field).unconverged_passes);
    }
    return work;
}

/* The fields that get one order. The largest comes first, and the work starts from its order. */
struct group {
    const struct field *fields[MAX_FIELDS];
    size_t count;
    uint64_t bytes;
};

static void add_to_group(struct group *group, const struct segment *segment,
                         const struct field *field)
{
    uint64_t bytes = bytes_to_reorder(segment, field, NO_FIELD);
    group->fields[group->count++] = field;
    group->bytes += bytes;
    if (bytes > bytes_to_reorder(segment, group->fields[0], NO_FIELD)) {
        group->fields[group->count - 1] = group->fields[0];
        group->fields[0] = field;
    }
}

/* Earlier steps count only if they were taken for all of the group. */
static uint32_t steps_done_for(const struct group *group, const struct segment *segment)
{
    for (size_t i = 1; i < group->count; i++)
        if (!orders_equal(segment_order(segment, group->fields[i]),
                          segment_order(segment, group->fields[0])))
            return 0;
    return state_of(segment, group->fields[0]).steps_done;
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
        .steps_done = steps_done_for(group, segment),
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
    struct group text = {0};
    EACH_FIELD (field, segment->schema) {
        uint64_t bytes = bytes_to_reorder(segment, field, reordering->only_field);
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
