#include "compaction/reordering/bisection.h"

#include <math.h>

#include "io/base/key_sort.h"

#define MOST_ROUNDS 20
/* Each round asks a swap to save so many more bits, which ends swaps back and forth. */
#define COOLING_BITS 0.5F
#define TABLED_DEGREES 4096
#define ITEMS_AHEAD 4

struct side {
    /* Its part of the sequence, and a key for each of those items. */
    uint32_t *items;
    uint64_t *keys;
    uint32_t count;
    /* By term: how many of its items have it, and what it would save for one of those to leave. */
    uint32_t *degrees;
    float *gains;
};

struct bisector {
    const struct bisection *bisection;
    struct side sides[2];
    /* Those that the range has. */
    uint32_t *terms;
    uint32_t term_count;
    uint64_t *keys;
    float last_bits[TABLED_DEGREES];
    struct arena arena;
};

static void bisector_clear(struct bisector *bisector)
{
    arena_clear(&bisector->arena);
}

/* The gaps of a term that d of n items have take about d * log2(n / (d + 1)) bits. This is what the
 * last of those items saves, against log2(n). */
static float compute_last_bits(uint32_t degree)
{
    return degree == 0 ? 0 : (float)(degree * log2(degree + 1.0) - (degree - 1.0) * log2(degree));
}

static inline float last_bits(const struct bisector *bisector, uint32_t degree)
{
    return degree < TABLED_DEGREES ? bisector->last_bits[degree] : compute_last_bits(degree);
}

static varve_status bisector_open(struct bisector *bisector, varve_error *err)
{
    const struct graph *graph = bisector->bisection->graph;
    struct arena *arena = &bisector->arena;
    for (uint32_t degree = 0; degree < TABLED_DEGREES; degree++)
        bisector->last_bits[degree] = compute_last_bits(degree);
    for (struct side *side = bisector->sides; side < bisector->sides + 2; side++) {
        side->degrees = arena_zeroed(arena, graph->term_count * sizeof *side->degrees);
        side->gains = ARENA_ARRAY(arena, float, graph->term_count);
        if (!side->degrees || !side->gains)
            return fail_memory(err);
    }
    bisector->terms = ARENA_ARRAY(arena, uint32_t, (size_t)graph->term_count + 1);
    bisector->keys = ARENA_ARRAY(arena, uint64_t, 2 * (size_t)graph->item_count);
    return bisector->terms && bisector->keys ? VARVE_OK : fail_memory(err);
}

struct term_list {
    const uint32_t *terms;
    size_t count;
};

static inline struct term_list terms_of(const struct graph *graph, uint32_t item)
{
    return (struct term_list){graph->terms + graph->starts[item],
                              graph->starts[item + 1] - graph->starts[item]};
}

/* A side's items lie all over the graph. */
static inline struct term_list terms_at(const struct graph *graph, const struct side *side,
                                        uint32_t place)
{
    if (place + 2 * ITEMS_AHEAD < side->count) {
        prefetch_past(&graph->starts[side->items[place + 2 * ITEMS_AHEAD]], 0);
        struct term_list later = terms_of(graph, side->items[place + ITEMS_AHEAD]);
        for (size_t offset = 0; offset < 4 * CACHE_LINE_BYTES; offset += CACHE_LINE_BYTES)
            prefetch_past(later.terms, offset);
    }
    return terms_of(graph, side->items[place]);
}

static void count_degrees(struct bisector *bisector, const struct side *side,
                          const struct side *other)
{
    uint32_t count = bisector->term_count;
    for (uint32_t place = 0; place < side->count; place++) {
        struct term_list list = terms_at(bisector->bisection->graph, side, place);
        for (size_t i = 0; i < list.count; i++) {
            uint32_t term = list.terms[i];
            bisector->terms[count] = term;
            count += (side->degrees[term]++ | other->degrees[term]) == 0;
        }
    }
    bisector->term_count = count;
}

static void weigh_terms(struct bisector *bisector)
{
    struct side *left = &bisector->sides[0];
    struct side *right = &bisector->sides[1];
    float tilt = log2f((float)left->count / (float)right->count);
    for (uint32_t i = 0; i < bisector->term_count; i++) {
        uint32_t term = bisector->terms[i];
        uint32_t on_left = left->degrees[term];
        uint32_t on_right = right->degrees[term];
        left->gains[term] = last_bits(bisector, on_right + 1) - last_bits(bisector, on_left) + tilt;
        right->gains[term] =
            last_bits(bisector, on_left + 1) - last_bits(bisector, on_right) - tilt;
    }
}

/* Bits that sort the greatest gain first. Applied to those, it gives the gain's own back. */
static uint32_t flip(uint32_t bits)
{
    return bits >> 31 ? bits : bits ^ INT32_MAX;
}

static float gain_of(uint64_t key)
{
    uint32_t bits = flip(upper_half(key));
    return f32_at(&bits, 0);
}

