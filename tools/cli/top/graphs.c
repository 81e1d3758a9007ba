#include "tools/cli/top/graphs.h"

#include <math.h>

#define LABEL_COLUMNS 13
#define VALUE_COLUMNS 10
#define PEAK_COLUMNS 15
#define GAP_COLUMNS 2
#define LEAST_TREND_COLUMNS 12
#define LEAST_GRAPH_COLUMNS (LABEL_COLUMNS + VALUE_COLUMNS + 1 + LEAST_TREND_COLUMNS)
#define ROWS 4

static const char *const labels[MEASURES] = {
    [MEASURE_COMMITS] = "commits/s",
    [MEASURE_OPERATIONS] = "operations/s",
    [MEASURE_GENERATIONS] = "generations/s",
    [MEASURE_COMMIT_P99] = "commit p99",
    [MEASURE_SYNC_P99] = "sync p99",
    [MEASURE_ROWS] = "live rows",
    [MEASURE_SEGMENTS] = "segments",
    [MEASURE_OVERLAYS] = "overlays",
    [MEASURE_DISK] = "on disk",
};

struct spelling spell_measure(enum measure measure, double value)
{
    if (isnan(value))
        return (struct spelling){"-"};
    if (measure == MEASURE_COMMIT_P99 || measure == MEASURE_SYNC_P99)
        return spell_duration((uint64_t)value);
    if (measure == MEASURE_DISK)
        return spell_size((uint64_t)value);
    return measure >= MEASURE_ROWS ? spell_number((uint64_t)value) : spell_rate(value);
}

/* The latest points that fit; `pick` is fmin or fmax, which pass over NaN. */
static double extreme_of(const double *trend, size_t columns, double (*pick)(double, double))
{
    double extreme = NAN;
    for (size_t i = TREND_POINTS - LESSER(columns, TREND_POINTS); i < TREND_POINTS; i++)
        extreme = pick(extreme, trend[i]);
    return extreme;
}

void write_trend(struct buffer *out, const struct track *track, enum measure measure,
                 size_t columns)
{
    const double *trend = track->trends[measure];
    size_t count = LESSER(columns, TREND_POINTS);
    /* A level moves little beside its size, so its graph spans only the range that it covered. */
    double low = measure >= MEASURE_ROWS ? extreme_of(trend, columns, fmin) : 0;
    write_sparkline(out, trend + TREND_POINTS - count, count, low, extreme_of(trend, columns, fmax),
                    columns);
}

static void write_graph(struct buffer *out, const struct track *track, enum measure measure,
                        size_t columns)
{
    write_style(out, STYLE_NAME);
    write_left(out, bytes_of(labels[measure]), LABEL_COLUMNS);
    write_style(out, STYLE_STRONG);
    write_right(out, spell_measure(measure, track_latest(track, measure)).text, VALUE_COLUMNS);
    write_style(out, STYLE_PLAIN);
    buffer_text(out, " ");
    size_t room = columns - LESSER(columns, LABEL_COLUMNS + VALUE_COLUMNS + 1);
    bool shows_peak = room >= LEAST_TREND_COLUMNS + PEAK_COLUMNS;
    room -= shows_peak ? PEAK_COLUMNS : 0;
    write_trend(out, track, measure, room);
    if (!shows_peak)
        return;
    double peak = extreme_of(track->trends[measure], room, fmax);
    write_style(out, STYLE_FAINT);
    buffer_text(out, " max");
    write_right(out, spell_measure(measure, peak).text, PEAK_COLUMNS - strlen(" max"));
    write_style(out, STYLE_PLAIN);
}

void write_graphs(struct buffer *out, const struct track *track, bool is_timed, size_t columns)
{
    /* With no daemon to count commits, the generation still shows that something writes. */
    const enum measure shown[2 * ROWS] = {
        is_timed ? MEASURE_COMMITS : MEASURE_GENERATIONS,
        MEASURE_OPERATIONS,
        MEASURE_COMMIT_P99,
        MEASURE_SYNC_P99,
        MEASURE_ROWS,
        MEASURE_SEGMENTS,
        MEASURE_OVERLAYS,
        MEASURE_DISK,
    };
    bool are_paired = columns >= 2 * LEAST_GRAPH_COLUMNS + GAP_COLUMNS;
    size_t each = are_paired ? (columns - GAP_COLUMNS) / 2 : columns;
    for (size_t row = 0; row < (are_paired ? ROWS : 2 * ROWS); row++) {
        write_graph(out, track, shown[row], each);
        if (are_paired) {
            buffer_printf(out, "%*s", GAP_COLUMNS, "");
            write_graph(out, track, shown[ROWS + row], each);
        }
        buffer_text(out, "\n");
    }
}
