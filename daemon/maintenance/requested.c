#include "daemon/maintenance/requested.h"

#include "compaction/reordering/reorder.h"
#include "daemon/maintenance/expiry.h"
#include "daemon/maintenance/job.h"
#include "daemon/maintenance/retire.h"
#include "daemon/maintenance/steering.h"
#include "daemon/maintenance/training.h"
#include "libreader/query/suggest.h"
#include "libreader/view/vectors.h"

struct claim {
    uint64_t id;
    uint64_t bytes;
    /* Dead rows, or codes that have been replaced. */
    bool has_dead_bytes;
    bool has_updates;
};

struct running_request {
    struct writer *writer;
    const struct rewrite_request *request;
    struct ticket *ticket;
    bool has_turn;
    bool holds_heavy_lane;
    /* Of struct claim: what is still to be rewritten. */
    struct buffer claims;
};

#define CLAIMS(running) BUFFER_ITEMS(&(running)->claims, struct claim)
#define CLAIM_COUNT(running) BUFFER_COUNT(&(running)->claims, struct claim)

static void release_first(struct running_request *running, size_t count)
{
    struct writer *writer = running->writer;
    LOCKED(&writer->state_lock);
    for (size_t i = 0; i < count; i++)
        ids_remove(&writer->upkeep.claimed, CLAIMS(running)[i].id);
    if (count > 0)
        buffer_remove(&running->claims, 0, count * sizeof(struct claim));
    pthread_cond_broadcast(&writer->state_changed);
}

static void running_request_clear(struct running_request *running)
{
    release_first(running, CLAIM_COUNT(running));
    buffer_clear(&running->claims);
    LOCKED(&running->writer->state_lock);
    if (running->holds_heavy_lane)
        running->writer->upkeep.lanes[LANE_HEAVY].is_held_back = false;
    if (running->has_turn)
        running->writer->upkeep.request_runs = false;
    pthread_cond_broadcast(&running->writer->state_changed);
}

/* These three are called with `state_lock` held. */

static varve_status await_change(const struct running_request *running, varve_error *err)
{
    struct writer *writer = running->writer;
    TRY(ticket_check(writer, running->ticket, err));
    pthread_cond_wait(&writer->state_changed, &writer->state_lock);
    return VARVE_OK;
}

static varve_status hold_back_lanes(const struct running_request *running, varve_error *err)
{
    struct upkeep *upkeep = &running->writer->upkeep;
    /* The heavy lane first: small merges must go on during that long wait, or commits would
     * stall. */
    for (int lane = LANE_HEAVY; lane >= LANE_LIGHT; lane--) {
        upkeep->lanes[lane].is_held_back = true;
        pthread_cond_broadcast(&running->writer->state_changed);
        while (chore_has_ticket(upkeep->lanes[lane].running.chore))
            TRY(await_change(running, err));
    }
    /* What is still claimed is being removed by a commit. */
    while (upkeep->claimed.size > 0)
        TRY(await_change(running, err));
    return ticket_check(running->writer, running->ticket, err);
}

static varve_status wait_for_turn(struct running_request *running, varve_error *err)
{
    struct upkeep *upkeep = &running->writer->upkeep;
    while (upkeep->request_runs)
        TRY(await_change(running, err));
    running->has_turn = true;
    upkeep->request_runs = true;
    varve_status status = hold_back_lanes(running, err);
    for (enum lane lane = 0; lane < LANE_COUNT; lane++)
        upkeep->lanes[lane].is_held_back = false;
    return status;
}

static varve_status claim_segments(struct running_request *running, varve_error *err)
{
    struct writer *writer = running->writer;
    const struct rewrite_request *request = running->request;
    LOCKED(&writer->state_lock);
    TRY(wait_for_turn(running, err));
    const struct view *head = writer->head;
    if (request->segment != 0 && !view_segment(head, request->segment))
        return fail(err, VARVE_NOT_FOUND,
                    "%s: there is no segment %" PRIu64 "; `varve status` lists them",
                    writer->volume.directory.path, request->segment);
    if (!buffer_reserve(&running->claims, (head->segment_count + 1) * sizeof(struct claim)) ||
        !ids_reserve(&writer->upkeep.claimed, head->segment_count))
        return fail_memory(err);
    for (uint32_t i = 0; i < head->segment_count; i++) {
        const struct segment_state *state = head->segments[i];
        struct claim claim = {state->entry.id, segment_state_bytes(state),
                              state->entry.deleted_rows > 0 ||
                                  segment_state_hidden_bytes(state) > 0,
                              state->column_count > 0};
        bool has_waste = claim.has_dead_bytes || (claim.has_updates && request->drops_old_values);
        bool is_chosen = has_waste && (request->segment == 0 || request->segment == claim.id);
        if (request->reordering)
            is_chosen = reorder_work_in(state->segment, request->reordering->field).bytes > 0;
        if (!request->merges && !is_chosen)
            continue;
        BUFFER_PUSH(&running->claims, claim);
        ids_add(&writer->upkeep.claimed, claim.id);
        running->ticket->total_bytes += claim.bytes;
    }
    return VARVE_OK;
}

