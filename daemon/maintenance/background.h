/* Work that nobody asked for: retirement, folds, expiry, merges, compaction and training. Each lane
 * does one step at a time, and pauses for longer after each failure. */
#pragma once

#include "daemon/commit/writer.h"

/* The step that the lane would begin now; false if none. The caller holds `state_lock`. */
bool background_next_step(const struct writer *writer, enum lane lane, struct step *step);

/* Cheap enough to ask after every commit. */
bool background_is_due(struct writer *writer, enum lane lane);

/* Does one step. `*worked` is false if none was due, or if another thread has the lane. */
varve_status background_step(struct writer *writer, enum lane lane, bool *worked, varve_error *err);

/* Whether some step is only waiting for its time, or closing the writer would forget a failure. */
bool background_is_pending(struct writer *writer);

/* If no step was due at `since_us`, the time at which one may be. Both are on the monotonic
 * clock. */
uint64_t background_next_look_us(struct writer *writer, uint64_t since_us);
