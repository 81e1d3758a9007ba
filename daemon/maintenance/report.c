#include "daemon/maintenance/report.h"

#include <inttypes.h>

#include "compaction/ids.h"
#include "compaction/reordering/reorder.h"
#include "daemon/maintenance/background.h"
#include "io/json/write.h"

struct report {
    const struct upkeep *upkeep;
    const struct view *head;
    double threshold;
    bool reorders;
    /* What each lane is about to begin. */
    struct step next[LANE_COUNT];
    uint64_t now_us;
    struct buffer *out;
};

static void open_entry(const char *kind, const uint64_t *segments, uint32_t count,
                       struct buffer *out)
{
    json_write_comma(out);
    buffer_u8(out, '{');
    json_write_text_member(out, "kind", kind);
    buffer_text(out, ",\"segments\":[");
    for (uint32_t i = 0; i < count; i++) {
        json_write_comma(out);
        buffer_printf(out, "\"%" PRIu64 "\"", segments[i]);
    }
    buffer_u8(out, ']');
}

static void open_step(const struct step *step, struct buffer *out)
{
    open_entry(step_kind(step), step->plan.segments, step->plan.count, out);
}

static void close_with_wait(const struct report *report, const char *name, uint64_t at_us)
{
    json_write_number_member(report->out, name,
                             divide_up(at_us - LESSER(at_us, report->now_us), US_PER_SECOND));
    buffer_u8(report->out, '}');
}

static void close_with_age(const struct report *report, uint64_t started_us)
{
    json_write_number_member(report->out, "seconds", (report->now_us - started_us) / US_PER_SECOND);
    buffer_u8(report->out, '}');
}

/* Returns how many jobs there are. */
static uint32_t write_running(const struct report *report)
{
    struct buffer *out = report->out;
    uint32_t count = 0;
    for (const struct ticket *job = report->upkeep->tickets; job; job = job->next) {
        open_entry(job->kind, job->plan.segments, job->plan.count, out);
        json_write_number_member(out, "id", job->id);
        json_write_bool_member(out, "requested", job->is_requested);
        json_write_number_member(out, "done_bytes", LESSER(job->done_bytes, job->total_bytes));
        json_write_number_member(out, "total_bytes", job->total_bytes);
        close_with_age(report, job->started_us);
        count++;
    }
    for (enum lane lane = 0; lane < LANE_COUNT; lane++) {
        const struct step *step = &report->upkeep->lanes[lane].running;
        if (step->chore == CHORE_NONE || chore_has_ticket(step->chore))
            continue;
        open_step(step, out);
        close_with_age(report, step->started_us);
        count++;
    }
    return count;
}

static bool is_spoken_for(const struct report *report, uint64_t segment)
{
    for (enum lane lane = 0; lane < LANE_COUNT; lane++)
        for (uint32_t i = 0; i < report->next[lane].plan.count; i++)
            if (report->next[lane].plan.segments[i] == segment)
                return true;
    return ids_contain(&report->upkeep->claimed, segment) ||
           setbacks_rewrite_at(&report->upkeep->setbacks, segment) > 0;
}

static void write_waiting(const struct report *report, const struct segment_state *state)
{
    const struct upkeep *upkeep = report->upkeep;
    uint64_t at_us = upkeep->compact_at_us;
    if (passes_threshold(report->threshold, &state->entry)) {
        open_entry("compaction", &state->entry.id, 1, report->out);
    } else if (report->reorders && policy_wants_reordering(state) &&
               setbacks_retry_at(&upkeep->setbacks, state->entry.id) == 0) {
        open_entry("reordering", &state->entry.id, 1, report->out);
        at_us = reorder_work_in(state->segment, NO_FIELD).is_fresh ? 0 : upkeep->deepen_at_us;
    } else {
        return;
    }
    close_with_wait(report, "in_seconds", GREATER(at_us, upkeep->lanes[LANE_HEAVY].rests_until_us));
}

static void write_due(const struct report *report)
{
    for (enum lane lane = 0; lane < LANE_COUNT; lane++) {
        if (report->next[lane].chore == CHORE_NONE)
            continue;
        open_step(&report->next[lane], report->out);
        close_with_wait(report, "in_seconds", 0);
    }
    for (uint32_t i = 0; i < report->head->segment_count; i++)
        if (!is_spoken_for(report, report->head->segments[i]->entry.id))
            write_waiting(report, report->head->segments[i]);
}

/* A failure stays on record until a step succeeds, which may be never if nothing is left to do. */
static bool is_failing(const struct report *report, enum lane lane)
{
    const struct lane_state *state = &report->upkeep->lanes[lane];
    if (state->failed.chore == CHORE_NONE || state->failed.chore == CHORE_RETIRE)
        return state->failed.chore == CHORE_RETIRE;
    if (state->failed.chore == CHORE_TRAIN || state->failed.chore == CHORE_ENCODE)
        return false;
    return report->now_us < state->retry_at_us || state->running.chore != CHORE_NONE ||
           report->next[lane].chore != CHORE_NONE;
}

