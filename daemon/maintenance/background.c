#include "daemon/maintenance/background.h"

#include "daemon/maintenance/evacuate.h"
#include "daemon/maintenance/expiry.h"
#include "daemon/maintenance/folds.h"
#include "daemon/maintenance/job.h"
#include "daemon/maintenance/retire.h"
#include "io/base/clock.h"

#define FIRST_BACKOFF_US (100 * US_PER_MS)
#define LONGEST_BACKOFF_US (60 * US_PER_SECOND)

enum chore {
    CHORE_NONE,
    CHORE_RETIRE,
    CHORE_FOLD,
    CHORE_EXPIRE,
    CHORE_REWRITE,
    CHORE_EVACUATE,
};

/* The functions that choose are called with `state_lock` held. */

static bool choose_rewrite(const struct writer *writer, enum lane lane, uint64_t now_us,
                           struct rewrite_plan *plan)
{
    const struct upkeep *upkeep = &writer->upkeep;
    struct policy policy = {
        .threshold = writer->settings.compaction_threshold,
        .budget_bytes = writer->settings.budget_bytes,
        .has_cooled_down = now_us >= upkeep->compact_at_us,
        .claimed = &upkeep->claimed,
        .damaged = &upkeep->damaged,
    };
    return !upkeep->is_held_back[lane] && policy_choose(&policy, writer->head, lane, plan);
}

static enum chore choose(const struct writer *writer, enum lane lane, uint64_t now_us,
                         struct rewrite_plan *plan)
{
    bool is_light = lane == LANE_LIGHT;
    if (is_light && now_us >= writer->upkeep.retire_at_us)
        return CHORE_RETIRE;
    if (is_light && folds_are_due(writer))
        return CHORE_FOLD;
    if (is_light && expiry_is_due(writer))
        return CHORE_EXPIRE;
    /* Before merges, which a busy writer never runs out of. */
    if (is_light && evacuation_is_due(writer->head))
        return CHORE_EVACUATE;
    return choose_rewrite(writer, lane, now_us, plan) ? CHORE_REWRITE : CHORE_NONE;
}

static enum chore choose_now(const struct writer *writer, enum lane lane, struct rewrite_plan *plan)
{
    uint64_t now_us = monotonic_us();
    if (writer->upkeep.is_running[lane] || atomic_load(&writer->stopping))
        return CHORE_NONE;
    enum chore chore = choose(writer, lane, now_us, plan);
    /* Retirement keeps its own time: it may be what makes room for the step that failed. */
    return chore == CHORE_RETIRE || now_us >= writer->upkeep.retry_at_us[lane] ? chore : CHORE_NONE;
}

bool background_is_due(struct writer *writer, enum lane lane)
{
    LOCKED(&writer->state_lock);
    struct rewrite_plan plan;
    return choose_now(writer, lane, &plan) != CHORE_NONE;
}

bool background_is_pending(struct writer *writer)
{
    LOCKED(&writer->state_lock);
    struct rewrite_plan plan;
    return writer->upkeep.expire_at_us != NEVER ||
           choose(writer, LANE_LIGHT, NEVER - 1, &plan) != CHORE_NONE ||
           choose(writer, LANE_HEAVY, NEVER - 1, &plan) != CHORE_NONE;
}

static enum chore begin_step(struct writer *writer, enum lane lane, struct rewrite_plan *plan)
{
    LOCKED(&writer->state_lock);
    struct upkeep *upkeep = &writer->upkeep;
    enum chore chore = choose_now(writer, lane, plan);
    if (chore == CHORE_NONE || !ids_reserve(&upkeep->claimed, MOST_REWRITE_INPUTS))
        return CHORE_NONE;
    upkeep->is_running[lane] = true;
    upkeep->is_rewriting[lane] = chore == CHORE_REWRITE;
    for (uint32_t i = 0; chore == CHORE_REWRITE && i < plan->count; i++)
        ids_add(&upkeep->claimed, plan->segments[i]);
    return chore;
}

static void end_rewrite(struct writer *writer, const struct rewrite_plan *plan, bool succeeded)
{
    struct upkeep *upkeep = &writer->upkeep;
    for (uint32_t i = 0; i < plan->count; i++)
        ids_remove(&upkeep->claimed, plan->segments[i]);
    if (succeeded && plan->needs_cooldown)
        upkeep->compact_at_us = monotonic_us() + writer->settings.compaction_cooldown_us;
}

