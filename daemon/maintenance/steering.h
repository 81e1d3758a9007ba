/* An administrator's hold on maintenance: tickets by which jobs are cancelled, and the pause. */
#pragma once

#include "daemon/commit/writer.h"

#define EVERY_JOB 0

/* The caller holds `state_lock` for these two. */
void ticket_add(struct writer *writer, struct ticket *ticket, const char *kind);
void ticket_remove(struct writer *writer, struct ticket *ticket);

/* VARVE_CANCELLED once the job should give up. */
varve_status ticket_check(const struct writer *writer, const struct ticket *ticket,
                          varve_error *err);

/* Cancels one job or EVERY_JOB, and waits until they have ended. Adds their IDs to `ids`. */
varve_status steering_cancel(struct writer *writer, uint64_t job, struct buffer *ids,
                             varve_error *err);

/* A pause outlasts the daemon. It cancels the background rewrites that are running, and leaves only
 * retirement, users' requests, and whatever a commit cannot do without. */
varve_status steering_pause(struct writer *writer, bool is_paused, varve_error *err);
