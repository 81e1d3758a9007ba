/* What the exact and the approximate search share: the segments that have candidates, and the best
 * rows so far. */
#pragma once

#include "io/base/shortlist.h"
#include "libreader/search/plan.h"
#include "libreader/view/vectors.h"

/* How many vectors go to a kernel at once. */
#define SCORED_AT_ONCE 1024

struct near_part {
    uint32_t segment;
    const struct section *vectors;
    /* NULL if it must be scanned exactly. */
    const struct section *codes;
    /* The rows that are live and pass the filters; NULL if all do. */
    const uint64_t *allowed;
    uint32_t allowed_rows;
    /* A row's label, which serves across segments, is this plus the row. */
    uint32_t first_label;
};

struct near_search {
    const struct plan *plan;
    const struct near_query *query;
    struct arena *arena;
    struct near_part *parts;
    uint32_t part_count;
    /* With exact scores. */
    struct shortlist best;
};

static inline const struct near_part *near_part_of(const struct near_search *search, uint32_t label)
{
    const struct near_part *part = search->parts;
    for (uint32_t count = search->part_count; count > 1; count -= count / 2)
        part += part[count / 2].first_label <= label ? count / 2 : 0;
    return part;
}

/* `count` is at most SCORED_AT_ONCE. */
varve_status score_vectors(const struct near_query *query, const struct section *section,
                           const uint32_t *numbers, uint32_t count, float *scores,
                           varve_error *err);

/* Scores rows that have vectors, at most SCORED_AT_ONCE, and offers them to `best`. `nearest` gets
 * the score of each one's nearest vector. */
varve_status score_rows(struct near_search *search, const struct near_part *part,
                        const uint32_t *rows, uint32_t count, float *nearest, varve_error *err);

/* The same for all of its allowed rows. */
varve_status score_part(struct near_search *search, const struct near_part *part, varve_error *err);

/* Searches the parts that have codes. `*is_done` is false if it has left them, untouched, to an
 * exact scan. */
varve_status probe_parts(struct near_search *search, bool *is_done, varve_error *err);
