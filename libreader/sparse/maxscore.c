/* Matches the records of a MaxScore section, a window at a time (Turtle and Flood, 1995). The
 * weakest dimensions, which together cannot reach the floor, are optional: they are only looked up
 * for the records that the others have brought near it. Sums are made in doubles and rounded once,
 * so a score does not depend on which were optional. */
#include <float.h>

#include "io/base/key_sort.h"
#include "libreader/match/constant.h"
#include "libreader/sparse/dimension.h"

#define WINDOW_RECORDS 4096
/* If the optional dimensions could add all of the floor, nearly every record that has any other
 * would need looking up, which costs far more than adding a few more dimensions in full. */
#define OPTIONAL_SHARE 0.5
/* Covers the rounding of a sum. */
#define FLOOR_MARGIN (1 - FLT_EPSILON)

struct maxscore_matcher {
    struct matcher base;
    struct dimension *dimensions;
    uint32_t count;
    float *bounds;
    /* Those that the window may have, the weakest first: how strong each is, above its number. */
    uint64_t *ranked;
    uint32_t ranked_count;
    /* NULL until it is asked to fill. */
    struct window *window;
};

struct window {
    double sums[WINDOW_RECORDS];
    uint64_t marks[WINDOW_RECORDS / 64];
    uint32_t records[WINDOW_RECORDS];
    float scores[WINDOW_RECORDS];
};

/* The best to leave out has a low bound and many postings. Returns the sum of the bounds. */
static double rank_dimensions(struct maxscore_matcher *any, uint32_t from, uint32_t until)
{
    double total = 0;
    any->ranked_count = 0;
    for (uint32_t i = 0; i < any->count; i++) {
        any->bounds[i] = dimension_bound(&any->dimensions[i], from, until);
        if (any->bounds[i] < 0)
            continue;
        float strength = any->bounds[i] / (float)any->dimensions[i].list.block_count;
        any->ranked[any->ranked_count++] = key_of(load_u32(&strength), i);
        total += any->bounds[i];
    }
    sort_by_upper_half(any->ranked, any->ranked + any->count, any->ranked_count);
    return total;
}

/* Moves them to the front, and gives the sum of their bounds. */
static uint32_t choose_optional(struct maxscore_matcher *any, double most, double *sum)
{
    uint32_t count = 0;
    *sum = 0;
    for (uint32_t i = 0; i < any->ranked_count; i++) {
        uint64_t key = any->ranked[i];
        if (*sum + any->bounds[(uint32_t)key] >= most)
            continue;
        *sum += any->bounds[(uint32_t)key];
        any->ranked[i] = any->ranked[count];
        any->ranked[count++] = key;
    }
    return count;
}

/* Adds the optional dimensions, the strongest first, and drops each record as soon as it cannot
 * pass the floor. `found` has the records, and then gets their scores. */
static void refine(struct maxscore_matcher *any, uint32_t optional, struct window_sums window,
                   float floor, struct matches *found)
{
    while (optional > 0 && found->count > 0) {
        uint32_t number = (uint32_t)any->ranked[--optional];
        float scores[PROBE_ROWS];
        dimension_probe(&any->dimensions[number], found->rows, found->count, scores);
        window.needed += any->bounds[number];
        /* In two loops, for the reason given at matches_keep. */
        bool keeps[PROBE_ROWS];
        for (uint32_t i = 0; i < found->count; i++) {
            double *sum = &window.sums[found->rows[i] - window.from];
            *sum += GREATER(scores[i], 0);
            keeps[i] = *sum > window.needed;
        }
        uint32_t kept = 0;
        for (uint32_t i = 0; i < found->count; i++) {
            found->rows[kept] = found->rows[i];
            kept += keeps[i];
        }
        found->count = kept;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < found->count; i++) {
        found->rows[kept] = found->rows[i];
        found->scores[kept] = (float)window.sums[found->rows[i] - window.from];
        kept += found->scores[kept] > floor;
    }
    found->count = kept;
}

static void drain_window(struct maxscore_matcher *any, uint32_t optional, struct window_sums window,
                         float floor, struct matches *out)
{
    *out = (struct matches){any->window->records, any->window->scores, 0};
    for (uint32_t place = 0; place < window.until - window.from;) {
        struct matches some = {out->rows + out->count, out->scores + out->count, 0};
        place = gather_rows(window.marks, place, window.until - window.from, &some);
        for (uint32_t i = 0; i < some.count; i++)
            some.rows[i] += window.from;
        matches_drop_hidden(&some, any->base.context);
        refine(any, optional, window, floor, &some);
        out->count += some.count;
    }
}

static uint32_t maxscore_fill(struct matcher *matcher, uint32_t from, uint32_t until, float floor,
                              struct matches *out)
{
    struct maxscore_matcher *any = (struct maxscore_matcher *)matcher;
    out->count = 0;
    until = LESSER(until, from + WINDOW_RECORDS);
    double least = floor > 0 ? (double)floor * FLOOR_MARGIN : NO_SCORE;
    if (rank_dimensions(any, from, until) <= least)
        return any->ranked_count > 0 ? until : UINT32_MAX;
    if (!any->window)
        any->window = match_allocate(matcher->context, sizeof *any->window);
    if (!any->window)
        return UINT32_MAX;

    double optional_bound = 0;
    uint32_t optional = choose_optional(any, OPTIONAL_SHARE * least, &optional_bound);
    struct window_sums window = {from, until, any->window->sums, any->window->marks,
                                 least - optional_bound};
    memset(window.sums, 0, (until - from) * sizeof *window.sums);
    memset(window.marks, 0, sizeof any->window->marks);
    uint32_t next = optional > 0 ? until : UINT32_MAX;
    for (uint32_t i = optional; i < any->ranked_count; i++) {
        uint32_t its_next = dimension_add(&any->dimensions[(uint32_t)any->ranked[i]], &window);
        next = LESSER(next, its_next);
    }
    drain_window(any, optional, window, floor, out);
    return next;
}

static void maxscore_probe(struct matcher *matcher, const uint32_t *records, uint32_t count,
                           float *scores)
{
    const struct maxscore_matcher *any = (struct maxscore_matcher *)matcher;
    for (uint32_t i = 0; i < count; i++) {
        double sum = NO_SCORE;
        for (struct dimension *dimension = any->dimensions;
             dimension < any->dimensions + any->count; dimension++) {
            float score = NO_SCORE;
            dimension_probe(dimension, &records[i], 1, &score);
            if (score >= 0)
                sum = GREATER(sum, 0) + score;
        }
        scores[i] = (float)sum;
    }
}

static const struct matcher_ops maxscore_ops = {.fill = maxscore_fill, .probe = maxscore_probe};

struct matcher *maxscore_matcher_new(struct records *records)
{
    struct match_context *context = &records->context;
    size_t most =
        LESSER(records->query->count, maxscore_of(records->index)->footer.dimension_count);
    struct maxscore_matcher *any = match_allocate(context, sizeof *any);
    if (!any)
        return NULL;
    *any = (struct maxscore_matcher){
        .base = {&maxscore_ops, context, context->rows},
        .dimensions = match_allocate(context, most * sizeof *any->dimensions),
        .bounds = match_allocate(context, most * sizeof *any->bounds),
        .ranked = match_allocate(context, 2 * most * sizeof *any->ranked),
    };
    for (size_t i = 0; i < records->query->count && any->count < most && !match_failed(context);
         i++)
        any->count += dimension_open(&any->dimensions[any->count], records, i);
    return any->count > 0 && !match_failed(context) ? &any->base : NULL;
}