static varve_status advance(void *context, uint64_t bytes, varve_error *err)
{
    struct running_request *running = context;
    const struct rewrite_request *request = running->request;
    (void)bytes;
    return request->report ? request->report(request->context, running->ticket, err) : VARVE_OK;
}

static void show_plan(const struct running_request *running, const struct rewrite_plan *plan)
{
    LOCKED(&running->writer->state_lock);
    running->ticket->plan = *plan;
}

/* Rewrites the first `count` claims as one, which joins the claims if a later pass needs it. */
static varve_status rewrite_first(struct running_request *running, size_t count, varve_error *err)
{
    struct writer *writer = running->writer;
    const struct rewrite_request *request = running->request;
    struct job job = {
        .plan = {.kind = request->merges ? REWRITE_MERGE : REWRITE_COMPACTION,
                 .count = (uint32_t)count},
        .drops_dead_rows = request->drops_dead_rows,
        .budget_bytes =
            request->budget_bytes > 0 ? request->budget_bytes : writer->settings.budget_bytes,
        .ticket = running->ticket,
        .progress = {advance, running},
        .pool = writer->settings.pool,
        .is_logged = true,
        .claims_output = request->merges && count < CLAIM_COUNT(running),
        .reordering = {NO_FIELD, writer->settings.reorder_budget_us, false},
        .reorders_output = request->merges && count == CLAIM_COUNT(running) && count > 1,
    };
    if (request->reordering) {
        job.plan.kind = REWRITE_REORDERING;
        job.reordering = *request->reordering;
    }
    struct claim output = {0};
    for (size_t i = 0; i < count; i++) {
        job.plan.segments[i] = CLAIMS(running)[i].id;
        output.bytes += CLAIMS(running)[i].bytes;
    }
    show_plan(running, &job.plan);
    varve_status status = job_run(writer, &job, err);
    show_plan(running, &(struct rewrite_plan){0});
    meters_count(writer->settings.meters, MISHAP_FAILED_JOB,
                 status != VARVE_OK && status != VARVE_CANCELLED);
    release_first(running, count);
    output.id = job.output;
    if (job.claims_output && output.id != 0) {
        BUFFER_PUSH(&running->claims, output);
        running->ticket->total_bytes += output.bytes;
    }
    TRY(status);
    /* Each step gives its space back before the next needs more. If that fails, the background lane
     * meets the failure too, and reports it. */
    writer_retire(writer, NULL);
    return VARVE_OK;
}

static int compare_sizes(const void *a, const void *b)
{
    return ORDER(((const struct claim *)a)->bytes, ((const struct claim *)b)->bytes);
}

static varve_status merge_claims(struct running_request *running, varve_error *err)
{
    /* The smallest go first, and no more of them than it takes to make the rest fit in one pass. */
    while (CLAIM_COUNT(running) > MOST_REWRITE_INPUTS) {
        buffer_sort(&running->claims, sizeof(struct claim), compare_sizes);
        size_t excess = CLAIM_COUNT(running) - MOST_REWRITE_INPUTS;
        TRY(rewrite_first(running, LESSER(excess + 1, MOST_REWRITE_INPUTS), err));
    }
    size_t count = CLAIM_COUNT(running);
    const struct claim *first = CLAIMS(running);
    bool has_work =
        count > 1 || (count == 1 && (first->has_updates ||
                                     (running->request->drops_dead_rows && first->has_dead_bytes)));
    return has_work ? rewrite_first(running, count, err) : VARVE_OK;
}

/* A damaged segment fails the request, but only after the others have had their turn. */
static varve_status compact_claims(struct running_request *running, varve_error *err)
{
    varve_error damage = {.status = VARVE_OK};
    while (CLAIM_COUNT(running) > 0) {
        varve_error cause;
        varve_status status = rewrite_first(running, 1, &cause);
        if (status == VARVE_CORRUPT)
            damage = cause;
        else if (status != VARVE_OK)
            return error_copy(err, &cause);
    }
    return error_copy(err, &damage);
}

