#include "daemon/maintenance/job.h"

#include "compaction/carry_over.h"
#include "compaction/reordering/reorder.h"
#include "daemon/maintenance/encoding.h"
#include "daemon/maintenance/steering.h"
#include "io/base/pause.h"

#define LONGEST_BURST_US (100 * US_PER_MS)

static const struct {
    const char *done;
    enum event event;
} kinds[] = {
    [REWRITE_MERGE] = {"merged", EVENT_MERGE},
    [REWRITE_COMPACTION] = {"compacted", EVENT_COMPACTION},
    [REWRITE_REMOVAL] = {"compacted", EVENT_COMPACTION},
    [REWRITE_REORDERING] = {"reordered", EVENT_REORDERING},
};

struct running_job {
    struct writer *writer;
    struct job *job;
    /* The inputs as they were at the start. Holding only these lets other files go meanwhile. */
    struct segment_state *states[MOST_REWRITE_INPUTS];
    struct models *models;
    struct reordering reordering;
    struct rewrite rewrite;
    varve_error error;
    uint64_t started_us;
    uint64_t input_bytes;
    /* When the input read so far would have been read at the limit of rate. */
    uint64_t paced_us;
};

static void running_job_clear(struct running_job *running)
{
    rewrite_clear(&running->rewrite);
    reordering_clear(&running->reordering);
    for (uint32_t i = 0; i < running->rewrite.input_count; i++)
        segment_state_unref(running->states[i]);
    models_unref(running->models);
}

static bool is_awaited(const struct running_job *running)
{
    const struct writer *writer = running->writer;
    return writer->upkeep.waiting_commits > 0 || writer->upkeep.lanes[LANE_HEAVY].is_held_back ||
           ticket_check(writer, running->job->ticket, NULL) != VARVE_OK;
}

static void keep_pace(struct running_job *running, uint64_t bytes)
{
    struct writer *writer = running->writer;
    uint64_t rate_bytes = writer->settings.rate_bytes;
    if (!running->job->is_paced || rate_bytes == 0)
        return;
    /* A slow stretch earns a short burst, and no more. */
    uint64_t earliest_us = monotonic_us() - LONGEST_BURST_US;
    running->paced_us =
        GREATER(running->paced_us, earliest_us) + bytes * US_PER_SECOND / rate_bytes;
    struct timespec until = timespec_of_us(running->paced_us);
    LOCKED(&writer->state_lock);
    while (monotonic_us() < running->paced_us && !is_awaited(running))
        pthread_cond_clockwait(&writer->state_changed, &writer->state_lock, CLOCK_MONOTONIC,
                               &until);
    running->paced_us = LESSER(running->paced_us, monotonic_us());
}

static varve_status advance(void *context, uint64_t bytes, varve_error *err)
{
    struct running_job *running = context;
    running->job->ticket->done_bytes += bytes;
    keep_pace(running, bytes);
    TRY(ticket_check(running->writer, running->job->ticket, err));
    return progress_advance(&running->job->progress, bytes, err);
}

static varve_status capture_inputs(struct running_job *running, varve_error *err)
{
    AUTO(view) *head = writer_head(running->writer);
    struct rewrite *rewrite = &running->rewrite;
    running->models = models_ref(head->models);
    for (uint32_t i = 0; i < running->job->plan.count; i++) {
        struct segment_state *state = view_segment(head, running->job->plan.segments[i]);
        running->states[rewrite->input_count++] = segment_state_ref(state);
        rewrite->inputs[i].segment = state->segment;
        rewrite->inputs[i].state = state;
        rewrite->inputs[i].drops_dead_rows =
            running->job->plan.kind != REWRITE_REORDERING &&
            passes_threshold(running->job->threshold, &state->entry);
        for (uint32_t mask = 0; mask < state->mask_count; mask++)
            TRY(artifact_verify(&state->masks[mask].artifact, err));
        TRY(segment_state_live_rows(state, &rewrite->inputs[i].live, err));
    }
    return VARVE_OK;
}

static varve_status carry_over_field(const struct running_job *running, const struct view *head,
                                     const struct field *field, struct edit *edit, varve_error *err)
{
    const struct rewrite *rewrite = &running->rewrite;
    SCOPED(overlay_writer) writer;
    overlay_writer_start(&writer, rewrite->volume, field, rewrite->rows);
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        TRY(carry_over_updates(&rewrite->inputs[i],
                               view_segment(head, running->job->plan.segments[i]), field, &writer,
                               err));
    return edit_add_overlay(edit, running->job->output, &writer, err);
}

