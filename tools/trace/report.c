#include "tools/trace/report.h"

#include <inttypes.h>

#include "io/base/clock.h"
#include "io/base/printable.h"
#include "io/json/write.h"
#include "tools/cli/drawing.h"
#include "tools/cli/print.h"

#define BAR_COLUMNS 40
#define CELL_COLUMNS 10
#define NS_PER_US 1000

static bool is_shown(const struct event_kind *kind, const struct audience *audience)
{
    return !audience->index[0] || strcmp(kind->index, audience->index) == 0;
}

static const char *name_of(const struct event_kind *kind)
{
    return kind->name[0] ? kind->name : probe_list[kind->probe].name;
}

static void write_kind_members(struct buffer *out, const struct event_kind *kind)
{
    write_path_member(out, "index", kind->index);
    write_path_member(out, "event", name_of(kind));
}

static void write_amount(struct buffer *out, const struct event_kind *kind, uint64_t amount)
{
    const char *unit = probe_list[kind->probe].unit;
    if (!unit || amount == 0)
        return;
    bool is_size = strcmp(unit, "byte") == 0;
    buffer_printf(out, ", %s", (is_size ? spell_size(amount) : spell_count(amount, unit)).text);
}

static void write_time_of_day(struct buffer *out, uint64_t time_us)
{
    char text[16];
    time_t seconds = (time_t)(time_us / US_PER_SECOND);
    strftime(text, sizeof text, "%T", localtime_r(&seconds, &(struct tm){0}));
    buffer_printf(out, "%s.%06" PRIu64, text, time_us % US_PER_SECOND);
}

void write_slow_event(struct buffer *out, const struct slow_event *event,
                      const struct audience *audience)
{
    if (!is_shown(&event->kind, audience))
        return;
    uint64_t time_us = wall_clock_us() - (monotonic_us() - event->ended_ns / NS_PER_US);
    if (audience->json) {
        buffer_text(out, "{\"type\":\"slow\"");
        json_write_number_member(out, "time_us", time_us);
        write_kind_members(out, &event->kind);
        json_write_number_member(out, "duration_us", event->duration_us);
        json_write_number_member(out, "amount", event->amount);
        buffer_text(out, "}\n");
        return;
    }
    write_time_of_day(out, time_us);
    buffer_text(out, "  ");
    write_left(out, bytes_of(name_of(&event->kind)), CELL_COLUMNS);
    write_right(out, spell_duration(event->duration_us).text, CELL_COLUMNS);
    buffer_text(out, "  ");
    printable_append(out, bytes_of(event->kind.index));
    write_amount(out, &event->kind, event->amount);
    buffer_text(out, "\n");
}

/* A histogram's part of one interval. */
struct summary {
    struct histogram histogram;
    uint64_t count;
    uint64_t fullest;
    /* The buckets from the first that has any events to the last. */
    size_t first;
    size_t end;
};

static struct summary summarise(const struct histogram *now, const struct buffer *earlier)
{
    const struct histogram *found = NULL;
    if (earlier->size > 0)
        found = bsearch(now, earlier->data, BUFFER_COUNT(earlier, struct histogram), sizeof *now,
                        compare_histograms);
    struct tally before = found ? found->tally : (struct tally){0};
    struct summary summary = {.histogram = *now, .first = TRACE_BUCKETS};
    struct tally *tally = &summary.histogram.tally;
    tally->sum_us -= before.sum_us;
    tally->amount -= before.amount;
    for (size_t i = 0; i < TRACE_BUCKETS; i++) {
        tally->buckets[i] -= before.buckets[i];
        if (tally->buckets[i] == 0)
            continue;
        summary.count += tally->buckets[i];
        summary.fullest = GREATER(summary.fullest, tally->buckets[i]);
        summary.first = LESSER(summary.first, i);
        summary.end = i + 1;
    }
    return summary;
}

static uint64_t bucket_limit_us(size_t bucket)
{
    return UINT64_C(1) << bucket;
}

