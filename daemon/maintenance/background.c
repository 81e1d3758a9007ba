#include "daemon/maintenance/background.h"

#include "compaction/tidying.h"
#include "daemon/maintenance/demand.h"
#include "daemon/maintenance/evacuate.h"
#include "daemon/maintenance/expiry.h"
#include "daemon/maintenance/folds.h"
#include "daemon/maintenance/job.h"
#include "daemon/maintenance/retire.h"
#include "daemon/maintenance/steering.h"
#include "daemon/maintenance/vector_chores.h"
#include "io/base/clock.h"

#define FIRST_BACKOFF_US (100 * US_PER_MS)
#define LONGEST_BACKOFF_US (60 * US_PER_SECOND)
#define REST_AFTER_CANCEL_US (60 * US_PER_SECOND)

/* Expiry goes by the wall clock, which may be set forward at any time. */
#define LOOK_FOR_EXPIRY_US (60 * US_PER_SECOND)
/* A time at which every wait is over. */
#define SOME_DAY (NEVER - 1)

/* The functions that choose are called with `state_lock` held. */

/* The daemon runs one automatic compaction or reordering at a time. */
static bool is_gated(enum rewrite_kind kind)
{
    return kind == REWRITE_COMPACTION || kind == REWRITE_REORDERING;
}

static bool gate_is_open(const struct writer *writer, uint64_t now_us)
{
    const atomic_bool *is_compacting = writer->settings.is_compacting;
    return !writer->upkeep.is_paused &&
           (now_us == SOME_DAY || !is_compacting || !atomic_load(is_compacting));
}

static bool may_reorder(const struct writer *writer, uint64_t now_us)
{
    const struct upkeep *upkeep = &writer->upkeep;
    return writer->settings.reorder_budget_us > 0 && gate_is_open(writer, now_us) &&
           upkeep->waiting_commits == 0 && !upkeep->request_runs;
}

/* A requested training holds the lane back instead of running in it. */
static bool is_taken_by_training(const struct lane_state *heavy)
{
    enum chore chore = heavy->running.chore;
    return chore == CHORE_TRAIN || chore == CHORE_ENCODE ||
           (chore == CHORE_NONE && heavy->is_held_back);
}

static struct policy policy_of(const struct writer *writer, uint64_t now_us)
{
    const struct upkeep *upkeep = &writer->upkeep;
    return (struct policy){
        .threshold = writer->settings.compaction_threshold,
        .budget_bytes = writer->settings.budget_bytes,
        .now_us = now_us,
        .may_compact = gate_is_open(writer, now_us) && now_us >= upkeep->compact_at_us,
        .may_reorder = may_reorder(writer, now_us),
        .may_deepen = may_reorder(writer, now_us) && now_us >= upkeep->deepen_at_us &&
                      !writer->settings.is_private,
        .claimed = &upkeep->claimed,
        .setbacks = &upkeep->setbacks,
    };
}

static bool may_rewrite(const struct upkeep *upkeep, enum lane lane, uint64_t now_us)
{
    bool rests = now_us < upkeep->lanes[lane].rests_until_us && upkeep->waiting_commits == 0;
    return !upkeep->lanes[lane].is_held_back && !rests;
}

static bool choose_rewrite(const struct writer *writer, enum lane lane, uint64_t now_us,
                           struct rewrite_plan *plan)
{
    const struct upkeep *upkeep = &writer->upkeep;
    if (!may_rewrite(upkeep, lane, now_us))
        return false;
    struct policy policy = policy_of(writer, now_us);
    /* Commits must not come to wait for a training, so the light lane stands in. */
    bool stands_in = lane == LANE_LIGHT && is_taken_by_training(&upkeep->lanes[LANE_HEAVY]);
    return policy_choose(&policy, writer->head, lane, plan) ||
           (stands_in && policy_choose_relief(&policy, writer->head, plan));
}

