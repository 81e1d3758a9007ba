/* Points in the small form in which they meet centroids: a byte for each dimension, or their bits.
 * Training and encoding assign them alike. */
#pragma once

#include "io/format/model/model.h"

static inline size_t point_bytes(const struct model *model)
{
    return model->kind == CODE_BITS ? model->centroid_words * sizeof(uint32_t) : model->width;
}

/* In these, `values` has the model's width, a bit being 1 or -1, and `memory` has point_bytes. */
struct narrowed point_from_values(const struct model *model, const float *values, int8_t *memory);
/* It overwrites `values`. */
struct narrowed point_from_stored(const struct model *model, const uint8_t *encoded, float *values,
                                  int8_t *memory);
void point_add_to(const struct model *model, const struct narrowed *point, float *values);

void centroid_encode(const struct model *model, const float *values, uint32_t label,
                     uint32_t *entry);
void centroid_decode(const struct model *model, struct run centroids, uint32_t place,
                     float *values);

/* Gives each point the place of its nearest centroid. */
void points_assign(const struct model *model, struct run centroids, const struct narrowed *points,
                   size_t count, uint32_t *places);

/* Gives each dense point a second leaf, as SOAR does (Sun et al., 2023). A query misses a point
 * when it lies along the point's residual, so the second residual should be at right angles to the
 * first. */
varve_status points_assign_again(const struct model *model, const struct narrowed *points,
                                 const uint32_t *firsts, size_t count, uint32_t *seconds,
                                 varve_error *err);
