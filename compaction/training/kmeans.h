/* Lloyd's k-means on points. For bits a centroid is the majority of each bit. Centroids are rounded
 * after every round, so the points end up assigned to just what a model will store. */
#pragma once

#include "io/base/progress.h"
#include "io/format/model/points.h"

#define KMEANS_ROUNDS 10

struct clustering {
    /* The caller sets these. The points are shuffled, and no fewer than `wanted`. */
    const struct model *model;
    const struct narrowed *points;
    uint32_t point_count;
    uint32_t wanted;
    struct progress progress;
    /* How far each point of each round advances the progress. */
    double bytes_each;

    /* Each has a point, so equal points make for fewer than were wanted. */
    struct run centroids;
    /* Each point's centroid. */
    uint32_t *places;
    struct arena arena;
};

varve_status clustering_run(struct clustering *clustering, varve_error *err);

/* Moves each centroid to its new place, and relabels it. `count` places are filled; a centroid
 * whose new place is not among them is dropped. */
varve_status clustering_reorder(struct clustering *clustering, const uint32_t *new_places,
                                uint32_t count, varve_error *err);

static inline void clustering_clear(struct clustering *clustering)
{
    arena_clear(&clustering->arena);
}
