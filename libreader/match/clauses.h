/* What conjunctions and disjunctions share: testing candidate rows against further clauses. */
#pragma once

#include "libreader/match/matcher.h"

struct clause {
    struct matcher *matcher;
    enum occur occur;
    /* Whether some of its rows may score more than others. */
    bool scores;
    /* Over the rows at hand: the most that it can add, or NO_SCORE if it matches none of them. */
    float bound;
    /* The most that it and the clauses after it can add together. */
    double remaining;
    /* For a disjunction: no match lies in [gap_start, gap_end). */
    uint32_t gap_start;
    uint32_t gap_end;
};

struct candidates {
    uint32_t count;
    uint32_t rows[PROBE_ROWS];
    double sums[PROBE_ROWS];
};

/* Sets `remaining` from the bounds, and returns the sum of them all. */
double clauses_sum_bounds(struct clause *clauses, uint32_t count);

/* Adds each clause's score in turn, and drops a candidate as soon as it fails a clause or can no
 * longer pass `floor`. Appends the rest to `out`. */
void clauses_refine(const struct clause *clauses, uint32_t count, struct candidates *candidates,
                    float floor, struct matches *out);

/* The same for another matcher's matches, in place. */
void clauses_refine_matches(const struct clause *clauses, uint32_t count, struct matches *matches,
                            float floor);

static inline uint32_t clauses_first_horizon(const struct clause *clauses, uint32_t count,
                                             uint32_t from)
{
    uint32_t end = UINT32_MAX;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t horizon = clauses[i].matcher->ops->horizon(clauses[i].matcher, from);
        end = LESSER(end, horizon);
    }
    return end;
}

/* What one clause must score above, for a row to pass `floor` with `others` added. */
static inline float floor_beside(float floor, double others)
{
    double needed = floor - others;
    return needed > 0 ? (float)(needed * (1 - 0x1p-22)) : NO_SCORE;
}

/* The first clause leads, and must match. Both keep `clauses`. */
struct matcher *conjunction_new(struct match_context *context, struct clause *clauses,
                                uint32_t count);
struct matcher *disjunction_new(struct match_context *context, struct clause *clauses,
                                uint32_t count);
