/* Erasure. It rewrites each segment that holds a dead row or a replaced value, moves what is live
 * to a new journal, and waits until every older file is gone. */
#pragma once

#include "daemon/maintenance/requested.h"

struct purge_request {
    /* Only for its `report` and `context`. */
    struct rewrite_request rewrite;
    /* How long to wait for readers, once the rewriting is done; it may be NEVER. */
    uint64_t timeout_us;
    /* Unless NULL, it is called with that context during the wait. A failure ends it. */
    varve_status (*keep_waiting)(void *context, varve_error *err);
};

/* VARVE_TIMEOUT names the pins in the way. Their files still go when they let go. */
varve_status run_purge(struct writer *writer, const struct purge_request *request,
                       varve_error *err);
