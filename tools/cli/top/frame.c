#include "tools/cli/top/frame.h"

#include <inttypes.h>
#include <stdio.h>

#include "io/base/clock.h"
#include "tools/cli/status_disk.h"
#include "tools/cli/status_times.h"
#include "tools/cli/top/graphs.h"
#include "tools/cli/top/lists.h"

#define CLOCK_COLUMNS 9
#define LEAST_PATH_COLUMNS 12

enum {
    PANEL_HEADER,
    PANEL_GRAPHS,
    PANEL_TIMES,
    PANEL_JOBS,
    PANEL_READERS,
    PANEL_PARTS,
    PANELS
};

/* Any status that has this member; NULL if none has. */
static const struct json *status_with(const struct survey *survey, const char *name)
{
    EACH_SIGHTING (sighting, survey)
        if (json_member(sighting->status.root, name))
            return sighting->status.root;
    return NULL;
}

static struct spelling spell_daemon(const struct survey *survey)
{
    const struct json *daemon = json_member(status_with(survey, "daemon"), "daemon");
    if (!survey->daemon_is_up)
        return (struct spelling){"no daemon answers"};
    struct spelling spelling = {"varved answers"};
    if (daemon)
        snprintf(spelling.text, sizeof spelling.text, "varved %" PRIu64 ", up %s, %s",
                 json_member_u64(daemon, "pid"),
                 spell_age(json_member_u64(daemon, "uptime_seconds")).text,
                 spell_count(json_member_u64(daemon, "connections"), "connection").text);
    return spelling;
}

static void write_title(struct buffer *out, const struct history *history, size_t columns)
{
    struct spelling daemon = spell_daemon(&history->survey);
    size_t rest = strlen(daemon.text) + 2 + CLOCK_COLUMNS;
    const char *path = history->scope.path;
    size_t room = GREATER(columns - LESSER(columns, rest), LEAST_PATH_COLUMNS);
    write_style(out, STYLE_STRONG);
    write_left(out, bytes_of(strlen(path) > room ? strrchr(path, '/') + 1 : path), room);
    write_style(out, STYLE_PLAIN);
    buffer_text(out, "  ");
    write_styled(out, history->survey.daemon_is_up ? STYLE_PLAIN : STYLE_WARNING,
                 bytes_of(daemon.text));
    char clock[CLOCK_COLUMNS];
    time_t now = time(NULL);
    strftime(clock, sizeof clock, "%T", localtime_r(&now, &(struct tm){0}));
    buffer_printf(out, " %s\n", room + rest <= columns ? clock : "");
}

static void write_warning(struct buffer *out, const char *text)
{
    write_styled(out, STYLE_WARNING, bytes_of(text));
    buffer_text(out, "\n");
}

static void write_warnings(struct buffer *out, const struct survey *survey, uint64_t overdue_us)
{
    if (overdue_us > 0) {
        char text[128];
        snprintf(text, sizeof text, "No answer for %s; these figures are old.",
                 spell_age(overdue_us / US_PER_SECOND).text);
        write_warning(out, text);
    }
    if (survey->error.status != VARVE_OK)
        write_warning(out, survey->error.message);
    else if (survey->sightings.size == 0)
        write_warning(out, "There are no indexes here.");
    else if (status_with(survey, "daemon") && !status_with(survey, "activity"))
        write_warning(out, "The daemon times nothing: its `metrics` setting is off.");
    EACH_SIGHTING (sighting, survey)
        if (!sighting->status.root)
            write_warning(out, sighting->error.message);
}

/* The causes that take any space, running on to further lines as needed. */
static void write_disk(struct buffer *out, const struct survey *survey, size_t columns)
{
    size_t used = 0;
    for (enum disk_cause cause = 0; cause < DISK_CAUSES; cause++) {
        uint64_t bytes = 0;
        EACH_SIGHTING (sighting, survey)
            bytes += status_disk_bytes(sighting->status.root, cause);
        if (bytes == 0)
            continue;
        struct spelling size = spell_size(bytes);
        size_t width = strlen(disk_cause_label(cause)) + 1 + strlen(size.text);
        if (used > 0 && used + width > columns) {
            buffer_text(out, "\n");
            used = 0;
        }
        write_styled(out, STYLE_NAME, bytes_of(disk_cause_label(cause)));
        buffer_printf(out, " %s  ", size.text);
        used += width + 2;
    }
    buffer_text(out, used > 0 ? "\n" : "");
}

static void write_recent_times(struct buffer *out, const struct track *total, size_t columns)
{
    struct interval recent;
    track_sum_recent(total, &recent);
    char title[80] = "";
    uint64_t seconds = (recent.span_us + US_PER_SECOND / 2) / US_PER_SECOND;
    snprintf(title, sizeof title, "last %s",
             seconds > 0 || recent.span_us == 0 ? spell_age(seconds).text
                                                : spell_duration(recent.span_us).text);
    write_times_table(out, title, &recent.timings, GREATER(recent.span_us, 1), columns);
}

void write_frame(struct buffer *out, const struct history *history, struct area area,
                 uint64_t overdue_us)
{
    const struct survey *survey = &history->survey;
    bool is_timed = status_with(survey, "activity") != NULL;
    struct panel panels[PANELS] = {
        [PANEL_HEADER] = {.first_rows = 3},
        [PANEL_GRAPHS] = {.first_rows = 6},
        [PANEL_TIMES] = {.first_rows = 6},
        [PANEL_JOBS] = {.first_rows = 2, .is_list = true},
        [PANEL_READERS] = {.first_rows = 2, .is_list = true},
        [PANEL_PARTS] = {.first_rows = 2, .is_list = true},
    };
    write_title(&panels[PANEL_HEADER].lines, history, area.columns);
    write_warnings(&panels[PANEL_HEADER].lines, survey, overdue_us);
    if (status_with(survey, "generation"))
        write_graphs(&panels[PANEL_GRAPHS].lines, history->total, is_timed, area.columns);
    write_disk(&panels[PANEL_GRAPHS].lines, survey, area.columns);
    if (is_timed)
        write_recent_times(&panels[PANEL_TIMES].lines, history->total, area.columns);
    write_job_list(&panels[PANEL_JOBS].lines, history, area.columns);
    write_reader_list(&panels[PANEL_READERS].lines, history, area.columns);
    if (history->scope.is_root)
        write_index_list(&panels[PANEL_PARTS].lines, history, area.columns);
    else
        write_segment_list(&panels[PANEL_PARTS].lines, history, area.columns);
    lay_out(out, panels, PANELS, area);
    for (size_t i = 0; i < PANELS; i++)
        buffer_clear(&panels[i].lines);
}
