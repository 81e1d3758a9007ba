/* How long work says how far it has come, and learns that it should stop. */
#pragma once

#include "io/base/error.h"

#include <stdint.h>

/* Called now and then, by one thread at a time, with the bytes of input passed since the last call.
 * A failure ends the work. */
struct progress {
    varve_status (*advance)(void *context, uint64_t bytes, varve_error *err);
    void *context;
};

static inline varve_status progress_advance(const struct progress *progress, uint64_t bytes,
                                            varve_error *err)
{
    return progress->advance ? progress->advance(progress->context, bytes, err) : VARVE_OK;
}
