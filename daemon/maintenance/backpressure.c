#include "daemon/maintenance/backpressure.h"

#include "daemon/maintenance/background.h"
#include "io/base/clock.h"

/* A throttled commit waits in proportion to what it adds, so a small one hardly notices. */
#define THROTTLED_BYTES_A_SECOND MIB
#define LONGEST_THROTTLE_US (10 * US_PER_SECOND)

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
            struct step step;
            /* The cause of the last failure may be gone, and a commit is waiting. */
            upkeep->lanes[lane].retry_at_us = 0;
            if (background_next_step(writer, lane, &step))
                return lane;
            others_work |= upkeep->lanes[lane].running.chore != CHORE_NONE;
        }
        if (!others_work)
            break;
        pthread_cond_wait(&writer->state_changed, &writer->state_lock);
    }
    return LANE_COUNT;
}

static varve_status make_room(struct writer *writer, bool adds_segments, varve_error *err)
{
    for (enum lane lane = wait_for_room(writer, adds_segments); lane != LANE_COUNT;
         lane = wait_for_room(writer, adds_segments)) {
        bool worked = false;
        varve_error cause;
        varve_status status = background_step(writer, lane, &worked, &cause);
        if (status == VARVE_CANCELLED && !atomic_load(&writer->stopping))
            continue;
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

/* Returns whether the commit must wait. */
static bool begin_waiting(struct writer *writer, bool adds_segments)
{
    LOCKED(&writer->state_lock);
    if (!is_at_limit(writer->head, adds_segments))
        return false;
    writer->upkeep.waiting_commits++;
    pthread_cond_broadcast(&writer->state_changed);
    return true;
}

varve_status backpressure_make_room(struct writer *writer, bool adds_segments, varve_error *err)
{
    if (!begin_waiting(writer, adds_segments))
        return VARVE_OK;
    uint64_t started_us = meters_start(writer->settings.meters);
    varve_status status = make_room(writer, adds_segments, err);
    meters_record(writer->settings.meters, EVENT_STALL, started_us, 0);
    LOCKED(&writer->state_lock);
    writer->upkeep.waiting_commits--;
    return status;
}

static bool is_outrun(const struct writer *writer)
{
    return writer->upkeep.lanes[LANE_HEAVY].running.chore == CHORE_REWRITE &&
           !atomic_load(&writer->stopping) &&
           policy_is_outrun(writer->settings.compaction_threshold, writer->head);
}

void backpressure_throttle(struct writer *writer, uint64_t added_bytes)
{
    uint64_t wait_us =
        LESSER(added_bytes * US_PER_SECOND / THROTTLED_BYTES_A_SECOND, LONGEST_THROTTLE_US);
    uint64_t started_us = monotonic_us();
    uint64_t until_us = started_us + wait_us;
    struct timespec until = timespec_of_us(until_us);
    LOCKED(&writer->state_lock);
    struct upkeep *upkeep = &writer->upkeep;
    if (!is_outrun(writer))
        return;
    upkeep->waiting_commits++;
    pthread_cond_broadcast(&writer->state_changed);
    while (is_outrun(writer) && monotonic_us() < until_us)
        pthread_cond_clockwait(&writer->state_changed, &writer->state_lock, CLOCK_MONOTONIC,
                               &until);
    upkeep->waiting_commits--;
    meters_record(writer->settings.meters, EVENT_STALL, started_us, 0);
}
