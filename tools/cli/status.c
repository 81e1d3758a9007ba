/* status: the daemon's account of an index if one answers, else what a reader can see. */
#include <inttypes.h>

#include "io/base/printable.h"
#include "tools/cli/drawing.h"
#include "tools/cli/print.h"
#include "tools/cli/status_disk.h"
#include "tools/cli/status_jobs.h"
#include "tools/cli/status_order.h"
#include "tools/cli/status_times.h"
#include "tools/cli/status_vectors.h"
#include "tools/cli/survey.h"
#include "tools/cli/verbs.h"

#define NAME_COLUMNS 31
/* A field's name is indented, and runs on under its segment's rows and deleted rows. */
#define FIELD_COLUMNS (NAME_COLUMNS + 22)

static struct spelling number_of(const struct json *object, const char *name)
{
    return spell_number(json_member_u64(object, name));
}

static struct spelling size_of(const struct json *object, const char *name)
{
    return spell_size(json_member_u64(object, name));
}

static void write_label(struct buffer *out, const char *label)
{
    write_styled(out, STYLE_NAME, bytes_of(label));
    buffer_printf(out, "%*s", (int)(strlen("deleted rows  ") - strlen(label)), "");
}

static void write_totals(struct buffer *out, const struct json *status)
{
    uint64_t physical = json_member_u64(status, "physical_rows");
    uint64_t deleted = json_member_u64(status, "deleted_rows");
    uint64_t soft_deleted = json_member_u64(status, "soft_deleted_rows");
    write_label(out, "generation");
    buffer_printf(out, "%" PRIu64 "\n", json_member_u64(status, "generation"));
    write_label(out, "live rows");
    buffer_printf(out, "%s\n", number_of(status, "live_rows").text);
    if (soft_deleted > 0) {
        write_label(out, "soft-deleted");
        buffer_printf(out, "%s of the live rows\n", spell_number(soft_deleted).text);
    }
    write_label(out, "deleted rows");
    buffer_printf(out, "%s (%.1f%%)\n", spell_number(deleted).text,
                  physical > 0 ? 100.0 * (double)deleted / (double)physical : 0.0);
    write_label(out, "on disk");
    buffer_printf(out, "%s\n", size_of(status, "disk_bytes").text);
    write_disk_causes(out, status);
}

static void write_daemon(struct buffer *out, const struct json *status)
{
    const struct json *daemon = json_member(status, "daemon");
    write_label(out, "daemon");
    if (!json_member(status, "io_backend")) {
        buffer_text(out, "none answers\n");
        return;
    }
    buffer_text(out, "running, with the back end ");
    printable_append(out, json_member_text(status, "io_backend"));
    buffer_printf(out, "; pid %" PRIu64 ", up %s, %s\n", json_member_u64(daemon, "pid"),
                  spell_age(json_member_u64(daemon, "uptime_seconds")).text,
                  spell_count(json_member_u64(daemon, "connections"), "connection").text);
}

static void write_checkpoints(struct buffer *out, const struct json *checkpoint)
{
    for (; checkpoint; checkpoint = checkpoint->next) {
        write_label(out, "checkpoint");
        printable_append(out, checkpoint->name);
        buffer_text(out, "=");
        json_write_tree(out, checkpoint);
        buffer_text(out, "\n");
    }
}

static void write_heading(struct buffer *out, const char *name, const char *const columns[4])
{
    buffer_text(out, "\n");
    write_style(out, STYLE_NAME);
    write_left(out, bytes_of(name), NAME_COLUMNS);
    buffer_printf(out, " %11s %11s %11s %11s", columns[0], columns[1], columns[2], columns[3]);
    write_style(out, STYLE_PLAIN);
    buffer_text(out, "\n");
}

static void write_overlay_count(struct buffer *out, struct bytes name, uint64_t count)
{
    write_style(out, STYLE_FAINT);
    buffer_text(out, "  ");
    size_t used = write_trimmed(out, name, FIELD_COLUMNS);
    buffer_printf(out, "%*s %11" PRIu64, (int)(FIELD_COLUMNS - used), "", count);
    write_style(out, STYLE_PLAIN);
    buffer_text(out, "\n");
}

