/* Turns soft deletes into real ones once the retention period has passed. That deletes documents,
 * so it never runs while a transaction is open; instead, each transaction does what is due as it
 * begins. */
#pragma once

#include "daemon/commit/writer.h"

/* The caller holds `state_lock`. */
bool expiry_is_due(const struct writer *writer);

/* Does nothing unless it is due. */
varve_status run_expiry(struct writer *writer, varve_error *err);

/* These go around a transaction. */
void expiry_pause(struct writer *writer);
void expiry_resume(struct writer *writer);