static varve_status add_output(struct running_job *running, const struct view *head,
                               struct edit *edit, varve_error *err)
{
    const struct rewrite_plan *plan = &running->job->plan;
    struct rewrite *rewrite = &running->rewrite;
    SCOPED(buffer) dead_rows = {0};
    bool has_updates = false;
    for (uint32_t i = 0; i < plan->count; i++) {
        struct segment_state *now = view_segment(head, plan->segments[i]);
        const uint64_t *live_now = NULL;
        TRY(segment_state_live_rows(now, &live_now, err));
        carry_over_deletes(&rewrite->inputs[i], live_now, &dead_rows);
        has_updates |= now->column_count > 0;
    }
    running->job->output = edit_add_segment(edit, &rewrite->draft, rewrite->rows,
                                            rewrite->inputs[0].segment->schema, plan->segments[0]);
    EACH_FIELD (field, head->schema)
        if (has_updates && field_takes_overlays(head->schema, field))
            TRY(carry_over_field(running, head, field, edit, err));
    TRY(edit_drop_stale_codes(edit, running->job->output, running->models, head, err));
    return edit_delete_rows(edit, running->job->output, &dead_rows, err);
}

static varve_status claim(struct writer *writer, uint64_t id, varve_error *err)
{
    LOCKED(&writer->state_lock);
    return ids_add(&writer->upkeep.claimed, id) ? VARVE_OK : fail_memory(err);
}

static varve_status publish(struct running_job *running, varve_error *err)
{
    struct writer *writer = running->writer;
    struct job *job = running->job;
    LOCKED(&writer->publish_lock);
    AUTO(view) *head = writer_head(writer);
    SCOPED(edit) edit;
    edit_start(&edit, &writer->volume, head);
    edit.is_essential = !job->is_optional;
    if (running->rewrite.rows > 0)
        TRY(add_output(running, head, &edit, err));
    for (uint32_t i = 0; i < job->plan.count; i++)
        edit_remove_segment(&edit, job->plan.segments[i]);
    if (job->claims_output && job->output != 0)
        TRY(claim(writer, job->output, err));
    return writer_publish(writer, &edit, err);
}

struct damage_search {
    const struct directory *directory;
    varve_error found;
};

static void note_damage(const struct artifact *artifact, void *context)
{
    struct damage_search *search = context;
    /* The pages of a file that was cut short cannot be touched. A journal may have been retired. */
    if (search->found.status == VARVE_OK && artifact->ref.offset == 0)
        mapping_check(search->directory, artifact->mapping, &search->found);
    if (search->found.status == VARVE_OK)
        artifact_verify(artifact, &search->found);
}

static void quarantine_damaged_inputs(const struct running_job *running)
{
    AUTO(view) *head = writer_head(running->writer);
    for (uint32_t i = 0; i < running->job->plan.count; i++) {
        struct damage_search search = {.directory = &running->writer->volume.directory};
        segment_state_each_artifact(view_segment(head, running->job->plan.segments[i]), note_damage,
                                    &search);
        if (search.found.status != VARVE_OK)
            writer_quarantine(running->writer, running->job->plan.segments[i], &search.found);
    }
}

static void log_job(const struct running_job *running)
{
    const struct rewrite *rewrite = &running->rewrite;
    uint64_t input_rows = 0;
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        input_rows += rewrite->inputs[i].segment->rows;
    uint64_t removed_rows = input_rows - rewrite->rows;
    varve_error line;
    error_set(&line, VARVE_OK,
              "%s: %s %" PRIu32 " segment%s: %" PRIu64 " input rows, %" PRIu64
              " removed (%.1f%%), %" PRIu32 " output rows, %" PRIu64 " ms",
              rewrite->volume->directory.path, kinds[running->job->plan.kind].done,
              rewrite->input_count, rewrite->input_count == 1 ? "" : "s", input_rows, removed_rows,
              100.0 * (double)removed_rows / (double)input_rows, rewrite->rows,
              (monotonic_us() - running->started_us) / US_PER_MS);
    running->writer->settings.log(line.message);
}

static bool must_give_way(void *context)
{
    const struct running_job *running = context;
    LOCKED(&running->writer->state_lock);
    return is_awaited(running);
}

static varve_status find_orders(struct running_job *running, varve_error *err)
{
    struct rewrite *rewrite = &running->rewrite;
    const struct pass_limits *limits = &running->job->reordering;
    struct reordering *reordering = &running->reordering;
    *reordering = (struct reordering){
        .segment = rewrite->inputs->segment,
        .only_field = limits->field,
        .budget_us = limits->budget_us,
        .budget_bytes = running->writer->settings.reorder_budget_bytes,
        .progress = rewrite->progress,
        .is_awaited = limits->gives_way ? must_give_way : NULL,
    };
    running->job->ticket->total_bytes += reorder_work_in(reordering->segment, limits->field).bytes;
    /* A file that was cut short must not be touched through its mapping. */
    if (reordering->segment->artifact.ref.offset == 0)
        TRY(mapping_check(&rewrite->volume->directory, reordering->segment->artifact.mapping, err));
    varve_error cause;
    varve_status status = reordering_run(reordering, &cause);
    if (status == VARVE_LIMIT)
        return fail(err, status, "%s: %s", rewrite->volume->directory.path, cause.message);
    TRY(status == VARVE_OK ? VARVE_OK : error_copy(err, &cause));
    rewrite->new_orders = BUFFER_ITEMS(&reordering->orders, struct new_order);
    rewrite->new_order_count = BUFFER_COUNT(&reordering->orders, struct new_order);
    uint64_t left_bytes =
        reordering->budget_bytes - LESSER(reordering->arena.total_bytes, reordering->budget_bytes);
    rewrite->budget_bytes = GREATER(rewrite->budget_bytes, left_bytes);
    return VARVE_OK;
}

