/* Folds the overlays of every mask and column that has too many, and publishes once. It needs no
 * claim on a segment, so deletes and updates never pile up behind a long rewrite. */
#pragma once

#include "daemon/commit/writer.h"

enum fold_cause {
    FOLD_AT_LIMITS,
    /* Only columns whose `max_overlays` is 0. */
    FOLD_DENSE_COLUMNS,
    FOLD_TO_TIDY,
};

/* The caller holds `state_lock`. */
bool folds_are_due(const struct writer *writer, enum fold_cause cause);

varve_status run_folds(struct writer *writer, enum fold_cause cause, varve_error *err);

/* Rewrites the columns that have overlays though their `max_overlays` is 0. */
varve_status fold_dense_columns(struct writer *writer, varve_error *err);
