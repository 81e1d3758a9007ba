/* The small chores of the light lane. Each finds its own work in a view, and publishes once. */
#pragma once

#include "daemon/commit/writer.h"

/* Folds the mask overlays of every segment that has too many. It needs no claim on a segment, so
 * deletes never pile up behind a long rewrite; but only one may run at a time. */
bool folds_are_due(const struct view *view);
varve_status run_folds(struct writer *writer, varve_error *err);

/* Moves what is still live out of an old journal that is mostly dead. */
bool evacuation_is_due(const struct view *view);
varve_status run_evacuation(struct writer *writer, varve_error *err);
