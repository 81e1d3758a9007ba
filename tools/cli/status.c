/* status: the daemon's account of an index if one answers, else what a reader can see. */
#include <inttypes.h>

#include "io/base/printable.h"
#include "tools/cli/handles.h"
#include "tools/cli/human.h"
#include "tools/cli/print.h"
#include "tools/cli/status_jobs.h"
#include "tools/cli/verbs.h"

#define NAME_COLUMNS 18
/* A field's name is indented, and runs on under its segment's rows and deleted rows. */
#define FIELD_COLUMNS 40

static varve_status ask_daemon(const struct command *command, struct parsed *status,
                               varve_error *err)
{
    varve_client_options options = {.size = sizeof options, .no_private_daemon = true};
    AUTO(varve_client) *client = NULL;
    const char *json = NULL;
    TRY(varve_client_open(command->path, &options, &client, err));
    TRY(varve_client_status(client, &json, err));
    return parsed_read(status, bytes_of(json), err);
}

static varve_status ask_reader(const struct command *command, struct parsed *status,
                               varve_error *err)
{
    AUTO(varve_snapshot) *snapshot = NULL;
    AUTO_STRING char *json = NULL;
    TRY(open_snapshot(command, &snapshot, err));
    TRY(varve_snapshot_status(snapshot, &json, err));
    return parsed_read(status, bytes_of(json), err);
}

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
    struct bytes backend = json_member_text(status, "io_backend");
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
    write_label(out, "daemon");
    buffer_text(out, backend.size > 0 ? "running, with the back end " : "none answers");
    printable_append(out, backend);
    buffer_text(out, "\n");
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

static void write_name(struct buffer *out, struct bytes name)
{
    size_t used = write_trimmed(out, name, NAME_COLUMNS);
    buffer_printf(out, "%*s", (int)(NAME_COLUMNS - used), "");
}

static void write_heading(struct buffer *out, const char *name, const char *const columns[4])
{
    buffer_text(out, "\n");
    write_style(out, STYLE_NAME);
    write_name(out, bytes_of(name));
    buffer_printf(out, " %11s %11s %11s %11s", columns[0], columns[1], columns[2], columns[3]);
    write_style(out, STYLE_PLAIN);
    buffer_text(out, "\n");
}

static uint64_t overlays_of(const struct json *field)
{
    uint64_t count = 0;
    return json_to_u64(field, UINT32_MAX, &count) ? count : 0;
}

static uint64_t count_overlays(const struct json *segment)
{
    uint64_t total = json_member_u64(segment, "mask_overlays") +
                     json_member_u64(segment, "soft_delete_overlays");
    for (const struct json *field = first_within(segment, "overlays"); field; field = field->next)
        total += overlays_of(field);
    return total;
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
        write_overlay_count(out, field->name, overlays_of(field));
    uint64_t soft = json_member_u64(segment, "soft_delete_overlays");
    if (soft > 0)
        write_overlay_count(out, bytes_of("(soft deletes)"), soft);
}

static void write_segments(struct buffer *out, const struct json *segment)
{
    if (segment)
        write_heading(out, "segment", (const char *[]){"rows", "deleted", "overlays", "size"});
    for (; segment; segment = segment->next) {
        write_name(out, json_member_text(segment, "id"));
        buffer_printf(out, " %11s %11s %11" PRIu64 " %11s\n",
                      number_of(segment, "physical_rows").text,
                      number_of(segment, "deleted_rows").text, count_overlays(segment),
                      size_of(segment, "bytes").text);
        write_overlays(out, segment);
    }
}

static void write_pins(struct buffer *out, const struct json *pin)
{
    if (pin)
        write_heading(out, "pinned by", (const char *[]){"pid", "generation", "age", "holds"});
    for (; pin; pin = pin->next) {
        write_name(out, json_member_text(pin, "name"));
        buffer_printf(out, " %11" PRIu64 " %11" PRIu64 " %11s %11s\n", json_member_u64(pin, "pid"),
                      json_member_u64(pin, "generation"),
                      spell_age(json_member_u64(pin, "age_seconds")).text,
                      size_of(pin, "held_bytes").text);
    }
}

static void write_status(struct buffer *out, const struct json *status)
{
    write_totals(out, status);
    write_checkpoints(out, first_within(status, "checkpoints"));
    write_segments(out, first_within(status, "segments"));
    write_pins(out, first_within(status, "pins"));
    write_jobs(out, json_member(status, "maintenance"));
    if (json_member_is_true(status, "retirement_suspended")) {
        buffer_text(out, "\n");
        write_styled(out, STYLE_WARNING,
                     bytes_of("No file is being retired: a reader's pin cannot be resolved."));
        buffer_text(out, "\n");
    }
}

varve_status run_status(struct command *command, varve_error *err)
{
    SCOPED(parsed) status = {0};
    varve_status asked = ask_daemon(command, &status, err);
    if (asked == VARVE_UNAVAILABLE || asked == VARVE_DENIED)
        asked = ask_reader(command, &status, err);
    TRY(asked);

    SCOPED(buffer) out = {0};
    if (command_has(command, OPTION_JSON)) {
        json_write_tree(&out, status.root);
        buffer_text(&out, "\n");
    } else {
        write_status(&out, status.root);
    }
    return print_buffer(&out, err);
}