/* A line for each column that has overlays, with their number under the segment's total. */
static void write_overlays(struct buffer *out, const struct json *segment)
{
    for (const struct json *field = first_within(segment, "overlays"); field; field = field->next)
        write_overlay_count(out, field->name, whole_number(field));
    uint64_t soft = json_member_u64(segment, "soft_delete_overlays");
    if (soft > 0)
        write_overlay_count(out, bytes_of("(soft deletes)"), soft);
}

static void write_segments(struct buffer *out, const struct json *segment)
{
    if (segment)
        write_heading(out, "segment", (const char *[]){"rows", "deleted", "overlays", "size"});
    for (; segment; segment = segment->next) {
        write_left(out, json_member_text(segment, "id"), NAME_COLUMNS);
        buffer_printf(out, " %11s %11s %11" PRIu64 " %11s\n",
                      number_of(segment, "physical_rows").text,
                      number_of(segment, "deleted_rows").text, segment_overlays(segment),
                      size_of(segment, "bytes").text);
        write_overlays(out, segment);
        write_segment_orders(out, segment);
    }
}

/* Only the schema says when training is due, and a user of the socket may be unable to read it. */
static void write_vectors(struct buffer *out, const struct command *command,
                          const struct json *entry)
{
    AUTO(varve_snapshot) *snapshot = NULL;
    SCOPED(parsed) schema = {0};
    if (!entry)
        return;
    if (open_snapshot(command, &snapshot, NULL) == VARVE_OK)
        parsed_read_schema(&schema, snapshot, NULL);
    write_heading(out, "vector field", (const char *[]){"", "method", "vectors", "encoded"});
    for (; entry; entry = entry->next) {
        struct bytes method = json_member_text(entry, "method");
        write_left(out, json_member_text(entry, "field"), NAME_COLUMNS);
        buffer_printf(out, " %23.*s %11s %11s\n", (int)method.size, (const char *)method.data,
                      number_of(entry, "vectors").text,
                      bytes_are(method, "flat") ? "-" : number_of(entry, "encoded").text);
        write_model_line(out, entry, schema.root);
    }
}

static void write_pins(struct buffer *out, const struct json *status)
{
    SCOPED(buffer) pins = {0};
    pins_collect(&pins, NULL, status);
    pins_sort(&pins);
    out->failed |= pins.failed;
    if (pins.size > 0)
        write_heading(out, "pinned by", (const char *[]){"pid", "generation", "age", "holds"});
    for (size_t i = 0; i < BUFFER_COUNT(&pins, struct held_pin); i++) {
        const struct json *pin = BUFFER_ITEMS(&pins, struct held_pin)[i].pin;
        write_left(out, json_member_text(pin, "name"), NAME_COLUMNS);
        buffer_printf(out, " %11" PRIu64 " %11" PRIu64 " %11s %11s\n", json_member_u64(pin, "pid"),
                      json_member_u64(pin, "generation"),
                      spell_age(json_member_u64(pin, "age_seconds")).text,
                      size_of(pin, "held_bytes").text);
    }
}

static void write_maintenance(struct buffer *out, const struct json *status)
{
    SCOPED(buffer) lines = {0};
    write_running_jobs(&lines, status);
    write_held_up_work(&lines, status, NULL);
    buffer_text(out, lines.size > 0 ? "\n" : "");
    buffer_concat(out, &lines);
}

static void write_status(struct buffer *out, const struct command *command,
                         const struct json *status)
{
    write_totals(out, status);
    write_daemon(out, status);
    write_checkpoints(out, first_within(status, "checkpoints"));
    write_segments(out, first_within(status, "segments"));
    write_vectors(out, command, first_within(status, "vectors"));
    write_pins(out, status);
    write_times(out, status);
    write_maintenance(out, status);
}

varve_status run_status(struct command *command, varve_error *err)
{
    SCOPED(parsed) status = {0};
    TRY(fetch_status(command, &status, err));

    SCOPED(buffer) out = {0};
    if (command_has(command, OPTION_JSON)) {
        json_write_tree(&out, status.root);
        buffer_text(&out, "\n");
    } else {
        write_status(&out, command, status.root);
    }
    return print_buffer(&out, err);
}
