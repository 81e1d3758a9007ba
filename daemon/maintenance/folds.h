/* Folds the overlays of every mask and column that has too many, and publishes once. It needs no
 * claim on a segment, so deletes and updates never pile up behind a long rewrite. */
#pragma once

#include "daemon/commit/writer.h"

/* The caller holds `state_lock`. */
bool folds_are_due(const struct writer *writer);

varve_status run_folds(struct writer *writer, varve_error *err);

/* Rewrites the columns that have overlays though their `max_overlays` is 0. */
varve_status fold_dense_columns(struct writer *writer, varve_error *err);
