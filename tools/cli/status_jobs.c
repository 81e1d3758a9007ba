#include "tools/cli/status_jobs.h"

#include <inttypes.h>

#include "io/base/printable.h"
#include "tools/cli/drawing.h"

#define LABEL_COLUMNS 14
#define MOST_SEGMENTS_NAMED 8

static void write_segment_ids(struct buffer *out, const struct json *segments)
{
    if (!segments || segments->count == 0)
        return;
    if (segments->count > MOST_SEGMENTS_NAMED) {
        buffer_printf(out, " of %s", spell_count(segments->count, "segment").text);
        return;
    }
    buffer_text(out, segments->count == 1 ? " of segment " : " of segments ");
    JSON_EACH (id, segments) {
        printable_append(out, id->text);
        buffer_text(out, id->next ? ", " : "");
    }
}

static void write_work(struct buffer *out, const struct json *job)
{
    printable_append(out, json_member_text(job, "kind"));
    write_segment_ids(out, json_member(job, "segments"));
}

static void write_wait(struct buffer *out, const struct json *job, const char *name)
{
    uint64_t seconds = json_member_u64(job, name);
    if (seconds > 0)
        buffer_printf(out, "in %s", spell_age(seconds).text);
    else
        buffer_text(out, "now");
}

static void write_error(struct buffer *out, const struct json *job)
{
    buffer_text(out, ": ");
    printable_append(out, json_member_text(job, "error"));
}

static void write_running(struct buffer *out, const struct json *job)
{
    write_work(out, job);
    buffer_printf(out, ", for %s", spell_age(json_member_u64(job, "seconds")).text);
    uint64_t total = json_member_u64(job, "total_bytes");
    if (total > 0)
        buffer_printf(out, ", %s of %s",
                      spell_share(json_member_u64(job, "done_bytes"), total).text,
                      spell_size(total).text);
    if (json_member_is_true(job, "requested"))
        buffer_text(out, ", on request");
    if (json_member(job, "id"))
        buffer_printf(out, " (job %" PRIu64 ")", json_member_u64(job, "id"));
}

static void write_due(struct buffer *out, const struct json *job)
{
    write_work(out, job);
    buffer_text(out, ", ");
    write_wait(out, job, "in_seconds");
}

static void write_failing(struct buffer *out, const struct json *job)
{
    uint64_t attempts = json_member_u64(job, "attempts");
    write_work(out, job);
    if (attempts > 0)
        buffer_printf(out, ", after %s", spell_count(attempts, "attempt").text);
    buffer_text(out, ", to be retried ");
    write_wait(out, job, "retry_in_seconds");
    write_error(out, job);
}

static void write_quarantined(struct buffer *out, const struct json *job)
{
    buffer_text(out, "segment ");
    printable_append(out, json_member_text(job, "segment"));
    write_error(out, job);
}

static void write_label(struct buffer *out, const char *label, enum style style, const char *index)
{
    write_styled(out, style, bytes_of(label));
    buffer_printf(out, "%*s", (int)(LABEL_COLUMNS - strlen(label)), "");
    if (!index)
        return;
    printable_append(out, bytes_of(index));
    buffer_text(out, ": ");
}

void write_running_jobs(struct buffer *out, const struct json *status)
{
    const struct json *maintenance = json_member(status, "maintenance");
    for (const struct json *job = first_within(maintenance, "running"); job; job = job->next) {
        write_label(out, "running", STYLE_NAME, NULL);
        write_running(out, job);
        buffer_text(out, "\n");
    }
}

static const struct {
    const char *name;
    enum style style;
    void (*write)(struct buffer *out, const struct json *job);
} lists[] = {
    {"failing", STYLE_WARNING, write_failing},
    {"quarantined", STYLE_WARNING, write_quarantined},
    {"due", STYLE_NAME, write_due},
};

void write_held_up_work(struct buffer *out, const struct json *status, const char *index)
{
    if (json_member_is_true(status, "maintenance_paused")) {
        write_label(out, "paused", STYLE_WARNING, index);
        buffer_text(out, "maintenance waits for `varve resume`\n");
    }
    if (json_member_is_true(status, "retirement_suspended")) {
        write_label(out, "suspended", STYLE_WARNING, index);
        buffer_text(out, "no file is being retired: a reader's pin cannot be resolved\n");
    }
    const struct json *maintenance = json_member(status, "maintenance");
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const char *name = lists[i].name;
        for (const struct json *job = first_within(maintenance, name); job; job = job->next) {
            write_label(out, name, lists[i].style, index);
            lists[i].write(out, job);
            buffer_text(out, "\n");
        }
    }
}
