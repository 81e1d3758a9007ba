/* How a long pass over an index says how far it has come, and learns that it should stop. */
#pragma once

#include "io/base/error.h"

struct pass_progress {
    /* A failure ends the pass. */
    varve_status (*report)(void *context, uint64_t done_bytes, uint64_t total_bytes,
                           varve_error *err);
    void *context;
};

static inline varve_status progress_report(const struct pass_progress *progress,
                                           uint64_t done_bytes, uint64_t total_bytes,
                                           varve_error *err)
{
    return progress->report ? progress->report(progress->context, done_bytes, total_bytes, err)
                            : VARVE_OK;
}