static void choose_tidying(const struct writer *writer, enum lane lane, uint64_t now_us,
                           struct step *step)
{
    enum tidying_kind merge = lane == LANE_LIGHT ? TIDYING_LIGHT_MERGE : TIDYING_HEAVY_MERGE;
    struct policy policy = policy_of(writer, now_us);
    if (demand_allows(writer, merge, now_us) && may_rewrite(&writer->upkeep, lane, now_us) &&
        tidying_plan_merge(&policy, writer->head, lane, &step->plan)) {
        step->chore = CHORE_REWRITE;
        step->tidying = merge;
    } else if (lane == LANE_LIGHT && demand_allows(writer, TIDYING_FOLDS, now_us) &&
               folds_are_due(writer, FOLD_TO_TIDY)) {
        step->chore = CHORE_FOLD;
        step->tidying = TIDYING_FOLDS;
    }
}

/* Only what brings the head down from a limit at which a commit waits. */
static enum chore choose_while_paused(const struct writer *writer, enum lane lane, uint64_t now_us,
                                      struct rewrite_plan *plan)
{
    if (writer->upkeep.waiting_commits == 0)
        return CHORE_NONE;
    if (lane == LANE_LIGHT && folds_are_due(writer, FOLD_AT_LIMITS))
        return CHORE_FOLD;
    bool is_crowded = writer->head->segment_count >= MAX_SEGMENTS_BEFORE_WAIT;
    return is_crowded && choose_rewrite(writer, lane, now_us, plan) ? CHORE_REWRITE : CHORE_NONE;
}

static enum chore choose(const struct writer *writer, enum lane lane, uint64_t now_us,
                         struct rewrite_plan *plan)
{
    bool is_light = lane == LANE_LIGHT;
    if (is_light && now_us >= writer->upkeep.retire_at_us)
        return CHORE_RETIRE;
    if (writer->upkeep.is_paused)
        return choose_while_paused(writer, lane, now_us, plan);
    if (is_light && folds_are_due(writer, FOLD_AT_LIMITS))
        return CHORE_FOLD;
    if (is_light && expiry_is_due(writer))
        return CHORE_EXPIRE;
    /* Before merges, which a busy writer never runs out of. */
    if (is_light && evacuation_is_due(writer))
        return CHORE_EVACUATE;
    enum chore for_vectors = is_light ? CHORE_NONE : choose_vector_chore(writer, now_us);
    if (for_vectors != CHORE_NONE)
        return for_vectors;
    return choose_rewrite(writer, lane, now_us, plan) ? CHORE_REWRITE : CHORE_NONE;
}

bool background_next_step(const struct writer *writer, enum lane lane, struct step *step)
{
    const struct lane_state *state = &writer->upkeep.lanes[lane];
    if (state->running.chore != CHORE_NONE || atomic_load(&writer->stopping))
        return false;
    step->started_us = monotonic_us();
    step->chore = choose(writer, lane, step->started_us, &step->plan);
    step->tidying = TIDYING_NONE;
    if (step->chore == CHORE_NONE && !writer->upkeep.is_paused)
        choose_tidying(writer, lane, step->started_us, step);
    if (step->chore != CHORE_REWRITE)
        step->plan = (struct rewrite_plan){0};
    /* Retirement keeps its own time: it may be what makes room for the step that failed. */
    return step->chore == CHORE_RETIRE ||
           (step->chore != CHORE_NONE && step->started_us >= state->retry_at_us);
}

bool background_is_due(struct writer *writer, enum lane lane)
{
    LOCKED(&writer->state_lock);
    struct step step;
    return background_next_step(writer, lane, &step);
}

bool background_is_pending(struct writer *writer)
{
    LOCKED(&writer->state_lock);
    struct rewrite_plan plan;
    return writer->upkeep.expire_at_us != NEVER || writer->upkeep.setbacks.size > 0 ||
           choose(writer, LANE_LIGHT, SOME_DAY, &plan) != CHORE_NONE ||
           choose(writer, LANE_HEAVY, SOME_DAY, &plan) != CHORE_NONE;
}

static void look_at(uint64_t at_us, uint64_t since_us, uint64_t *soonest_us)
{
    if (at_us > since_us)
        *soonest_us = LESSER(*soonest_us, at_us);
}