static void rank_items(struct bisector *bisector, struct side *side)
{
    const struct graph *graph = bisector->bisection->graph;
    for (uint32_t place = 0; place < side->count; place++) {
        struct term_list list = terms_at(graph, side, place);
        /* Four sums, so that an addition need not wait for the last. */
        float sums[4] = {0};
        size_t done = 0;
        for (; done + 4 <= list.count; done += 4)
            for (size_t i = 0; i < 4; i++)
                sums[i] += side->gains[list.terms[done + i]];
        for (; done < list.count; done++)
            sums[0] += side->gains[list.terms[done]];
        float gain = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        side->keys[place] = key_of(flip(load_u32(&gain)), place);
    }
    sort_by_upper_half(side->keys, bisector->keys + graph->item_count, side->count);
}

static void move_terms(struct term_list list, const struct side *from, const struct side *to)
{
    for (size_t i = 0; i < list.count; i++) {
        from->degrees[list.terms[i]]--;
        to->degrees[list.terms[i]]++;
    }
}

/* Returns whether it swapped any. */
static bool swap_best(struct bisector *bisector, float least_gain)
{
    const struct graph *graph = bisector->bisection->graph;
    struct side *left = &bisector->sides[0];
    struct side *right = &bisector->sides[1];
    uint32_t done = 0;
    for (; done < LESSER(left->count, right->count); done++) {
        if (gain_of(left->keys[done]) + gain_of(right->keys[done]) <= least_gain)
            break;
        uint32_t *to_right = &left->items[(uint32_t)left->keys[done]];
        uint32_t *to_left = &right->items[(uint32_t)right->keys[done]];
        move_terms(terms_of(graph, *to_right), left, right);
        move_terms(terms_of(graph, *to_left), right, left);
        uint32_t item = *to_right;
        *to_right = *to_left;
        *to_left = item;
    }
    return done > 0;
}

struct range {
    uint32_t start;
    uint32_t middle;
    uint32_t end;
};

static varve_status bisect(struct bisector *bisector, struct range range, varve_error *err)
{
    struct side *left = &bisector->sides[0];
    struct side *right = &bisector->sides[1];
    left->items = bisector->bisection->sequence + range.start;
    left->keys = bisector->keys;
    left->count = range.middle - range.start;
    right->items = left->items + left->count;
    right->keys = left->keys + left->count;
    right->count = range.end - range.middle;
    bisector->term_count = 0;
    count_degrees(bisector, left, right);
    count_degrees(bisector, right, left);
    bool has_swapped = true;
    for (unsigned round = 0; has_swapped && round < MOST_ROUNDS; round++) {
        if (left->count >= TABLED_DEGREES)
            TRY(progress_advance(bisector->bisection->progress, 0, err));
        weigh_terms(bisector);
        rank_items(bisector, left);
        rank_items(bisector, right);
        has_swapped = swap_best(bisector, COOLING_BITS * (float)round);
    }
    for (uint32_t i = 0; i < bisector->term_count; i++) {
        left->degrees[bisector->terms[i]] = 0;
        right->degrees[bisector->terms[i]] = 0;
    }
    return VARVE_OK;
}

/* Steps are numbered as the nodes of a heap are. */
static struct range range_of(const struct bisection *bisection, uint32_t step)
{
    uint32_t items = bisection->graph->item_count;
    uint64_t leaves = divide_up(items, bisection->leaf_items);
    unsigned level = bit_width(step + 1) - 1;
    uint64_t place = step + 1 - (UINT64_C(1) << level);
    uint32_t cuts[3];
    for (unsigned i = 0; i < COUNT_OF(cuts); i++)
        cuts[i] = (uint32_t)LESSER(
            ((2 * place + i) * leaves >> (level + 1)) * bisection->leaf_items, items);
    return (struct range){cuts[0], cuts[1], cuts[2]};
}

varve_status bisection_run(struct bisection *bisection, bool *is_finished, varve_error *err)
{
    SCOPED(bisector) bisector = {.bisection = bisection};
    TRY(bisector_open(&bisector, err));
    uint32_t items = bisection->graph->item_count;
    unsigned levels = bit_width(divide_up(items, bisection->leaf_items) - 1);
    uint32_t steps = (UINT32_C(1) << levels) - 1;
    for (bool goes_on = true; goes_on && bisection->steps_done < steps; bisection->steps_done++) {
        struct range range = range_of(bisection, bisection->steps_done);
        if (range.start < range.middle && range.middle < range.end)
            TRY(bisect(&bisector, range, err));
        double share = (double)(range.end - range.start) / items / levels;
        TRY(progress_advance(bisection->progress,
                             (uint64_t)(share * (double)bisection->progress_bytes), err));
        goes_on = !bisection->must_stop(bisection->context);
    }
    *is_finished = bisection->steps_done >= steps;
    return VARVE_OK;
}