/* Training and encoding rest by themselves while their lane goes on. 0 unless one has failed. */
static uint64_t vector_retry_us(const struct report *report)
{
    const struct upkeep *upkeep = report->upkeep;
    uint64_t at_us =
        upkeep->failed_vector_chore == CHORE_TRAIN ? upkeep->train_at_us : upkeep->encode_at_us;
    return upkeep->failed_vector_chore != CHORE_NONE && report->now_us < at_us ? at_us : 0;
}

static void write_failing(const struct report *report)
{
    if (vector_retry_us(report) > 0) {
        open_step(&(struct step){.chore = report->upkeep->failed_vector_chore}, report->out);
        json_write_text_member(report->out, "error", report->upkeep->vector_error.message);
        close_with_wait(report, "retry_in_seconds", vector_retry_us(report));
    }
    for (enum lane lane = 0; lane < LANE_COUNT; lane++) {
        const struct lane_state *state = &report->upkeep->lanes[lane];
        if (!is_failing(report, lane))
            continue;
        open_step(&state->failed, report->out);
        json_write_text_member(report->out, "error", state->error.message);
        close_with_wait(report, "retry_in_seconds", state->retry_at_us);
    }
    for (size_t i = 0; i < SETBACK_COUNT(&report->upkeep->setbacks); i++) {
        const struct setback *setback = &SETBACKS(&report->upkeep->setbacks)[i];
        if (setback->retry_at_us == NEVER)
            continue;
        open_entry(setback->is_of_pass ? "reordering" : "rewrite", &setback->segment, 1,
                   report->out);
        json_write_text_member(report->out, "error", setback->error.message);
        json_write_number_member(report->out, "attempts", setback->attempts);
        close_with_wait(report, "retry_in_seconds", setback->retry_at_us);
    }
}

static void write_quarantined(const struct report *report)
{
    for (size_t i = 0; i < SETBACK_COUNT(&report->upkeep->setbacks); i++) {
        const struct setback *setback = &SETBACKS(&report->upkeep->setbacks)[i];
        if (setback->retry_at_us != NEVER)
            continue;
        json_write_comma(report->out);
        buffer_printf(report->out, "{\"segment\":\"%" PRIu64 "\"", setback->segment);
        json_write_text_member(report->out, "error", setback->error.message);
        buffer_u8(report->out, '}');
    }
}

/* NULL if nothing is failing. */
static const char *first_error(const struct report *report)
{
    const struct upkeep *upkeep = report->upkeep;
    for (enum lane lane = 0; lane < LANE_COUNT; lane++)
        if (is_failing(report, lane))
            return upkeep->lanes[lane].error.message;
    if (vector_retry_us(report) > 0)
        return upkeep->vector_error.message;
    return upkeep->setbacks.size > 0 ? SETBACKS(&upkeep->setbacks)->error.message : NULL;
}

static void write_report(const struct report *report)
{
    struct buffer *out = report->out;
    buffer_text(out, ",\"maintenance\":{\"running\":[");
    uint32_t running_jobs = write_running(report);
    buffer_text(out, "],\"due\":[");
    write_due(report);
    buffer_text(out, "],\"failing\":[");
    write_failing(report);
    buffer_text(out, "],\"quarantined\":[");
    write_quarantined(report);
    buffer_text(out, "]}");
    json_write_number_member(out, "running_jobs", running_jobs);
    if (first_error(report))
        json_write_text_member(out, "maintenance_error", first_error(report));
}

struct view *report_on_open_index(struct writer *writer, struct buffer *out)
{
    LOCKED(&writer->state_lock);
    struct report report = {.upkeep = &writer->upkeep,
                            .head = writer->head,
                            .threshold = writer->settings.compaction_threshold,
                            .reorders = writer->settings.reorder_budget_us > 0,
                            .now_us = monotonic_us(),
                            .out = out};
    for (enum lane lane = 0; lane < LANE_COUNT; lane++)
        if (!background_next_step(writer, lane, &report.next[lane]))
            report.next[lane] = (struct step){0};
    write_report(&report);
    return view_ref(writer->head);
}

void report_on_closed_index(const struct writer_settings *settings, const struct view *head,
                            struct buffer *out)
{
    write_report(&(struct report){.upkeep = &(struct upkeep){.request_runs = false},
                                  .head = head,
                                  .threshold = settings->compaction_threshold,
                                  .reorders = settings->reorder_budget_us > 0,
                                  .out = out});
}