static void end_step(struct writer *writer, enum lane lane, enum chore chore,
                     const struct rewrite_plan *plan, const varve_error *outcome)
{
    LOCKED(&writer->state_lock);
    struct upkeep *upkeep = &writer->upkeep;
    upkeep->is_running[lane] = false;
    upkeep->is_rewriting[lane] = false;
    if (chore == CHORE_REWRITE)
        end_rewrite(writer, plan, outcome->status == VARVE_OK);
    if (outcome->status != VARVE_OK) {
        upkeep->backoff_us[lane] =
            LESSER(GREATER(upkeep->backoff_us[lane] * 2, FIRST_BACKOFF_US), LONGEST_BACKOFF_US);
        upkeep->retry_at_us[lane] = monotonic_us() + upkeep->backoff_us[lane];
        upkeep->last_error = *outcome;
    } else if (upkeep->backoff_us[lane] > 0 && chore != CHORE_RETIRE) {
        upkeep->backoff_us[lane] = 0;
        if (upkeep->damaged.size == 0)
            upkeep->last_error = (varve_error){0};
    }
    pthread_cond_broadcast(&writer->state_changed);
}

static varve_status run_chore(struct writer *writer, enum chore chore, struct job *job,
                              varve_error *err)
{
    switch (chore) {
    case CHORE_RETIRE:
        return writer_retire(writer, err);
    case CHORE_FOLD:
        return run_folds(writer, err);
    case CHORE_EXPIRE:
        return run_expiry(writer, err);
    case CHORE_EVACUATE:
        return run_evacuation(writer, err);
    default:
        return job_run(writer, job, err);
    }
}

varve_status background_step(struct writer *writer, enum lane lane, bool *worked, varve_error *err)
{
    struct job job = {.budget_bytes = writer->settings.budget_bytes};
    enum chore chore = begin_step(writer, lane, &job.plan);
    *worked = chore != CHORE_NONE;
    if (!*worked)
        return VARVE_OK;
    varve_error outcome;
    outcome.status = run_chore(writer, chore, &job, &outcome);
    end_step(writer, lane, chore, &job.plan, &outcome);
    return error_copy(err, &outcome);
}

static bool has_too_many_overlays(const struct segment_state *state)
{
    for (uint32_t i = 0; i < state->column_count; i++)
        if (state->columns[i].overlay_count >=
            state->columns[i].field->max_overlays + MAX_EXTRA_OVERLAYS)
            return true;
    return segment_state_mask_overlays(state) >= MAX_MASK_OVERLAYS;
}

static bool is_at_limit(const struct view *view, bool adds_segments)
{
    for (uint32_t i = 0; i < view->segment_count; i++)
        if (has_too_many_overlays(view->segments[i]))
            return true;
    return adds_segments && view->segment_count >= MAX_SEGMENTS_BEFORE_WAIT;
}

/* Waits for running work. Returns a lane that has a step for the caller, or LANE_COUNT once there
 * is room, or no way to make any. */
static enum lane wait_for_room(struct writer *writer, bool adds_segments)
{
    LOCKED(&writer->state_lock);
    struct upkeep *upkeep = &writer->upkeep;
    while (is_at_limit(writer->head, adds_segments) && !atomic_load(&writer->stopping)) {
        bool others_work = upkeep->request_runs;
        for (enum lane lane = 0; lane < LANE_COUNT; lane++) {
            struct rewrite_plan plan;
            /* The cause of the last failure may be gone, and a commit is waiting. */
            upkeep->retry_at_us[lane] = 0;
            if (choose_now(writer, lane, &plan) != CHORE_NONE)
                return lane;
            others_work |= upkeep->is_running[lane];
        }
        if (!others_work)
            break;
        pthread_cond_wait(&writer->state_changed, &writer->state_lock);
    }
    return LANE_COUNT;
}

varve_status background_make_room(struct writer *writer, bool adds_segments, varve_error *err)
{
    for (enum lane lane = wait_for_room(writer, adds_segments); lane != LANE_COUNT;
         lane = wait_for_room(writer, adds_segments)) {
        bool worked = false;
        varve_error cause;
        varve_status status = background_step(writer, lane, &worked, &cause);
        /* Deletes go ahead regardless: they may be what makes room. */
        if (status != VARVE_OK && !adds_segments)
            break;
        /* Whatever became of the maintenance, this commit has certainly not happened. */
        if (status != VARVE_OK)
            return fail(
                err, status == VARVE_UNKNOWN_OUTCOME ? VARVE_IO : status,
                "nothing was committed, because the maintenance that must come first failed: %s",
                cause.message);
    }
    return VARVE_OK;
}
