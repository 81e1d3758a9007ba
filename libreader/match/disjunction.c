/* Matches any of its clauses, by block-max MaxScore.
 *
 * Rows go by in stretches, each with its own bounds. In a stretch, the weakest clauses that
 * together cannot pass the floor only add to what the others, the essential ones, have found. */
#include "libreader/match/essentials.h"

/* Bounds cost time for every clause, so more clauses get longer stretches. */
#define FEWEST_STRETCH_ROWS_PER_CLAUSE 64

static struct disjunction *disjunction_of(struct matcher *matcher)
{
    return (struct disjunction *)matcher;
}

/* The best clause to leave out has a low bound and many rows. */
static bool is_stronger(const struct clause *a, const struct clause *b)
{
    return (double)a->bound * b->matcher->cost > (double)b->bound * a->matcher->cost;
}

/* By insertion, since the order changes little from one stretch to the next. */
static void sort_strongest_first(struct clause *clauses, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        struct clause moved = clauses[i];
        uint32_t at = i;
        for (; at > 0 && is_stronger(&moved, &clauses[at - 1]); at--)
            clauses[at] = clauses[at - 1];
        clauses[at] = moved;
    }
}

static void begin_stretch(struct disjunction *any, uint32_t from)
{
    uint32_t horizon = clauses_first_horizon(any->clauses, GREATER(any->essential, 1), from);
    uint32_t end = GREATER(horizon, from + any->count * FEWEST_STRETCH_ROWS_PER_CLAUSE);
    any->stretch_start = from;
    any->stretch_end = LESSER(end, any->base.context->rows);
    for (struct clause *clause = any->clauses; clause < any->clauses + any->count; clause++)
        clause->bound = clause->matcher->ops->bound(clause->matcher, from, any->stretch_end);
    sort_strongest_first(any->clauses, any->count);
    clauses_sum_bounds(any->clauses, any->count);
}

static uint32_t count_essential(const struct disjunction *any, float floor)
{
    uint32_t count = 0;
    while (count < any->count && any->clauses[count].bound >= 0 &&
           any->clauses[count].remaining > floor)
        count++;
    return count;
}

static uint32_t disjunction_fill(struct matcher *matcher, uint32_t from, uint32_t until,
                                 float floor, struct matches *out)
{
    struct disjunction *any = disjunction_of(matcher);
    out->count = 0;
    if (floor < 0) {
        any->essential = any->count;
        return essentials_fill(any, from, until, floor, out);
    }
    if (from < any->stretch_start || from >= any->stretch_end)
        begin_stretch(any, from);
    any->essential = count_essential(any, floor);
    if (any->essential == 0)
        return any->stretch_end;
    until = LESSER(until, any->stretch_end);
    uint32_t next = essentials_fill(any, from, until, floor, out);
    return LESSER(next, any->stretch_end);
}

static void disjunction_probe(struct matcher *matcher, const uint32_t *rows, uint32_t count,
                              float *scores)
{
    const struct disjunction *any = disjunction_of(matcher);
    double sums[PROBE_ROWS];
    bool found[PROBE_ROWS];
    memset(sums, 0, count * sizeof *sums);
    memset(found, 0, count * sizeof *found);
    for (const struct clause *clause = any->clauses; clause < any->clauses + any->count; clause++) {
        clause->matcher->ops->probe(clause->matcher, rows, count, scores);
        for (uint32_t i = 0; i < count; i++) {
            sums[i] += GREATER(scores[i], 0);
            found[i] |= scores[i] >= 0;
        }
    }
    for (uint32_t i = 0; i < count; i++)
        scores[i] = found[i] ? (float)sums[i] : NO_SCORE;
}

static float disjunction_bound(struct matcher *matcher, uint32_t from, uint32_t until)
{
    const struct disjunction *any = disjunction_of(matcher);
    double sum = 0;
    bool may_match = false;
    for (const struct clause *clause = any->clauses; clause < any->clauses + any->count; clause++) {
        float bound = clause->matcher->ops->bound(clause->matcher, from, until);
        sum += GREATER(bound, 0);
        may_match |= bound >= 0;
    }
    return may_match ? (float)sum : NO_SCORE;
}

static uint32_t disjunction_horizon(struct matcher *matcher, uint32_t from)
{
    const struct disjunction *any = disjunction_of(matcher);
    return clauses_first_horizon(any->clauses, any->count, from);
}

static uint32_t disjunction_mark(struct matcher *matcher, struct span span, uint64_t *bits)
{
    const struct disjunction *any = disjunction_of(matcher);
    uint32_t next = UINT32_MAX;
    for (const struct clause *clause = any->clauses; clause < any->clauses + any->count; clause++) {
        uint32_t clause_next = matcher_mark(clause->matcher, span, bits);
        next = LESSER(next, clause_next);
    }
    return next;
}

static const struct matcher_ops disjunction_ops = {
    .fill = disjunction_fill,
    .probe = disjunction_probe,
    .bound = disjunction_bound,
    .horizon = disjunction_horizon,
    .mark = disjunction_mark,
    .marks_per_probe = 8,
};

struct matcher *disjunction_new(struct match_context *context, struct clause *clauses,
                                uint32_t count)
{
    struct disjunction *any = match_allocate(context, sizeof *any);
    if (!any)
        return NULL;
    uint64_t cost = 0;
    for (uint32_t i = 0; i < count; i++)
        cost += clauses[i].matcher->cost;
    any->base = (struct matcher){&disjunction_ops, context, (uint32_t)LESSER(cost, context->rows)};
    any->clauses = clauses;
    any->count = count;
    any->essential = count;
    any->stretch_start = 0;
    any->stretch_end = 0;
    any->window = NULL;
    return &any->base;
}
