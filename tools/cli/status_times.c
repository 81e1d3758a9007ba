#include "tools/cli/status_times.h"

#include <stdio.h>

#include "io/base/clock.h"
#include "tools/cli/drawing.h"

#define TITLE_COLUMNS 13
#define CELL_COLUMNS 10
#define SHARE_COLUMNS 6
#define BAR_COLUMNS 10
#define STATUS_COLUMNS 80

enum cell {
    CELL_COUNT,
    CELL_MEAN,
    CELL_P99,
    CELL_P50,
    CELL_TOTAL,
    CELLS
};

/* The enum's order is that of importance, which decides what a narrow table keeps. */
static const enum cell left_to_right[CELLS] = {CELL_COUNT, CELL_MEAN, CELL_P50, CELL_P99,
                                               CELL_TOTAL};

static const char *const explanations[EVENT_KINDS] = {
    [EVENT_WAIT] = "waiting for other writers' transactions",
    [EVENT_STAGE] = "staging: parsing and checking documents",
    [EVENT_BUILD] = "building: indexing documents, and writing large segments to the disk",
    [EVENT_STALL] = "stalls, until maintenance catches up",
    [EVENT_SYNC] = "syncing the disk; larger commits need fewer syncs",
};

struct table {
    const struct timings *timings;
    uint64_t span_us;
    size_t cells;
    bool has_bars;
};

static bool is_step(enum event event)
{
    return event >= EVENT_WAIT && event <= EVENT_SYNC;
}

static uint64_t steps_us(const struct timings *timings)
{
    uint64_t sum_us = 0;
    for (enum event event = EVENT_WAIT; is_step(event); event++)
        sum_us += timings->of[event].sum_us;
    return sum_us;
}

/* The first bucket has no lower bound, so an estimate within it could be off by any factor. */
static struct spelling spell_percentile(const struct timings *timings, enum event event,
                                        unsigned percent)
{
    uint64_t estimate_us = timings_percentile_us(timings, event, percent);
    if (estimate_us >= timings->bounds_us[0])
        return spell_duration(estimate_us);
    struct spelling spelling;
    snprintf(spelling.text, sizeof spelling.text, "<%s",
             spell_duration(timings->bounds_us[0]).text);
    return spelling;
}

static struct spelling spell_cell(const struct table *table, enum event event, enum cell cell)
{
    const struct timing *timing = &table->timings->of[event];
    if (cell == CELL_COUNT && table->span_us > 0)
        return spell_rate((double)timing->count * US_PER_SECOND / (double)table->span_us);
    if (cell == CELL_COUNT)
        return spell_number(timing->count);
    if (timing->count == 0)
        return (struct spelling){"-"};
    if (cell == CELL_MEAN)
        return spell_duration(timing->sum_us / timing->count);
    if (cell == CELL_TOTAL)
        return spell_duration(timing->sum_us);
    return spell_percentile(table->timings, event, cell == CELL_P50 ? 50 : 99);
}

static void write_heading(struct buffer *out, const struct table *table, const char *title)
{
    const char *const names[CELLS] = {
        [CELL_COUNT] = table->span_us > 0 ? "a second" : "count",
        [CELL_MEAN] = "mean",
        [CELL_P50] = "p50",
        [CELL_P99] = "p99",
        [CELL_TOTAL] = "total",
    };
    write_style(out, STYLE_NAME);
    write_left(out, bytes_of(title), TITLE_COLUMNS);
    for (size_t i = 0; i < CELLS; i++)
        if (left_to_right[i] < table->cells)
            write_right(out, names[left_to_right[i]], CELL_COLUMNS);
    write_right(out, "share", SHARE_COLUMNS);
    write_style(out, STYLE_PLAIN);
    buffer_text(out, "\n");
}

static void write_share(struct buffer *out, const struct table *table, enum event event)
{
    uint64_t step_us = table->timings->of[event].sum_us;
    write_right(out, spell_share(step_us, steps_us(table->timings)).text, SHARE_COLUMNS);
    if (!table->has_bars)
        return;
    buffer_text(out, " ");
    write_bar(out, step_us, steps_us(table->timings), BAR_COLUMNS);
}

static void write_row(struct buffer *out, const struct table *table, enum event event)
{
    int indent = is_step(event) ? 2 : 0;
    buffer_printf(out, "%*s%-*s", indent, "", TITLE_COLUMNS - indent, event_names[event]);
    for (size_t i = 0; i < CELLS; i++)
        if (left_to_right[i] < table->cells)
            write_right(out, spell_cell(table, event, left_to_right[i]).text, CELL_COLUMNS);
    if (is_step(event))
        write_share(out, table, event);
    buffer_text(out, "\n");
}

void write_times_table(struct buffer *out, const char *title, const struct timings *timings,
                       uint64_t span_us, size_t columns)
{
    size_t room = columns - LESSER(columns, TITLE_COLUMNS + SHARE_COLUMNS);
    struct table table = {
        .timings = timings,
        .span_us = span_us,
        .cells = GREATER(room / CELL_COLUMNS, 1),
        .has_bars = room > CELLS * CELL_COLUMNS + BAR_COLUMNS,
    };
    write_heading(out, &table, title);
    for (enum event event = 0; event <= EVENT_EVACUATION; event++)
        if (event <= EVENT_SYNC || timings->of[event].count > 0)
            write_row(out, &table, event);
}

static void write_verdict(struct buffer *out, const struct timings *timings)
{
    enum event slowest = EVENT_WAIT;
    for (enum event event = EVENT_WAIT; is_step(event); event++)
        if (timings->of[event].sum_us > timings->of[slowest].sum_us)
            slowest = event;
    if (timings->of[EVENT_COMMIT].count > 0)
        buffer_printf(out, "Writes spend most on %s.\n", explanations[slowest]);
}

static void write_failures(struct buffer *out, const struct json *activity)
{
    uint64_t commits = json_member_u64(activity, "failed_commits");
    uint64_t operations = json_member_u64(activity, "rejected_operations");
    uint64_t jobs = json_member_u64(activity, "failed_jobs");
    if (commits + operations + jobs > 0)
        buffer_printf(out, "%s, %s, %s.\n", spell_count(commits, "failed commit").text,
                      spell_count(operations, "rejected operation").text,
                      spell_count(jobs, "failed job").text);
}

void write_times(struct buffer *out, const struct json *status)
{
    struct timings timings;
    timings_read(&timings, status);
    uint64_t events = 0;
    for (enum event event = 0; event <= EVENT_EVACUATION; event++)
        events += timings.of[event].count;
    if (events == 0)
        return;
    buffer_text(out, "\n");
    write_times_table(out, "since start", &timings, 0, STATUS_COLUMNS);
    write_verdict(out, &timings);
    write_failures(out, json_member(status, "activity"));
}
