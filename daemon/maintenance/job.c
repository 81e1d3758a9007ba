#include "daemon/maintenance/job.h"

#include "compaction/carry_over.h"
#include "io/base/pause.h"

struct running_job {
    struct writer *writer;
    struct job *job;
    /* The inputs as they were at the start. Holding only these lets other files go meanwhile. */
    struct segment_state *states[MOST_REWRITE_INPUTS];
    struct rewrite rewrite;
};

static void running_job_clear(struct running_job *running)
{
    rewrite_clear(&running->rewrite);
    for (uint32_t i = 0; i < running->rewrite.input_count; i++)
        segment_state_unref(running->states[i]);
}

static varve_status advance(void *context, uint64_t bytes, varve_error *err)
{
    const struct running_job *running = context;
    if (atomic_load(&running->writer->stopping))
        return fail_stopping(err, running->writer);
    const struct progress *progress = &running->job->progress;
    return progress->advance ? progress->advance(progress->context, bytes, err) : VARVE_OK;
}

static varve_status capture_inputs(struct running_job *running, varve_error *err)
{
    AUTO(view) *head = writer_head(running->writer);
    struct rewrite *rewrite = &running->rewrite;
    for (uint32_t i = 0; i < running->job->plan.count; i++) {
        struct segment_state *state = view_segment(head, running->job->plan.segments[i]);
        running->states[rewrite->input_count++] = segment_state_ref(state);
        rewrite->inputs[i].segment = state->segment;
        rewrite->inputs[i].state = state;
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
    edit.is_essential = true;
    if (running->rewrite.rows > 0)
        TRY(add_output(running, head, &edit, err));
    for (uint32_t i = 0; i < job->plan.count; i++)
        edit_remove_segment(&edit, job->plan.segments[i]);
    if (job->claims_output && job->output != 0)
        TRY(claim(writer, job->output, err));
    return writer_publish(writer, &edit, err);
}

static void note_damage(const struct artifact *artifact, void *is_damaged)
{
    *(bool *)is_damaged |= artifact_verify(artifact, NULL) != VARVE_OK;
}

static void set_damaged_inputs_aside(const struct running_job *running)
{
    for (uint32_t i = 0; i < running->rewrite.input_count; i++) {
        bool is_damaged = false;
        segment_state_each_artifact(running->states[i], note_damage, &is_damaged);
        if (is_damaged)
            writer_set_aside(running->writer, running->states[i]->entry.id);
    }
}

varve_status job_run(struct writer *writer, struct job *job, varve_error *err)
{
    SCOPED(running_job) running = {writer, job,
                                   .rewrite = {
                                       .volume = &writer->volume,
                                       .drops_dead_rows = job->plan.drops_dead_rows,
                                       .budget_bytes = job->budget_bytes,
                                       .progress = {advance, &running},
                                   }};
    TRY(capture_inputs(&running, err));
    pause_at(PAUSE_REWRITE_STARTED);
    varve_status status = rewrite_run(&running.rewrite, err);
    if (status == VARVE_CORRUPT)
        set_damaged_inputs_aside(&running);
    TRY(status);
    pause_at(PAUSE_REWRITE_BUILT);
    return publish(&running, err);
}
