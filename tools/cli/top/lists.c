#include "tools/cli/top/lists.h"

#include <inttypes.h>
#include <stdio.h>

#include "tools/cli/status_disk.h"
#include "tools/cli/status_jobs.h"
#include "tools/cli/top/graphs.h"

#define CELL_COLUMNS 10
#define LEAST_NAME_COLUMNS 13
#define MOST_NAME_COLUMNS 33
#define PICTURE_COLUMNS 17
#define LEAST_BAR_COLUMNS 5

/* A name, as many of the cells as fit, and room for a graph or a bar if any is left. */
struct table {
    struct buffer *out;
    size_t name_columns;
    size_t cells;
    size_t picture_columns;
};

static struct table table_start(struct buffer *out, const char *title, const char *const *names,
                                size_t count, size_t columns)
{
    size_t room = columns - LESSER(columns, LEAST_NAME_COLUMNS);
    struct table table = {.out = out, .cells = LESSER(count, room / CELL_COLUMNS)};
    room -= table.cells * CELL_COLUMNS;
    /* Names grow by whole cells, so that the cells of all tables line up. */
    size_t spare = (room - LESSER(room, PICTURE_COLUMNS)) / CELL_COLUMNS * CELL_COLUMNS;
    table.name_columns = LESSER(LEAST_NAME_COLUMNS + spare, MOST_NAME_COLUMNS);
    table.picture_columns = room - (table.name_columns - LEAST_NAME_COLUMNS);
    write_style(out, STYLE_NAME);
    write_left(out, bytes_of(title), table.name_columns);
    for (size_t i = 0; i < table.cells; i++)
        write_right(out, names[i], CELL_COLUMNS);
    write_style(out, STYLE_PLAIN);
    buffer_text(out, "\n");
    return table;
}

/* Leaves the line open. Returns the columns that remain for a picture. */
static size_t table_row(const struct table *table, struct bytes name, const struct spelling *cells)
{
    write_left(table->out, name, table->name_columns);
    for (size_t i = 0; i < table->cells; i++)
        write_right(table->out, cells[i].text, CELL_COLUMNS);
    buffer_text(table->out, " ");
    return table->picture_columns - LESSER(table->picture_columns, 1);
}

static size_t bar_columns(size_t room)
{
    return room < LEAST_BAR_COLUMNS ? 0 : LESSER(room, PICTURE_COLUMNS - 1);
}

static struct spelling spell_id(const struct json *object, const char *name)
{
    struct spelling spelling = {"-"};
    if (json_member(object, name))
        snprintf(spelling.text, sizeof spelling.text, "%" PRIu64, json_member_u64(object, name));
    return spelling;
}

static struct spelling spell_latest(const struct track *track, enum measure measure)
{
    return spell_measure(measure, track_latest(track, measure));
}

static void write_index(const struct table *table, const struct track *track)
{
    const struct spelling cells[] = {
        spell_latest(track, MEASURE_COMMITS),  spell_latest(track, MEASURE_COMMIT_P99),
        spell_latest(track, MEASURE_ROWS),     spell_latest(track, MEASURE_DISK),
        spell_latest(track, MEASURE_SEGMENTS), spell_latest(track, MEASURE_OVERLAYS),
    };
    size_t room = table_row(table, bytes_of(track->name), cells);
    write_trend(table->out, track, MEASURE_COMMITS, room);
    buffer_text(table->out, "\n");
}

static uint64_t recent_commits(const struct track *track)
{
    uint64_t count = 0;
    for (size_t i = 0; i < RECENT_INTERVALS; i++)
        count += track->recent[i].timings.of[EVENT_COMMIT].count;
    return count;
}

/* Busy indexes come first, since the end of a list may be cut off. */
static int compare_tracks(const void *a, const void *b)
{
    const struct track *first = *(const struct track *const *)a;
    const struct track *second = *(const struct track *const *)b;
    int order = ORDER(recent_commits(second), recent_commits(first));
    return order != 0 ? order : strcmp(first->name, second->name);
}

void write_index_list(struct buffer *out, const struct history *history, size_t columns)
{
    static const char *const names[] = {"commits/s", "p99",      "live rows",
                                        "on disk",   "segments", "overlays"};
    SCOPED(buffer) tracks = {0};
    EACH_SIGHTING (sighting, &history->survey) {
        const struct track *track = history_track(history, sighting);
        if (sighting->status.root)
            BUFFER_PUSH(&tracks, track);
    }
    out->failed |= tracks.failed;
    if (tracks.size == 0)
        return;
    buffer_sort(&tracks, sizeof(const struct track *), compare_tracks);
    struct table table = table_start(out, "index", names, COUNT_OF(names), columns);
    for (size_t i = 0; i < BUFFER_COUNT(&tracks, const struct track *); i++)
        write_index(&table, BUFFER_ITEMS(&tracks, const struct track *)[i]);
}

