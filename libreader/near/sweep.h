/* Scans runs of codes for candidates. Masks and filters act on each entry before it can become
 * one. */
#pragma once

#include "libreader/near/parts.h"

struct probed_run {
    struct run run;
    const struct near_part *part;
    /* It is added to each estimate. */
    float base;
};

/* `runs` holds struct probed_run, none empty. With the best first, the floor rises soonest. */
varve_status sweep_runs(const struct buffer *runs, const struct scan_table *table,
                        const struct deadline *deadline, struct shortlist *candidates,
                        varve_error *err);
