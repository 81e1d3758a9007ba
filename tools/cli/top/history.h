/* What `top` remembers: the latest survey, and how each index and their sum changed before it. */
#pragma once

#include "tools/cli/survey.h"
#include "tools/cli/timings.h"

/* Percentiles cover this many intervals. */
#define RECENT_INTERVALS 10
#define TREND_POINTS 256

enum measure {
    MEASURE_COMMITS,
    MEASURE_OPERATIONS,
    MEASURE_GENERATIONS,
    MEASURE_COMMIT_P99,
    MEASURE_SYNC_P99,
    /* Levels, rather than what happened in an interval. */
    MEASURE_ROWS,
    MEASURE_SEGMENTS,
    MEASURE_OVERLAYS,
    MEASURE_DISK,
    MEASURES,
};

/* What happened between two surveys. */
struct interval {
    uint64_t span_us;
    /* Whether a daemon reported `timings`. */
    bool is_timed;
    struct timings timings;
    uint64_t generations;
};

/* One index, or all of them together. */
struct track {
    char name[NAME_MAX + 1];
    /* As of the last survey that had them; the pid is 0 if none had. */
    struct timings counters;
    uint64_t daemon_pid;
    uint64_t generation;
    /* The newest is last in each. A measure that was not known is NaN. */
    struct interval recent[RECENT_INTERVALS];
    double trends[MEASURES][TREND_POINTS];
};

struct history {
    struct scope scope;
    struct survey survey;
    /* Of struct track *, one for each sighting of the survey. */
    struct buffer tracks;
    struct track *total;
};

/* Takes over the survey, and leaves it empty. */
varve_status history_add(struct history *history, struct survey *survey, varve_error *err);
void history_clear(struct history *history);

const struct track *history_track(const struct history *history, const struct sighting *sighting);

static inline const struct interval *track_last_interval(const struct track *track)
{
    return &track->recent[RECENT_INTERVALS - 1];
}

static inline double track_latest(const struct track *track, enum measure measure)
{
    return track->trends[measure][TREND_POINTS - 1];
}

/* The sum of the recent intervals that were timed. */
void track_sum_recent(const struct track *track, struct interval *sum);