uint64_t background_next_look_us(struct writer *writer, uint64_t since_us)
{
    LOCKED(&writer->state_lock);
    const struct upkeep *upkeep = &writer->upkeep;
    uint64_t soonest_us = upkeep->retire_at_us;
    look_at(upkeep->compact_at_us, since_us, &soonest_us);
    look_at(upkeep->deepen_at_us, since_us, &soonest_us);
    look_at(upkeep->train_at_us, since_us, &soonest_us);
    look_at(upkeep->encode_at_us, since_us, &soonest_us);
    for (enum tidying_kind kind = 0; kind < TIDYING_KIND_COUNT; kind++)
        look_at(upkeep->demand.tidy_at_us[kind], since_us, &soonest_us);
    for (enum lane lane = 0; lane < LANE_COUNT; lane++) {
        look_at(upkeep->lanes[lane].retry_at_us, since_us, &soonest_us);
        look_at(upkeep->lanes[lane].rests_until_us, since_us, &soonest_us);
    }
    for (size_t i = 0; i < SETBACK_COUNT(&upkeep->setbacks); i++)
        look_at(SETBACKS(&upkeep->setbacks)[i].retry_at_us, since_us, &soonest_us);
    if (upkeep->expire_at_us == NEVER || upkeep->is_paused)
        return soonest_us;
    uint64_t left_us = upkeep->expire_at_us - LESSER(upkeep->expire_at_us, wall_clock_us());
    return LESSER(soonest_us, monotonic_us() + LESSER(left_us, LOOK_FOR_EXPIRY_US));
}

static void begin_job(struct writer *writer, struct ticket *ticket, const struct step *step)
{
    const struct rewrite_plan *plan = &step->plan;
    ticket_add(writer, ticket, step_kind(step));
    ticket->plan = *plan;
    for (uint32_t i = 0; i < plan->count; i++) {
        ids_add(&writer->upkeep.claimed, plan->segments[i]);
        ticket->total_bytes += segment_state_bytes(view_segment(writer->head, plan->segments[i]));
    }
}

static bool begin_step(struct writer *writer, enum lane lane, struct step *step)
{
    LOCKED(&writer->state_lock);
    struct upkeep *upkeep = &writer->upkeep;
    if (!background_next_step(writer, lane, step) ||
        !ids_reserve(&upkeep->claimed, step->plan.count))
        return false;
    atomic_bool *is_compacting = writer->settings.is_compacting;
    if (is_gated(step->plan.kind) && is_compacting && atomic_exchange(is_compacting, true))
        return false;
    upkeep->lanes[lane].running = *step;
    if (chore_has_ticket(step->chore))
        begin_job(writer, &upkeep->lanes[lane].ticket, step);
    return true;
}

static void open_gate(struct writer *writer, enum rewrite_kind kind, varve_status status)
{
    if (writer->settings.is_compacting)
        atomic_store(writer->settings.is_compacting, false);
    if (status == VARVE_OK && kind == REWRITE_COMPACTION)
        writer->upkeep.compact_at_us = monotonic_us() + writer->settings.compaction_cooldown_us;
}

/* Returns whether the failure was the segments'. A merge that meets a full or failing disk is not
 * set back, since commits will soon be waiting for it. */
static bool set_back(struct writer *writer, const struct rewrite_plan *plan,
                     const varve_error *error)
{
    struct buffer *setbacks = &writer->upkeep.setbacks;
    if (plan->count == 0 || plan->kind == REWRITE_REMOVAL)
        return false;
    for (uint32_t i = 0; i < plan->count; i++)
        if (setbacks_retry_at(setbacks, plan->segments[i]) == NEVER)
            return true;
    if (plan->kind == REWRITE_MERGE && error->status != VARVE_LIMIT &&
        error->status != VARVE_CORRUPT)
        return false;
    for (uint32_t i = 0; i < plan->count; i++)
        (plan->kind == REWRITE_REORDERING ? setbacks_add_for_pass : setbacks_add)(
            setbacks, plan->segments[i], monotonic_us(), error);
    setbacks_prune(setbacks, writer->head);
    return true;
}

static void back_off(struct lane_state *state, const varve_error *error)
{
    state->failed = state->running;
    state->error = *error;
    state->backoff_us =
        LESSER(GREATER(state->backoff_us * 2, FIRST_BACKOFF_US), LONGEST_BACKOFF_US);
    state->retry_at_us = monotonic_us() + state->backoff_us;
}

