/* Carries out one rewrite, and publishes it. Commits go on meanwhile: whatever they deleted or
 * updated in the inputs is carried over to the output, under the publish lock, in the same
 * generation. */
#pragma once

#include "daemon/commit/writer.h"

struct pass_limits {
    /* It may be NO_FIELD, for all. */
    uint32_t field;
    /* It may be NEVER. */
    uint64_t budget_us;
    /* The pass ends early if commits or a request are waiting for it. */
    bool gives_way;
};

struct job {
    struct rewrite_plan plan;
    /* Every input loses its dead rows; otherwise only those that pass `threshold`, unless that is
     * 0. */
    bool drops_dead_rows;
    double threshold;
    uint64_t budget_bytes;
    /* The job adds to its bytes, and gives up when it is cancelled. */
    struct ticket *ticket;
    struct progress progress;
    /* Unless NULL, it lends a second thread. */
    struct task_pool *pool;
    /* It keeps to the writer's rate while nothing waits for it. */
    bool is_paced;
    bool is_logged;
    /* It may not spend the reserve of a full disk. */
    bool is_optional;
    /* Keep the output from other rewrites, as the inputs are kept. */
    bool claims_output;
    /* For a reordering, and for the pass that follows a merge with `reorders_output`. */
    struct pass_limits reordering;
    bool reorders_output;
    /* The new segment; 0 if no row survived. */
    uint64_t output;
};

/* The caller has put the plan's segments in `upkeep.claimed`, and takes them out afterwards. */
varve_status job_run(struct writer *writer, struct job *job, varve_error *err);
