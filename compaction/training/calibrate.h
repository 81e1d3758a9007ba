/* Measures how many leaves a search must probe, with vectors that were held out of the clustering
 * standing in for queries. */
#pragma once

#include "compaction/training/kmeans.h"

/* `leaves` is the clustering that gave the model its leaves. */
varve_status calibrate_probes(const struct model *model, const struct clustering *leaves,
                              const uint8_t *const *queries, uint32_t query_count, uint32_t *probes,
                              varve_error *err);
