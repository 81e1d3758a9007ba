/* Measures how many leaves and branches a search must visit, with vectors that were held out of the
 * clustering standing in for queries. */
#pragma once

#include "compaction/training/kmeans.h"

/* Sets the header's probes, beam and usual distance. `leaves` is the clustering that gave the model
 * its leaves. `sample` has its points' vectors, and then the queries. */
varve_status calibrate_model(struct model *model, const struct clustering *leaves,
                             const uint8_t *const *sample, uint32_t query_count, varve_error *err);
