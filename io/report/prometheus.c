/* One table of metrics, each with a function that reads its samples from a status. An index's name
 * is the only label that users choose, so an index has a fixed number of series. */
#include "io/report/prometheus.h"

#include <inttypes.h>
#include <stdio.h>

#include "io/base/clock.h"
#include "io/base/printable.h"
#include "io/json/write.h"
#include "io/report/totals.h"

#define DAEMON_UP "varve_daemon_up"

/* One metric of one index. */
struct series {
    const struct metric *metric;
    const char *index;
    const struct json *status;
    bool as_json;
    struct buffer *out;
};

struct metric {
    const char *name;
    const char *type;
    const char *help;
    void (*write)(const struct series *series);
    /* The member that `write` reads, and the event that has it. */
    const char *member;
    const char *event;
};

static const char *const steps[] = {"wait",    "stage", "build",  "stall",
                                    "publish", "pins",  "retire", NULL};
static const char *const jobs[] = {"merge", "compaction", "training",   "reordering",
                                   "fold",  "expiry",     "evacuation", NULL};

/* Control characters and bytes that are not UTF-8 become \xNN. So does a backslash before an x, or
 * two indexes could share a label. */
static void spell_name(struct buffer *out, const char *name)
{
    for (const char *lookalike; (lookalike = strstr(name, "\\x")); name = lookalike + 1) {
        printable_append(out, bytes_at(name, (size_t)(lookalike - name)));
        buffer_text(out, "\\x5c");
    }
    printable_append(out, bytes_of(name));
}

/* With no control characters left, the escapes are the same for Prometheus and for JSON. */
static void write_quoted_name(struct buffer *out, const char *name)
{
    SCOPED(buffer) spelt = {0};
    spell_name(&spelt, name);
    out->failed |= spelt.failed;
    json_write_string(out, buffer_contents(&spelt));
}

struct decimal {
    char text[32];
};

static struct decimal whole(uint64_t number)
{
    struct decimal decimal;
    snprintf(decimal.text, sizeof decimal.text, "%" PRIu64, number);
    return decimal;
}

/* Exact, and the same in any locale. */
static struct decimal seconds(uint64_t us)
{
    struct decimal decimal;
    int size = snprintf(decimal.text, sizeof decimal.text, "%" PRIu64 ".%06" PRIu64,
                        us / US_PER_SECOND, us % US_PER_SECOND);
    while (decimal.text[size - 1] == '0')
        size--;
    decimal.text[size - (decimal.text[size - 1] == '.')] = '\0';
    return decimal;
}

/* `label` may be NULL. Its value is one of ours, and needs no escaping. */
static void write_sample(const struct series *series, const char *suffix, const char *label,
                         const char *value, struct decimal sample)
{
    struct buffer *out = series->out;
    bool as_json = series->as_json;
    buffer_printf(out, as_json ? "{\"name\":\"%s%s\",\"labels\":{\"index\":" : "%s%s{index=",
                  series->metric->name, suffix);
    write_quoted_name(out, series->index);
    if (label)
        buffer_printf(out, as_json ? ",\"%s\":\"%s\"" : ",%s=\"%s\"", label, value);
    buffer_printf(out, as_json ? "},\"value\":%s}\n" : "} %s\n", sample.text);
}

static void write_value(const struct series *series, uint64_t value)
{
    write_sample(series, "", NULL, NULL, whole(value));
}

static void write_labelled(const struct series *series, const char *label, const char *value,
                           uint64_t sample)
{
    write_sample(series, "", label, value, whole(sample));
}

static void write_member_of(const struct series *series, const struct json *object)
{
    const char *name = series->metric->member;
    if (json_member(object, name))
        write_value(series, json_member_u64(object, name) + json_member_is_true(object, name));
}

static void write_member(const struct series *series)
{
    write_member_of(series, series->status);
}

static void write_activity(const struct series *series)
{
    write_member_of(series, json_member(series->status, "activity"));
}