static void write_segment(const struct table *table, const struct json *segment)
{
    uint64_t rows = json_member_u64(segment, "physical_rows");
    uint64_t dead = json_member_u64(segment, "deleted_rows");
    const struct spelling cells[] = {
        spell_number(rows),
        spell_size(json_member_u64(segment, "bytes")),
        spell_number(segment_overlays(segment)),
        spell_share(dead, rows),
    };
    size_t room = table_row(table, json_member_text(segment, "id"), cells);
    write_bar(table->out, dead, rows, bar_columns(room));
    buffer_text(table->out, "\n");
}

void write_segment_list(struct buffer *out, const struct history *history, size_t columns)
{
    static const char *const names[] = {"rows", "size", "overlays", "dead"};
    EACH_SIGHTING (sighting, &history->survey) {
        const struct json *segment = first_within(sighting->status.root, "segments");
        if (!segment)
            continue;
        struct table table = table_start(out, "segment", names, COUNT_OF(names), columns);
        for (; segment; segment = segment->next)
            write_segment(&table, segment);
    }
}

/* In a root, each row also says which index it is of. */
static void write_row_name(struct buffer *name, const struct history *history, struct bytes own,
                           const char *index)
{
    buffer_bytes(name, own);
    if (history->scope.is_root)
        buffer_printf(name, ": %s", index);
}

static void write_job(const struct table *table, const struct history *history, const char *index,
                      const struct json *job)
{
    SCOPED(buffer) name = {0};
    write_row_name(&name, history, json_member_text(job, "kind"), index);
    uint64_t done = json_member_u64(job, "done_bytes");
    uint64_t total = json_member_u64(job, "total_bytes");
    const struct spelling cells[] = {
        spell_id(job, "id"),
        total > 0 ? spell_share(done, total) : (struct spelling){"-"},
        total > 0 ? spell_size(total) : (struct spelling){"-"},
        spell_age(json_member_u64(job, "seconds")),
    };
    size_t room = table_row(table, buffer_contents(&name), cells);
    write_bar(table->out, done, total, total > 0 ? bar_columns(room) : 0);
    buffer_text(table->out, "\n");
}

void write_job_list(struct buffer *out, const struct history *history, size_t columns)
{
    static const char *const names[] = {"id", "done", "of", "running"};
    struct table table = {0};
    EACH_SIGHTING (sighting, &history->survey) {
        const struct json *maintenance = json_member(sighting->status.root, "maintenance");
        for (const struct json *job = first_within(maintenance, "running"); job; job = job->next) {
            if (!table.out)
                table = table_start(out, "job", names, COUNT_OF(names), columns);
            write_job(&table, history, sighting->name, job);
        }
    }
    EACH_SIGHTING (sighting, &history->survey)
        write_held_up_work(out, sighting->status.root,
                           history->scope.is_root ? sighting->name : NULL);
}

static void write_reader(const struct table *table, const struct history *history,
                         const struct held_pin *held)
{
    SCOPED(buffer) name = {0};
    write_row_name(&name, history, json_member_text(held->pin, "name"), held->index);
    const struct spelling cells[] = {
        spell_id(held->pin, "pid"),
        spell_size(json_member_u64(held->pin, "held_bytes")),
        spell_age(json_member_u64(held->pin, "age_seconds")),
        spell_id(held->pin, "generation"),
    };
    table_row(table, buffer_contents(&name), cells);
    buffer_text(table->out, "\n");
}

void write_reader_list(struct buffer *out, const struct history *history, size_t columns)
{
    static const char *const names[] = {"pid", "holds", "age", "at gen."};
    SCOPED(buffer) pins = {0};
    EACH_SIGHTING (sighting, &history->survey)
        pins_collect(&pins, sighting->name, sighting->status.root);
    out->failed |= pins.failed;
    if (pins.size == 0)
        return;
    pins_sort(&pins);
    struct table table = table_start(out, "reader", names, COUNT_OF(names), columns);
    for (size_t i = 0; i < BUFFER_COUNT(&pins, struct held_pin); i++)
        write_reader(&table, history, &BUFFER_ITEMS(&pins, struct held_pin)[i]);
}
