#include "libreader/near/leaves.h"

#define ROUTE_GROWTH 4

static varve_status route(struct leaf_walk *walk, size_t wanted, varve_error *err)
{
    walk->next = 0;
    return probe_route(walk->probe, (uint32_t)LESSER(wanted, walk->probe->model->header.leaves),
                       walk->search->arena, &walk->order, err);
}

varve_status leaf_walk_start(struct leaf_walk *walk, const struct near_search *search,
                             const struct probe *probe, uint32_t expected, varve_error *err)
{
    *walk = (struct leaf_walk){.search = search, .probe = probe};
    walk->taken =
        arena_zeroed(search->arena, bitmap_words(probe->model->header.leaves) * sizeof(uint64_t));
    return walk->taken ? route(walk, expected, err) : fail_memory(err);
}

/* Going by its first block. */
static double count_allowed(const struct near_part *part, struct run run)
{
    if (!part->allowed)
        return run.count;
    uint32_t sampled = LESSER(run.count, BLOCK_ENTRIES);
    uint32_t count = 0;
    for (uint32_t i = 0; i < sampled; i++)
        count += bitmap_get(part->allowed, LESSER(u32_at(run.data, i), part->vectors->rows - 1));
    return (double)count * run.count / sampled;
}

static varve_status take_leaf(struct leaf_walk *walk, uint32_t leaf, float score,
                              struct buffer *runs, varve_error *err)
{
    bitmap_set(walk->taken, leaf);
    walk->taken_count++;
    /* A binary code is the whole vector, and owes nothing to its leaf. */
    float base = walk->probe->model->kind == CODE_BITS ? 0 : walk->probe->base + score;
    for (uint32_t i = 0; i < walk->search->part_count; i++) {
        struct probed_run probed = {.part = &walk->search->parts[i], .base = base};
        if (probed.part->codes && !codes_find_run(codes_of(probed.part->codes), leaf, &probed.run))
            return fail_section(err, probed.part->codes);
        if (probed.run.count == 0)
            continue;
        walk->yield += count_allowed(probed.part, probed.run);
        BUFFER_PUSH(runs, probed);
    }
    return VARVE_OK;
}

varve_status leaf_walk_take(struct leaf_walk *walk, uint32_t leaves, double yield,
                            struct buffer *runs, varve_error *err)
{
    while ((walk->taken_count < leaves || walk->yield < yield) && !leaf_walk_has_ended(walk)) {
        if (walk->next == walk->order.count) {
            TRY(route(walk, ROUTE_GROWTH * walk->order.wanted, err));
            continue;
        }
        size_t place = walk->next++;
        uint32_t leaf = shortlist_label(&walk->order, place);
        if (!bitmap_get(walk->taken, leaf))
            TRY(take_leaf(walk, leaf, shortlist_score(&walk->order, place), runs, err));
    }
    return buffer_check(runs, err);
}