static void end_step(struct writer *writer, enum lane lane, const varve_error *outcome)
{
    LOCKED(&writer->state_lock);
    struct lane_state *state = &writer->upkeep.lanes[lane];
    const struct step *step = &state->running;
    for (uint32_t i = 0; i < step->plan.count; i++)
        ids_remove(&writer->upkeep.claimed, step->plan.segments[i]);
    if (is_gated(step->plan.kind))
        open_gate(writer, step->plan.kind, outcome->status);
    if (chore_has_ticket(step->chore))
        ticket_remove(writer, &state->ticket);
    /* Nothing depends on tidying, so its failure holds no other work back. */
    if (step->tidying != TIDYING_NONE) {
        demand_rest(writer, step, outcome->status);
    } else if (outcome->status == VARVE_CANCELLED) {
        state->rests_until_us = monotonic_us() + REST_AFTER_CANCEL_US;
    } else if (outcome->status != VARVE_OK && !set_back(writer, &step->plan, outcome)) {
        back_off(state, outcome);
    } else if (step->chore != CHORE_RETIRE || state->failed.chore == CHORE_RETIRE) {
        state->backoff_us = 0;
        state->failed.chore = CHORE_NONE;
    }
    state->running.chore = CHORE_NONE;
    pthread_cond_broadcast(&writer->state_changed);
}

static varve_status run_step(struct writer *writer, enum lane lane, const struct step *step,
                             varve_error *err)
{
    switch (step->chore) {
    case CHORE_RETIRE:
        return writer_retire(writer, err);
    case CHORE_FOLD:
        return run_folds(writer, step->tidying == TIDYING_NONE ? FOLD_AT_LIMITS : FOLD_TO_TIDY,
                         err);
    case CHORE_EXPIRE:
        return run_expiry(writer, err);
    case CHORE_EVACUATE:
        return run_evacuation(writer, err);
    case CHORE_TRAIN:
    case CHORE_ENCODE:
        return run_vector_chore(writer, step->chore, err);
    default:
        return job_run(
            writer,
            &(struct job){
                .plan = step->plan,
                .drops_dead_rows =
                    step->tidying != TIDYING_NONE && writer->settings.compaction_threshold > 0,
                .threshold = writer->settings.compaction_threshold,
                .budget_bytes = writer->settings.budget_bytes,
                .ticket = &writer->upkeep.lanes[lane].ticket,
                .reordering = {NO_FIELD, writer->settings.reorder_budget_us, true},
                .reorders_output = lane == LANE_HEAVY && step->plan.kind == REWRITE_MERGE,
                .is_optional = step->tidying != TIDYING_NONE,
                .is_paced = lane == LANE_HEAVY,
                .is_logged = (lane == LANE_HEAVY && step->tidying == TIDYING_NONE) ||
                             step->plan.kind == REWRITE_REMOVAL,
            },
            err);
    }
}

/* Long chores and retirement measure themselves, since requests run them too. */
static void measure_step(struct meters *meters, const struct step *step, varve_status status)
{
    static const enum event events[] = {[CHORE_FOLD] = EVENT_FOLD,
                                        [CHORE_EXPIRE] = EVENT_EXPIRY,
                                        [CHORE_EVACUATE] = EVENT_EVACUATION};
    if (status != VARVE_OK)
        meters_count(meters, MISHAP_FAILED_JOB, status != VARVE_CANCELLED);
    else if (!chore_has_ticket(step->chore) && step->chore != CHORE_RETIRE)
        meters_record(meters, events[step->chore], step->started_us, 0);
}

varve_status background_step(struct writer *writer, enum lane lane, bool *worked, varve_error *err)
{
    struct step step = {0};
    *worked = begin_step(writer, lane, &step);
    if (!*worked)
        return VARVE_OK;
    varve_error outcome;
    outcome.status = run_step(writer, lane, &step, &outcome);
    measure_step(writer->settings.meters, &step, outcome.status);
    end_step(writer, lane, &outcome);
    return error_copy(err, &outcome);
}
