#include "tools/cli/status_jobs.h"

#include "io/base/printable.h"
#include "tools/cli/handles.h"
#include "tools/cli/human.h"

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

static const struct {
    const char *name;
    enum style style;
    void (*write)(struct buffer *out, const struct json *job);
} lists[] = {
    {"running", STYLE_NAME, write_running},
    {"due", STYLE_NAME, write_due},
    {"failing", STYLE_WARNING, write_failing},
    {"quarantined", STYLE_WARNING, write_quarantined},
};

void write_jobs(struct buffer *out, const struct json *maintenance)
{
    size_t start = out->size;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const char *name = lists[i].name;
        for (const struct json *job = first_within(maintenance, name); job; job = job->next) {
            buffer_text(out, out->size == start ? "\n" : "");
            write_styled(out, lists[i].style, bytes_of(name));
            buffer_printf(out, "%*s", (int)(LABEL_COLUMNS - strlen(name)), "");
            lists[i].write(out, job);
            buffer_text(out, "\n");
        }
    }
}