void open_request_start(struct open_request *open, struct writer *writer, const char *kind)
{
    LOCKED(&writer->state_lock);
    open->writer = writer;
    ticket_add(writer, &open->ticket, kind);
    open->ticket.is_requested = true;
}

void open_request_clear(struct open_request *open)
{
    LOCKED(&open->writer->state_lock);
    ticket_remove(open->writer, &open->ticket);
}

varve_status open_request_rewrite(struct open_request *open, const struct rewrite_request *request,
                                  varve_error *err)
{
    /* The client learns the job's ID before any wait. */
    if (request->report)
        TRY(request->report(request->context, &open->ticket, err));
    TRY(run_expiry(open->writer, err));
    SCOPED(running_request) running = {
        .writer = open->writer, .request = request, .ticket = &open->ticket};
    TRY(claim_segments(&running, err));
    return (request->merges ? merge_claims : compact_claims)(&running, err);
}

varve_status run_rewrite_request(struct writer *writer, const struct rewrite_request *request,
                                 varve_error *err)
{
    SCOPED(open_request) open;
    open_request_start(&open, writer, request->merges ? "merge" : "compaction");
    return open_request_rewrite(&open, request, err);
}

static varve_status find_reorderable(struct writer *writer, struct bytes name, uint32_t *number,
                                     varve_error *err)
{
    AUTO(view) *head = writer_head(writer);
    const char *path = writer->volume.directory.path;
    if (!name.data) {
        EACH_FIELD (field, head->schema)
            if (field->reorder)
                return VARVE_OK;
        return fail(err, VARVE_INVALID,
                    "%s: no field has \"reorder\": true; `varve schema --add` can give it to a "
                    "text field, or a sparse one with the method bmp",
                    path);
    }
    const struct field *field = schema_find(head->schema, name);
    if (!field)
        return fail(err, VARVE_INVALID, "%s: the schema has no field %s%s", path, QUOTED(name),
                    suggest_field(head->schema, name).text);
    if (!field->reorder)
        return fail(err, VARVE_INVALID,
                    "%s: field %s lacks \"reorder\": true, which a text field can have, or a "
                    "sparse one with the method bmp",
                    path, QUOTED(name));
    *number = field->number;
    return VARVE_OK;
}

varve_status run_reordering_request(struct writer *writer, struct bytes field, uint64_t budget_us,
                                    const struct rewrite_request *request, varve_error *err)
{
    struct pass_limits limits = {.field = NO_FIELD, .budget_us = budget_us};
    TRY(find_reorderable(writer, field, &limits.field, err));
    SCOPED(open_request) open;
    open_request_start(&open, writer, "reordering");
    return open_request_rewrite(&open,
                                &(struct rewrite_request){.reordering = &limits,
                                                          .report = request->report,
                                                          .context = request->context},
                                err);
}

/* A large merge would replace the segments that have just been encoded. */
static varve_status take_heavy_lane(struct running_request *running, varve_error *err)
{
    struct writer *writer = running->writer;
    LOCKED(&writer->state_lock);
    TRY(wait_for_turn(running, err));
    running->holds_heavy_lane = true;
    writer->upkeep.lanes[LANE_HEAVY].is_held_back = true;
    pthread_cond_broadcast(&writer->state_changed);
    return VARVE_OK;
}

varve_status run_training_request(struct writer *writer, struct bytes field,
                                  const struct rewrite_request *request, varve_error *err)
{
    struct training_job job = {.is_requested = true};
    TRY(find_trainable(writer, field, &job.field, err));
    SCOPED(open_request) open;
    open_request_start(&open, writer, "training");
    SCOPED(running_request) running = {
        .writer = writer, .request = request, .ticket = &open.ticket};
    job.ticket = &open.ticket;
    job.progress = (struct progress){advance, &running};
    TRY(advance(&running, 0, err));
    TRY(take_heavy_lane(&running, err));
    varve_status status = run_training(writer, &job, err);
    if (status == VARVE_OK)
        status = run_encoding(writer, &job, err);
    meters_count(writer->settings.meters, MISHAP_FAILED_JOB,
                 status != VARVE_OK && status != VARVE_CANCELLED && status != VARVE_INVALID);
    if (status == VARVE_OK)
        writer_retire(writer, NULL);
    return status;
}
