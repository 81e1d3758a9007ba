/* Matches the rows of its rarest required clause that also satisfy the others, which may be
 * required, excluded or optional. */
#include "libreader/match/clauses.h"
#include "libreader/match/term.h"

struct conjunction {
    struct matcher base;
    struct clause *clauses;
    uint32_t count;
    /* The most that the others add to the lead anywhere; NAN until it is needed. */
    double most_added;
};

static struct conjunction *conjunction_of(struct matcher *matcher)
{
    return (struct conjunction *)matcher;
}

/* The most that the clauses can add together in [from, until); negative if they cannot match. */
static double set_bounds(struct clause *clauses, uint32_t count, uint32_t from, uint32_t until)
{
    for (struct clause *clause = clauses; clause < clauses + count; clause++) {
        struct matcher *matcher = clause->matcher;
        clause->bound =
            clause->occur == OCCUR_MUST_NOT ? 0 : matcher->ops->bound(matcher, from, until);
        if (clause->bound < 0 && clause->occur == OCCUR_MUST)
            return NO_SCORE;
    }
    return clauses_sum_bounds(clauses, count);
}

/* With no floor, bounds are of no use: any that let every clause be tried will do. */
static double clear_bounds(struct clause *clauses, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        clauses[i].bound = 0;
    return clauses_sum_bounds(clauses, count);
}

/* Passes many of the lead's blocks at once, before the others' bounds are worked out for any. */
static uint32_t skip_hopeless(struct conjunction *conjunction, uint32_t from, uint32_t until,
                              float floor)
{
    if (isnan(conjunction->most_added))
        conjunction->most_added = set_bounds(conjunction->clauses + 1, conjunction->count - 1, 0,
                                             conjunction->base.context->rows);
    return term_matcher_skip(conjunction->clauses[0].matcher, from, until,
                             floor_beside(floor, conjunction->most_added));
}

static uint32_t conjunction_fill(struct matcher *matcher, uint32_t from, uint32_t until,
                                 float floor, struct matches *out)
{
    struct conjunction *conjunction = conjunction_of(matcher);
    struct matcher *lead = conjunction->clauses[0].matcher;
    struct clause *others = conjunction->clauses + 1;
    uint32_t other_count = conjunction->count - 1;
    out->count = 0;
    if (floor >= 0) {
        from = skip_hopeless(conjunction, from, until, floor);
        if (from >= until)
            return from;
        uint32_t horizon = lead->ops->horizon(lead, from);
        until = LESSER(until, horizon);
    }
    double bound = floor >= 0 ? set_bounds(others, other_count, from, until)
                              : clear_bounds(others, other_count);
    if (bound < 0)
        return until;
    float lead_floor = floor_beside(floor, bound);
    uint32_t next = lead->ops->fill(lead, from, until, lead_floor, out);
    clauses_refine_matches(others, other_count, out, floor);
    /* The lead's floor holds only as far as the others' bounds do. */
    return lead_floor < 0 ? next : LESSER(next, until);
}

static void conjunction_probe(struct matcher *matcher, const uint32_t *rows, uint32_t count,
                              float *scores)
{
    struct conjunction *conjunction = conjunction_of(matcher);
    struct candidates candidates;
    candidates.count = count;
    memcpy(candidates.rows, rows, count * sizeof *rows);
    memset(candidates.sums, 0, count * sizeof *candidates.sums);
    uint32_t found_rows[PROBE_ROWS];
    float found_scores[PROBE_ROWS];
    struct matches found = {found_rows, found_scores, 0};
    clear_bounds(conjunction->clauses, conjunction->count);
    clauses_refine(conjunction->clauses, conjunction->count, &candidates, NO_SCORE, &found);
    matches_spread(&found, rows, count, scores);
}

static float conjunction_bound(struct matcher *matcher, uint32_t from, uint32_t until)
{
    struct conjunction *conjunction = conjunction_of(matcher);
    return (float)set_bounds(conjunction->clauses, conjunction->count, from, until);
}

static uint32_t conjunction_horizon(struct matcher *matcher, uint32_t from)
{
    struct matcher *lead = conjunction_of(matcher)->clauses[0].matcher;
    return lead->ops->horizon(lead, from);
}

static uint32_t conjunction_mark(struct matcher *matcher, struct span span, uint64_t *bits)
{
    const struct conjunction *conjunction = conjunction_of(matcher);
    uint64_t own[SPAN_WORDS];
    memset(own, 0, span_words(span) * sizeof *own);
    uint32_t next = matcher_mark(conjunction->clauses[0].matcher, span, own);
    for (const struct clause *clause = conjunction->clauses + 1;
         clause < conjunction->clauses + conjunction->count; clause++)
        if (clause->occur != OCCUR_SHOULD)
            matcher_narrow(clause->matcher, span, clause->occur == OCCUR_MUST, own);
    bitmap_or(bits, own, span_words(span));
    return next;
}

static const struct matcher_ops conjunction_ops = {
    .fill = conjunction_fill,
    .probe = conjunction_probe,
    .bound = conjunction_bound,
    .horizon = conjunction_horizon,
    .mark = conjunction_mark,
    .marks_per_probe = 2,
};

struct matcher *conjunction_new(struct match_context *context, struct clause *clauses,
                                uint32_t count)
{
    struct conjunction *conjunction = match_allocate(context, sizeof *conjunction);
    if (!conjunction)
        return NULL;
    *conjunction = (struct conjunction){
        {&conjunction_ops, context, clauses[0].matcher->cost}, clauses, count, NAN};
    for (uint32_t i = 1; i < count && clauses[i].occur == OCCUR_MUST; i++)
        term_matcher_accompany(clauses[0].matcher, clauses[i].matcher);
    return &conjunction->base;
}
