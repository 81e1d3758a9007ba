#include "libreader/match/clauses.h"

double clauses_sum_bounds(struct clause *clauses, uint32_t count)
{
    double sum = 0;
    for (uint32_t i = count; i-- > 0;) {
        sum += GREATER(clauses[i].bound, 0);
        clauses[i].remaining = sum;
    }
    return sum;
}

/* `needed` is what a sum must be above once this clause has added to it. */
static void apply_clause(const struct clause *clause, struct candidates *candidates, double needed)
{
    float scores[PROBE_ROWS];
    clause->matcher->ops->probe(clause->matcher, candidates->rows, candidates->count, scores);
    bool keeps_match = clause->occur != OCCUR_MUST_NOT;
    bool keeps_miss = clause->occur != OCCUR_MUST;
    uint32_t count = candidates->count;
    /* In two loops, for the reason given at matches_keep. */
    bool keeps[PROBE_ROWS];
    for (uint32_t i = 0; i < count; i++) {
        bool matches = scores[i] >= 0;
        double sum = candidates->sums[i] + (double)(scores[i] * (float)matches);
        candidates->sums[i] = sum;
        keeps[i] = ((matches & keeps_match) | (!matches & keeps_miss)) & (sum > needed);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        candidates->rows[kept] = candidates->rows[i];
        candidates->sums[kept] = candidates->sums[i];
        kept += keeps[i];
    }
    candidates->count = kept;
}

void clauses_refine(const struct clause *clauses, uint32_t count, struct candidates *candidates,
                    float floor, struct matches *out)
{
    for (uint32_t i = 0; i < count && candidates->count > 0; i++)
        if (clauses[i].bound >= 0)
            apply_clause(&clauses[i], candidates,
                         floor - (i + 1 < count ? clauses[i + 1].remaining : 0));
    uint32_t kept = out->count;
    for (uint32_t i = 0; i < candidates->count; i++) {
        float score = (float)candidates->sums[i];
        out->rows[kept] = candidates->rows[i];
        out->scores[kept] = score;
        kept += score > floor;
    }
    out->count = kept;
}

void clauses_refine_matches(const struct clause *clauses, uint32_t count, struct matches *matches,
                            float floor)
{
    if (count > 0)
        matches_drop_hidden(matches, clauses->matcher->context);
    uint32_t total = matches->count;
    matches->count = 0;
    for (uint32_t done = 0; done < total; done += PROBE_ROWS) {
        struct candidates candidates;
        candidates.count = LESSER(total - done, PROBE_ROWS);
        for (uint32_t i = 0; i < candidates.count; i++) {
            candidates.rows[i] = matches->rows[done + i];
            candidates.sums[i] = matches->scores[done + i];
        }
        clauses_refine(clauses, count, &candidates, floor, matches);
    }
}
