/* Trains the sixteen centres of each subspace, by k-means on residuals of unit length. */
#pragma once

#include "io/base/progress.h"
#include "io/format/model/model.h"

/* How much more than the rest an error along the vector counts, less one (Guo et al., 2020). */
float anisotropic_extra_weight(uint32_t dim);

/* The model has its leaves, and `leaves` says which each of the shuffled vectors is in. */
varve_status train_codebooks(const struct model *model, const uint8_t *const *sample,
                             const uint32_t *leaves, uint32_t count,
                             const struct progress *progress, float *codebooks, varve_error *err);