static void write_summary_json(struct buffer *out, const struct summary *summary)
{
    const struct tally *tally = &summary->histogram.tally;
    json_write_comma(out);
    buffer_text(out, "{");
    write_kind_members(out, &summary->histogram.kind);
    json_write_number_member(out, "count", summary->count);
    json_write_number_member(out, "sum_us", tally->sum_us);
    json_write_number_member(out, "amount", tally->amount);
    buffer_text(out, ",\"buckets\":[");
    for (size_t i = summary->first; i < summary->end; i++) {
        json_write_comma(out);
        buffer_text(out, "{");
        json_write_number_member(out, "below_us", bucket_limit_us(i));
        json_write_number_member(out, "count", tally->buckets[i]);
        buffer_text(out, "}");
    }
    buffer_text(out, "]}");
}

static void write_summary(struct buffer *out, const struct summary *summary)
{
    const struct event_kind *kind = &summary->histogram.kind;
    const struct tally *tally = &summary->histogram.tally;
    buffer_text(out, "\n");
    write_styled(out, STYLE_STRONG, bytes_of(name_of(kind)));
    buffer_text(out, " in ");
    write_styled(out, STYLE_NAME, bytes_of(kind->index));
    buffer_printf(out, ": %s, mean %s", spell_count(summary->count, "event").text,
                  spell_duration(tally->sum_us / summary->count).text);
    write_amount(out, kind, tally->amount);
    buffer_text(out, "\n");
    for (size_t i = summary->first; i < summary->end; i++) {
        buffer_text(out, "  under");
        write_right(out, spell_duration(bucket_limit_us(i)).text, CELL_COLUMNS);
        write_right(out, spell_number(tally->buckets[i]).text, CELL_COLUMNS);
        /* Rounded up, so that a lone slow event is seen. */
        uint64_t marks = divide_up(tally->buckets[i] * BAR_COLUMNS, summary->fullest);
        for (uint64_t mark = 0; mark < marks; mark++)
            buffer_text(out, mark == 0 ? " ■" : "■");
        buffer_text(out, "\n");
    }
}

/* Returns how many events they hold. */
static uint64_t write_summaries(struct buffer *out, const struct counts *counts,
                                const struct counts *earlier, const struct audience *audience)
{
    uint64_t events = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&counts->histograms, struct histogram); i++) {
        const struct histogram *histogram = &BUFFER_ITEMS(&counts->histograms, struct histogram)[i];
        struct summary summary = summarise(histogram, &earlier->histograms);
        if (summary.count == 0 || !is_shown(&histogram->kind, audience))
            continue;
        events += summary.count;
        if (audience->json)
            write_summary_json(out, &summary);
        else
            write_summary(out, &summary);
    }
    return events;
}

void write_counts(struct buffer *out, const struct counts *counts, const struct counts *earlier,
                  uint64_t span_us, const struct audience *audience)
{
    uint64_t unlisted = counts->control.unlisted - earlier->control.unlisted;
    uint64_t uncounted = counts->control.uncounted - earlier->control.uncounted;
    if (audience->json) {
        buffer_text(out, "{\"type\":\"histograms\"");
        json_write_number_member(out, "time_us", wall_clock_us());
        json_write_number_member(out, "interval_us", span_us);
        json_write_number_member(out, "lost_slow_events", unlisted);
        json_write_number_member(out, "lost_counts", uncounted);
        buffer_text(out, ",\"histograms\":[");
        write_summaries(out, counts, earlier, audience);
        buffer_text(out, "]}\n");
        return;
    }
    uint64_t events = write_summaries(out, counts, earlier, audience);
    buffer_printf(out, "\n%s in %s%s\n", spell_count(events, "event").text,
                  spell_duration(span_us).text,
                  events > 0 ? "" : ": nothing was done, or the daemon's `metrics` is off");
    if (unlisted > 0)
        buffer_printf(out, "lost from the list, but counted above: %s; raise --slow\n",
                      spell_count(unlisted, "slow event").text);
    if (uncounted > 0)
        buffer_printf(out, "lost from the histograms, for too many indexes: %s\n",
                      spell_count(uncounted, "event").text);
}
