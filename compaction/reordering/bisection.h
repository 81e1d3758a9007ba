/* Recursive graph bisection (Dhulipala et al., 2016), with the cooling of Mackenzie et al. (2021).
 * A step halves one range of the items, and swaps those whose move most lowers the estimated cost
 * of their terms' gaps. Steps go breadth first, so work that stops early has done the large ranges,
 * and its count of steps is all that is needed to resume it. */
#pragma once

#include "compaction/reordering/graph.h"

#define BISECTION_BYTES_PER_ITEM (2 * sizeof(uint64_t))
#define BISECTION_BYTES_PER_TERM (5 * sizeof(uint32_t))

struct bisection {
    const struct graph *graph;
    /* The graph's items, in the order so far. */
    uint32_t *sequence;
    /* No range is cut within a run of so many. */
    uint32_t leaf_items;
    uint32_t steps_done;
    /* Asked after each step. */
    bool (*must_stop)(void *context);
    void *context;
    /* It is told of these many bytes in all, as the work goes. */
    const struct progress *progress;
    uint64_t progress_bytes;
};

varve_status bisection_run(struct bisection *bisection, bool *is_finished, varve_error *err);
