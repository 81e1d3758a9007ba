/* When a search must give up. It then fails: its answer is never merely short. */
#pragma once

#include <inttypes.h>
#include <stdatomic.h>

#include "io/base/clock.h"
#include "io/base/error.h"

struct deadline {
    /* With 0 there is none, and the clock is not read. */
    uint32_t timeout_ms;
    uint64_t started_us;
    /* Unless NULL, it brings the deadline forward to now. */
    const atomic_bool *stopping;
};

static inline varve_status deadline_check(const struct deadline *deadline, varve_error *err)
{
    if (deadline->timeout_ms == 0)
        return VARVE_OK;
    if (deadline->stopping && atomic_load(deadline->stopping))
        return fail(err, VARVE_CANCELLED, "the daemon is stopping");
    if (monotonic_us() - deadline->started_us < deadline->timeout_ms * US_PER_MS)
        return VARVE_OK;
    return fail(err, VARVE_TIMEOUT, "the search did not end within %" PRIu32 " ms",
                deadline->timeout_ms);
}