static void write_event(const struct series *series)
{
    write_member_of(series, status_event(series->status, series->metric->event));
}

static void write_readable(const struct series *series)
{
    write_value(series, series->status != NULL);
}

static void write_length(const struct series *series)
{
    write_value(series, count_within(series->status, series->metric->member));
}

static void write_overlays(const struct series *series)
{
    write_value(series, status_overlays(series->status));
}

static void write_greatest_of_pins(const struct series *series)
{
    write_value(series, status_greatest_of_pins(series->status, series->metric->member));
}

static void write_disk(const struct series *series)
{
    for (enum disk_cause cause = 0; cause < DISK_CAUSES; cause++)
        write_labelled(series, "cause", disk_cause_name(cause),
                       status_disk_bytes(series->status, cause));
}

static void write_maintenance(const struct series *series)
{
    const struct json *maintenance = json_member(series->status, "maintenance");
    if (maintenance)
        write_value(series, count_within(maintenance, series->metric->member));
}

static void write_each_event(const struct series *series, const char *label,
                             const char *const *names)
{
    const char *member = series->metric->member;
    bool is_time = strcmp(member, "sum_us") == 0;
    for (; *names; names++) {
        const struct json *event = status_event(series->status, *names);
        uint64_t value = json_member_u64(event, member);
        if (event)
            write_sample(series, "", label, *names, is_time ? seconds(value) : whole(value));
    }
}

static void write_steps(const struct series *series)
{
    write_each_event(series, "step", steps);
}

static void write_jobs(const struct series *series)
{
    write_each_event(series, "kind", jobs);
}

static void write_histogram(const struct series *series)
{
    const struct json *event = status_event(series->status, series->metric->event);
    if (!event)
        return;
    const struct json *bound = first_within(json_member(series->status, "activity"), "bounds_us");
    /* The count is the buckets' own sum, so the two agree even if an event ended as they were
     * being read. */
    uint64_t count = 0;
    for (const struct json *each = first_within(event, "buckets"); each; each = each->next) {
        count += whole_number(each);
        if (!bound)
            continue;
        write_sample(series, "_bucket", "le", seconds(whole_number(bound)).text, whole(count));
        bound = bound->next;
    }
    write_sample(series, "_bucket", "le", "+Inf", whole(count));
    write_sample(series, "_sum", NULL, NULL, seconds(json_member_u64(event, "sum_us")));
    write_sample(series, "_count", NULL, NULL, whole(count));
}

