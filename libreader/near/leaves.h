/* Goes through a model's leaves from the nearest, and gives each segment's run for each. */
#pragma once

#include "io/format/model/probe.h"
#include "libreader/near/sweep.h"

struct leaf_walk {
    const struct near_search *search;
    const struct probe *probe;
    /* The best leaves, and the place of the next. */
    struct shortlist order;
    size_t next;
    /* A bit for each leaf that has been taken, and about how many allowed entries those have. */
    uint64_t *taken;
    uint32_t taken_count;
    double yield;
};

/* It is ready to take `expected` leaves, and can take more. */
varve_status leaf_walk_start(struct leaf_walk *walk, const struct near_search *search,
                             const struct probe *probe, uint32_t expected, varve_error *err);

static inline bool leaf_walk_has_ended(const struct leaf_walk *walk)
{
    return walk->next == walk->order.count &&
           walk->order.wanted == walk->probe->model->header.leaves;
}

/* Goes on until it has both so many leaves and such a yield in all, or has ended. It appends a
 * struct probed_run for each run. */
varve_status leaf_walk_take(struct leaf_walk *walk, uint32_t leaves, double yield,
                            struct buffer *runs, varve_error *err);
