/* The merges, compactions, reordering and training that users ask for. One runs at a time, on the
 * segments that exist once background rewrites have finished; commits and the upkeep of newer
 * segments go on beside it. */
#pragma once

#include "daemon/commit/writer.h"
#include "daemon/maintenance/job.h"

struct rewrite_request {
    /* Merge to one segment; otherwise rewrite each on its own. */
    bool merges;
    /* Unless NULL, those rewrites are passes of reordering. */
    const struct pass_limits *reordering;
    bool drops_dead_rows;
    /* Also rewrite a segment that has no dead rows, if updates have replaced some of its values. */
    bool drops_old_values;
    /* Only this segment, unless 0. */
    uint64_t segment;
    /* The writer's setting, if 0. */
    uint64_t budget_bytes;
    /* It may be NULL. A failure ends the work. */
    varve_status (*report)(void *context, const struct ticket *ticket, varve_error *err);
    void *context;
};

varve_status run_rewrite_request(struct writer *writer, const struct rewrite_request *request,
                                 varve_error *err);

/* Trains the field afresh. Of the request, only `report` and `context` are used. */
varve_status run_training_request(struct writer *writer, struct bytes field,
                                  const struct rewrite_request *request, varve_error *err);

/* `field` may have no data, for all. Of the request, only `report` and `context` are used. */
varve_status run_reordering_request(struct writer *writer, struct bytes field, uint64_t budget_us,
                                    const struct rewrite_request *request, varve_error *err);

/* For a request of several parts: it shows as one job from the start until it is cleared. */
struct open_request {
    struct writer *writer;
    struct ticket ticket;
};

void open_request_start(struct open_request *open, struct writer *writer, const char *kind);
varve_status open_request_rewrite(struct open_request *open, const struct rewrite_request *request,
                                  varve_error *err);
void open_request_clear(struct open_request *open);