static const struct metric metrics[] = {
    {"varve_index_readable", "gauge", "Whether the index's status could be read.",
     .write = write_readable},
    {"varve_generation", "gauge", "The newest generation.", .write = write_member,
     .member = "generation"},
    {"varve_live_rows", "gauge", "Rows that are not deleted.", .write = write_member,
     .member = "live_rows"},
    {"varve_deleted_rows", "gauge", "Dead rows that await compaction.", .write = write_member,
     .member = "deleted_rows"},
    {"varve_soft_deleted_rows", "gauge", "Live rows that are hidden.", .write = write_member,
     .member = "soft_deleted_rows"},
    {"varve_segments", "gauge", "Segments in the newest generation.", .write = write_length,
     .member = "segments"},
    {"varve_overlays", "gauge", "Overlays on all masks and columns.", .write = write_overlays},
    {"varve_disk_bytes", "gauge", "Disk space, by what takes it.", .write = write_disk},
    {"varve_pins", "gauge", "Generations that readers hold.", .write = write_length,
     .member = "pins"},
    {"varve_oldest_pin_age_seconds", "gauge", "The age of the oldest pin.",
     .write = write_greatest_of_pins, .member = "age_seconds"},
    {"varve_largest_pin_held_bytes", "gauge", "The most space that one pin keeps from being freed.",
     .write = write_greatest_of_pins, .member = "held_bytes"},
    {"varve_retirement_suspended", "gauge",
     "Whether a pin that cannot be resolved keeps every file.", .write = write_member,
     .member = "retirement_suspended"},
    {"varve_maintenance_paused", "gauge", "Whether maintenance is paused.", .write = write_member,
     .member = "maintenance_paused"},
    {"varve_running_jobs", "gauge", "Jobs under way.", .write = write_maintenance,
     .member = "running"},
    {"varve_due_jobs", "gauge", "Jobs that are waiting to begin.", .write = write_maintenance,
     .member = "due"},
    {"varve_failing_jobs", "gauge", "Jobs that failed and will be retried.",
     .write = write_maintenance, .member = "failing"},
    {"varve_quarantined_segments", "gauge", "Damaged segments that maintenance leaves alone.",
     .write = write_maintenance, .member = "quarantined"},
    {"varve_commit_duration_seconds", "histogram",
     "Time from a client's call to commit until its reply.", .write = write_histogram,
     .event = "commit"},
    {"varve_sync_duration_seconds", "histogram", "Time to write and sync one journal record.",
     .write = write_histogram, .event = "sync"},
    {"varve_search_duration_seconds", "histogram", "Time to answer one search on the socket.",
     .write = write_histogram, .event = "search"},
    {"varve_committed_operations_total", "counter", "Operations in committed transactions.",
     .write = write_event, .member = "amount", .event = "commit"},
    {"varve_rejected_operations_total", "counter", "Operations that were rejected.",
     .write = write_activity, .member = "rejected_operations"},
    {"varve_failed_commits_total", "counter", "Commits that ended in an error.",
     .write = write_activity, .member = "failed_commits"},
    {"varve_synced_bytes_total", "counter", "Bytes written to journals.", .write = write_event,
     .member = "amount", .event = "sync"},
    {"varve_retired_files_total", "counter", "Files that were retired.", .write = write_event,
     .member = "amount", .event = "retire"},
    {"varve_steps_total", "counter", "Steps of the write path that ended.", .write = write_steps,
     .member = "count"},
    {"varve_step_seconds_total", "counter", "Time spent in steps of the write path.",
     .write = write_steps, .member = "sum_us"},
    {"varve_jobs_total", "counter", "Maintenance jobs that ended.", .write = write_jobs,
     .member = "count"},
    {"varve_job_seconds_total", "counter", "Time spent in maintenance jobs.", .write = write_jobs,
     .member = "sum_us"},
    {"varve_job_input_bytes_total", "counter", "Bytes that maintenance jobs took in.",
     .write = write_jobs, .member = "amount"},
    {"varve_failed_jobs_total", "counter", "Maintenance jobs that failed.", .write = write_activity,
     .member = "failed_jobs"},
};

static void write_heading(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_samples(const struct metric *metric, const struct index_report *indexes,
                          size_t count, bool as_json, struct buffer *out)
{
    for (size_t i = 0; i < count; i++) {
        struct series series = {metric, indexes[i].name, indexes[i].status, as_json, out};
        if (series.status || metric->write == write_readable)
            metric->write(&series);
    }
}

void prometheus_write(const struct index_report *indexes, size_t count, bool daemon_is_up,
                      struct buffer *out)
{
    write_heading(out, DAEMON_UP, "gauge", "Whether the daemon answered.");
    buffer_printf(out, DAEMON_UP " %d\n", daemon_is_up);
    for (const struct metric *metric = metrics; metric < metrics + COUNT_OF(metrics); metric++) {
        size_t start = out->size;
        write_heading(out, metric->name, metric->type, metric->help);
        size_t first_sample = out->size;
        write_samples(metric, indexes, count, false, out);
        if (out->size == first_sample)
            out->size = start;
    }
}

void prometheus_write_json(const struct index_report *indexes, size_t count, bool daemon_is_up,
                           struct buffer *out)
{
    buffer_printf(out, "{\"name\":\"" DAEMON_UP "\",\"labels\":{},\"value\":%d}\n", daemon_is_up);
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        write_samples(&metrics[i], indexes, count, true, out);
}
