/* top --json: each index's levels, and what happened since the line before. */
#include "io/base/clock.h"
#include "io/json/write.h"
#include "io/report/totals.h"
#include "tools/cli/print.h"
#include "tools/cli/top/frame.h"

static void write_events(struct buffer *out, const struct timings *timings)
{
    buffer_text(out, ",\"events\":{");
    for (enum event event = 0; event < EVENT_KINDS; event++) {
        const struct timing *timing = &timings->of[event];
        if (timing->count == 0)
            continue;
        json_write_name(out, bytes_of(event_names[event]));
        buffer_text(out, "{");
        json_write_number_member(out, "count", timing->count);
        json_write_number_member(out, "sum_us", timing->sum_us);
        json_write_number_member(out, "amount", timing->amount);
        json_write_number_member(out, "p50_us", timings_percentile_us(timings, event, 50));
        json_write_number_member(out, "p99_us", timings_percentile_us(timings, event, 99));
        buffer_text(out, "}");
    }
    buffer_text(out, "}");
}

static void write_levels(struct buffer *out, const struct json *status)
{
    static const char *const copied[] = {"generation",  "live_rows", "deleted_rows",
                                         "disk_bytes",  "disk",      "maintenance_paused",
                                         "maintenance", "pins"};
    json_write_number_member(out, "segments", count_within(status, "segments"));
    json_write_number_member(out, "overlays", status_overlays(status));
    for (size_t i = 0; i < COUNT_OF(copied); i++) {
        const struct json *member = json_member(status, copied[i]);
        if (!member)
            continue;
        json_write_name(out, member->name);
        json_write_tree(out, member);
    }
}

static void write_index(struct buffer *out, const struct sighting *sighting,
                        const struct interval *interval)
{
    json_write_comma(out);
    buffer_text(out, "{");
    write_path_member(out, "name", sighting->name);
    if (sighting->status.root)
        write_levels(out, sighting->status.root);
    else
        write_error_members(out, &sighting->error);
    if (interval->is_timed)
        write_events(out, &interval->timings);
    buffer_text(out, "}");
}

void write_frame_json(struct buffer *out, const struct history *history)
{
    const struct survey *survey = &history->survey;
    buffer_text(out, "{");
    json_write_number_member(out, "time_us", wall_clock_us());
    json_write_number_member(out, "interval_us", track_last_interval(history->total)->span_us);
    json_write_bool_member(out, "daemon_up", survey->daemon_is_up);
    if (survey->error.status != VARVE_OK)
        write_error_members(out, &survey->error);
    buffer_text(out, ",\"indexes\":[");
    EACH_SIGHTING (sighting, survey)
        write_index(out, sighting, track_last_interval(history_track(history, sighting)));
    buffer_text(out, "]}\n");
}
