/* Finds the rows of a disjunction's essential clauses, and adds the others' scores to them. Several
 * are summed a window of rows at a time; or if they are few and rare, so that windows would be
 * nearly empty, their lists are merged. */
#pragma once

#include "libreader/match/clauses.h"

#define MOST_MERGED_CLAUSES 4
#define MOST_MERGED_ROWS (MOST_MERGED_CLAUSES * POSTING_BLOCK)

struct disjunction {
    struct matcher base;
    /* The essential clauses come first. */
    struct clause *clauses;
    uint32_t count;
    uint32_t essential;
    /* Where the clauses' bounds hold. */
    uint32_t stretch_start;
    uint32_t stretch_end;
    struct window *window;
    uint32_t merged_rows[MOST_MERGED_ROWS];
    float merged_scores[MOST_MERGED_ROWS];
};

/* As a matcher's `fill`. At least one clause is essential, and with no floor all are. */
uint32_t essentials_fill(struct disjunction *any, uint32_t from, uint32_t until, float floor,
                         struct matches *out);
