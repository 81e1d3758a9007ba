/* A query as a model sees it: which leaves are nearest, and one table that scores the codes of any.
 *
 * An estimate is `base`, plus the leaf's score, plus the entry's. It stands for the dot product,
 * for minus the Hamming distance, or for minus the square of the distance between points. */
#pragma once

#include "io/base/shortlist.h"
#include "io/format/model/model.h"

/* How many entries are scanned between two rises of the floor. */
#define SCAN_ENTRIES 256

struct probe {
    const struct model *model;
    /* What dense centroids and codes are multiplied by. */
    float *multiplier;
    float base;
    struct scan_table routing;
    /* Set by probe_make_table. */
    struct scan_table table;
};

/* `query` has the field's `dim` floats, of unit length under cosine, or its bits. */
varve_status probe_open(struct probe *probe, const struct model *model, const void *query,
                        struct arena *arena, varve_error *err);
varve_status probe_make_table(struct probe *probe, struct arena *arena, varve_error *err);

/* The `wanted` best leaves, in order. A tree may miss some, unless all are wanted. */
varve_status probe_route(const struct probe *probe, uint32_t wanted, struct arena *arena,
                         struct shortlist *leaves, varve_error *err);

/* The estimate that would be right for an exact score. */
static inline float estimate_of_score(enum vector_metric metric, float score)
{
    if (metric == METRIC_COSINE)
        return 2 * score - 2;
    return metric == METRIC_L2 ? -score * score : score;
}