static void run_rewrite(void *argument)
{
    struct running_job *running = argument;
    if (running->job->plan.kind != REWRITE_REORDERING ||
        find_orders(running, &running->error) == VARVE_OK)
        rewrite_run(&running->rewrite, &running->error);
}

static varve_status check_ticket(void *context, uint64_t bytes, varve_error *err)
{
    (void)bytes;
    return advance(context, 0, err);
}

/* Only this part gives way to other threads. Commits wait for the lock that publication holds. */
static varve_status build(struct running_job *running, varve_error *err)
{
    /* One input without codes would leave the whole output without. */
    TRY(encode_missing(running->writer, &running->job->plan,
                       &(struct progress){check_ticket, running}, err));
    TRY(capture_inputs(running, err));
    pause_at(PAUSE_REWRITE_STARTED);
    for (uint32_t i = 0; i < running->rewrite.input_count; i++)
        running->input_bytes += segment_state_bytes(running->states[i]);
    task_hand_over(writer_pool_for(running->writer, running->input_bytes), run_rewrite, running);
    return error_copy(err, &running->error);
}

/* A rest that was under way is not prolonged, or first passes could put off the others for ever. */
static void rest_from_deepening(struct writer *writer, uint64_t started_us)
{
    LOCKED(&writer->state_lock);
    if (writer->upkeep.deepen_at_us <= started_us)
        writer->upkeep.deepen_at_us = monotonic_us() + writer->settings.compaction_cooldown_us;
}

static varve_status run_one(struct writer *writer, struct job *job, varve_error *err)
{
    SCOPED(running_job) running = {.writer = writer, .job = job, .started_us = monotonic_us()};
    running.rewrite = (struct rewrite){
        .volume = &writer->volume,
        .drops_dead_rows = job->drops_dead_rows,
        .budget_bytes = job->budget_bytes,
        .progress = {advance, &running},
        .pool = job->pool,
    };
    varve_status status = build(&running, err);
    if (status == VARVE_CORRUPT)
        quarantine_damaged_inputs(&running);
    TRY(status);
    pause_at(PAUSE_REWRITE_BUILT);
    if (atomic_load(&job->ticket->is_cancelled))
        return ticket_check(writer, job->ticket, err);
    TRY(publish(&running, err));
    if (job->plan.kind == REWRITE_REORDERING)
        rest_from_deepening(writer, running.started_us);
    meters_record(writer->settings.meters, kinds[job->plan.kind].event, running.started_us,
                  running.input_bytes);
    if (job->is_logged && writer->settings.log)
        log_job(&running);
    return VARVE_OK;
}

/* Takes the merge's output for a pass, if it is worth one and free, and nothing is waiting. */
static bool claim_for_pass(struct writer *writer, const struct job *merge, struct job *pass)
{
    LOCKED(&writer->state_lock);
    struct upkeep *upkeep = &writer->upkeep;
    const struct segment_state *state = view_segment(writer->head, merge->output);
    bool is_awaited =
        upkeep->waiting_commits > 0 || upkeep->lanes[LANE_HEAVY].is_held_back || upkeep->is_paused;
    if (!state || reorder_work_in(state->segment, NO_FIELD).bytes == 0 ||
        (merge->reordering.gives_way && is_awaited) ||
        ids_contain(&upkeep->claimed, merge->output) || !ids_add(&upkeep->claimed, merge->output))
        return false;
    *pass = *merge;
    pass->plan = (struct rewrite_plan){REWRITE_REORDERING, 1, {merge->output}};
    pass->drops_dead_rows = false;
    pass->is_logged = true;
    pass->ticket->plan = pass->plan;
    pass->ticket->total_bytes += segment_state_bytes(state);
    return true;
}

/* A merge is published before its pass begins, so a pass that fails is only listed as failing.
 */
varve_status job_run(struct writer *writer, struct job *job, varve_error *err)
{
    TRY(run_one(writer, job, err));
    struct job pass;
    if (!job->reorders_output || job->reordering.budget_us == 0 ||
        !claim_for_pass(writer, job, &pass))
        return VARVE_OK;
    varve_error cause;
    varve_status status = run_one(writer, &pass, &cause);
    LOCKED(&writer->state_lock);
    ids_remove(&writer->upkeep.claimed, job->output);
    if (status == VARVE_CANCELLED)
        return fail(err, status, "%s: the merge is done, but the reordering after it was cancelled",
                    writer->volume.directory.path);
    if (status != VARVE_OK && view_segment(writer->head, job->output))
        setbacks_add_for_pass(&writer->upkeep.setbacks, job->output, monotonic_us(), &cause);
    meters_count(writer->settings.meters, MISHAP_FAILED_JOB, status != VARVE_OK);
    return VARVE_OK;
}
