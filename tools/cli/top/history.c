#include "tools/cli/top/history.h"

#include <math.h>
#include <stdio.h>

#include "io/base/clock.h"
#include "io/report/totals.h"

#define TRACKS(buffer) BUFFER_ITEMS(buffer, struct track *)
#define TRACK_COUNT(buffer) BUFFER_COUNT(buffer, struct track *)

static struct track *track_new(const char *name)
{
    struct track *track = calloc(1, sizeof *track);
    if (!track)
        return NULL;
    snprintf(track->name, sizeof track->name, "%s", name);
    for (enum measure measure = 0; measure < MEASURES; measure++)
        for (size_t i = 0; i < TREND_POINTS; i++)
            track->trends[measure][i] = NAN;
    return track;
}

static void tracks_clear(struct buffer *tracks)
{
    for (size_t i = 0; i < TRACK_COUNT(tracks); i++)
        free(TRACKS(tracks)[i]);
    buffer_clear(tracks);
}

/* Takes the track of this name out of `tracks`; NULL if there is none. */
static struct track *take_track(struct buffer *tracks, const char *name)
{
    for (size_t i = 0; i < TRACK_COUNT(tracks); i++)
        if (TRACKS(tracks)[i] && strcmp(TRACKS(tracks)[i]->name, name) == 0)
            return TAKE(TRACKS(tracks)[i]);
    return NULL;
}

/* Counters begin at zero with a new daemon or a new index. Others that are seen for the first time
 * hold what happened before the interval too, so they only serve as the next one's start. */
static void time_interval(struct track *track, const struct json *status, struct interval *interval)
{
    struct timings counters;
    if (!timings_read(&counters, status))
        return;
    const struct json *daemon = json_member(status, "daemon");
    uint64_t pid = json_member_u64(daemon, "pid");
    bool daemon_is_new =
        json_member_u64(daemon, "uptime_seconds") * US_PER_SECOND <= interval->span_us;
    bool index_is_new = track_last_interval(track)->span_us == 0 && track->generation == 0;
    bool is_same_daemon = pid == track->daemon_pid;
    interval->is_timed = interval->span_us > 0 && (is_same_daemon || daemon_is_new || index_is_new);
    if (interval->is_timed)
        interval->timings = counters;
    if (is_same_daemon)
        timings_subtract(&interval->timings, &track->counters);
    track->counters = counters;
    track->daemon_pid = pid;
}

static void count_generations(struct track *track, const struct json *status,
                              struct interval *interval)
{
    uint64_t generation = json_member_u64(status, "generation");
    if (track->generation > 0 && generation > track->generation)
        interval->generations = generation - track->generation;
    track->generation = generation;
}

static double rate_of(uint64_t count, const struct interval *interval)
{
    return interval->span_us > 0 ? (double)count * US_PER_SECOND / (double)interval->span_us : NAN;
}

static double p99_of(const struct timings *timings, enum event event)
{
    return timings->of[event].count > 0 ? (double)timings_percentile_us(timings, event, 99) : NAN;
}

static void measure_interval(const struct interval *interval, double *point)
{
    const struct timing *commits = &interval->timings.of[EVENT_COMMIT];
    point[MEASURE_COMMITS] = interval->is_timed ? rate_of(commits->count, interval) : NAN;
    point[MEASURE_OPERATIONS] = interval->is_timed ? rate_of(commits->amount, interval) : NAN;
    point[MEASURE_GENERATIONS] = rate_of(interval->generations, interval);
    point[MEASURE_COMMIT_P99] = p99_of(&interval->timings, EVENT_COMMIT);
    point[MEASURE_SYNC_P99] = p99_of(&interval->timings, EVENT_SYNC);
}

static void add_levels(const struct json *status, double *point)
{
    point[MEASURE_ROWS] += (double)json_member_u64(status, "live_rows");
    point[MEASURE_SEGMENTS] += (double)count_within(status, "segments");
    point[MEASURE_OVERLAYS] += (double)status_overlays(status);
    point[MEASURE_DISK] += (double)json_member_u64(status, "disk_bytes");
}

/* `point` has the levels, and gets the other measures here. */
static void track_push(struct track *track, const struct interval *interval, double *point)
{
    measure_interval(interval, point);
    memmove(track->recent, track->recent + 1, sizeof track->recent - sizeof *interval);
    track->recent[RECENT_INTERVALS - 1] = *interval;
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        double *trend = track->trends[measure];
        memmove(trend, trend + 1, (TREND_POINTS - 1) * sizeof *trend);
        trend[TREND_POINTS - 1] = point[measure];
    }
}

static void interval_add(struct interval *sum, const struct interval *more)
{
    sum->is_timed |= more->is_timed;
    sum->generations += more->generations;
    timings_add(&sum->timings, &more->timings);
}

static void track_advance(struct track *track, const struct json *status, uint64_t span_us)
{
    struct interval interval = {.span_us = span_us};
    double point[MEASURES] = {0};
    time_interval(track, status, &interval);
    count_generations(track, status, &interval);
    add_levels(status, point);
    track_push(track, &interval, point);
}

/* Gives each sighting its track, and forgets the indexes that have gone. */
static varve_status match_tracks(struct history *history, varve_error *err)
{
    CLEANUP(tracks_clear) struct buffer earlier = history->tracks;
    history->tracks = (struct buffer){0};
    EACH_SIGHTING (sighting, &history->survey) {
        struct track *track = take_track(&earlier, sighting->name);
        if (!track)
            track = track_new(sighting->name);
        BUFFER_PUSH(&history->tracks, track);
        if (!track || history->tracks.failed)
            return fail_memory(err);
    }
    return VARVE_OK;
}

varve_status history_add(struct history *history, struct survey *survey, varve_error *err)
{
    struct interval sum = {0};
    if (history->total)
        sum.span_us = survey->taken_us - history->survey.taken_us;
    else
        history->total = track_new("");
    if (!history->total)
        return fail_memory(err);
    survey_clear(&history->survey);
    history->survey = *survey;
    *survey = (struct survey){0};
    TRY(match_tracks(history, err));

    double point[MEASURES] = {0};
    struct track **track = TRACKS(&history->tracks);
    EACH_SIGHTING (sighting, &history->survey) {
        track_advance(*track, sighting->status.root, sum.span_us);
        interval_add(&sum, track_last_interval(*track++));
        add_levels(sighting->status.root, point);
    }
    track_push(history->total, &sum, point);
    return VARVE_OK;
}

void history_clear(struct history *history)
{
    survey_clear(&history->survey);
    tracks_clear(&history->tracks);
    free(history->total);
}

const struct track *history_track(const struct history *history, const struct sighting *sighting)
{
    const struct sighting *first = BUFFER_ITEMS(&history->survey.sightings, struct sighting);
    return TRACKS(&history->tracks)[sighting - first];
}

void track_sum_recent(const struct track *track, struct interval *sum)
{
    *sum = (struct interval){0};
    for (size_t i = 0; i < RECENT_INTERVALS; i++) {
        if (!track->recent[i].is_timed)
            continue;
        interval_add(sum, &track->recent[i]);
        sum->span_us += track->recent[i].span_us;
    }
}
