#include "libreader/inspect/status.h"

#include "io/base/printable.h"
#include "io/format/order/order.h"
#include "io/json/write.h"
#include "libreader/inspect/disk_use.h"
#include "libreader/view/columns.h"
#include "libreader/view/vectors.h"

varve_status pin_add_files(const struct directory *directory, const struct live_pin *pin,
                           const struct view *head, struct buffer *files, varve_error *err)
{
    AUTO(view) *view = NULL;
    TRY(view_open(directory, pin->generation, &pin->manifest, head, &view, err));
    view_add_files(view, files);
    return buffer_check(files, err);
}

static void add_size(const struct artifact *artifact, void *total)
{
    *(uint64_t *)total += artifact->ref.size;
}

static void write_order(const struct segment *segment, const struct field *field,
                        struct buffer *out)
{
    const struct section *order = segment_section(segment, field, REPRESENTATION_ORDER);
    const struct section *index = segment_section(segment, field, ordered_representation(field));
    struct order_state state = order ? order_of(order)->footer.state : (struct order_state){0};
    json_write_name(out, field->name);
    buffer_u8(out, '{');
    json_write_bool_member(out, "reordered", order != NULL);
    json_write_bool_member(out, "converged", state.is_converged);
    json_write_number_member(out, "unconverged_passes", state.unconverged_passes);
    json_write_number_member(out, "bytes", index ? index->bytes.size : 0);
    json_write_number_member(out, "order_bytes", order ? order->bytes.size : 0);
    buffer_u8(out, '}');
}

static void write_segment(const struct segment_state *state, struct buffer *out)
{
    uint64_t bytes = 0;
    segment_state_each_artifact(state, add_size, &bytes);
    json_write_comma(out);
    buffer_printf(out, "{\"id\":\"%" PRIu64 "\"", state->entry.id);
    json_write_number_member(out, "physical_rows", state->entry.rows);
    json_write_number_member(out, "deleted_rows", state->entry.deleted_rows);
    json_write_number_member(out, "bytes", bytes);
    json_write_number_member(out, "mask_overlays", segment_state_mask_overlays(state));
    const struct column_stack *soft = segment_state_stack(state, SOFT_DELETE_FIELD);
    json_write_number_member(out, "soft_delete_overlays", soft ? soft->overlay_count : 0);
    buffer_text(out, ",\"overlays\":{");
    for (uint32_t i = 0; i < state->column_count; i++)
        if (&state->columns[i] != soft && state->columns[i].overlay_count > 0)
            json_write_number_member(out, field_name(state->columns[i].field),
                                     state->columns[i].overlay_count);
    buffer_text(out, "},\"order\":{");
    EACH_FIELD (field, state->segment->schema)
        if (field->reorder)
            write_order(state->segment, field, out);
    buffer_text(out, "}}");
}

static void write_counts(const struct view *view, struct buffer *out)
{
    uint64_t deleted_rows = view->physical_rows - view->live_rows;
    json_write_number_member(out, "generation", view->generation);
    json_write_number_member(out, "live_rows", view->live_rows);
    json_write_number_member(out, "physical_rows", view->physical_rows);
    json_write_number_member(out, "deleted_rows", deleted_rows);
    json_write_name(out, bytes_of("deleted_ratio"));
    json_write_double(out, (double)deleted_rows / (double)GREATER(view->physical_rows, 1));
    json_write_number_member(out, "schema_fields", view->schema->field_count);
    buffer_text(out, ",\"segments\":[");
    for (uint32_t i = 0; i < view->segment_count; i++)
        write_segment(view->segments[i], out);
    buffer_u8(out, ']');
}

static varve_status write_soft_deletes(const struct view *view, struct buffer *out,
                                       varve_error *err)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < view->segment_count; i++) {
        uint32_t count = 0;
        TRY(segment_state_count_soft_deleted(view->segments[i], &count, err));
        total += count;
    }
    json_write_number_member(out, "soft_deleted_rows", total);
    return VARVE_OK;
}

static void write_model(const struct model *model, struct buffer *out)
{
    if (!model || !model->artifact.mapping) {
        buffer_text(out, ",\"model\":null");
        return;
    }
    buffer_printf(out, ",\"model\":{\"fingerprint\":\"%016" PRIx64 "\"", model->fingerprint);
    json_write_number_member(out, "leaves", model->header.leaves);
    json_write_number_member(out, "probes", model->header.probes);
    json_write_number_member(out, "trained_on", model->header.trained_on);
    buffer_u8(out, '}');
}

static void write_vectors(const struct view *view, struct buffer *out)
{
    buffer_text(out, ",\"vectors\":[");
    EACH_FIELD (field, view->schema) {
        if (!field_is_vector(field))
            continue;
        struct vector_counts counts = view_count_vectors(view, field);
        json_write_comma(out);
        buffer_u8(out, '{');
        json_write_text_member(out, "field", field_name(field));
        json_write_text_member(out, "method", vector_method_name(&field->vector));
        json_write_number_member(out, "vectors", counts.all);
        json_write_number_member(out, "encoded",
                                 field->type == FIELD_SPARSE ? counts.all : counts.encoded);
        write_model(models_find(view->models, field->number), out);
        buffer_u8(out, '}');
    }
    buffer_u8(out, ']');
}

static void write_checkpoints(const struct view *view, struct buffer *out)
{
    buffer_text(out, ",\"checkpoints\":{");
    struct cursor in = cursor_over(view->checkpoints);
    for (struct checkpoint checkpoint; checkpoints_next(&in, &checkpoint);) {
        json_write_name(out, checkpoint.name);
        buffer_printf(out, "%" PRIu64, checkpoint.value);
    }
    buffer_u8(out, '}');
}

static void write_daemon(const struct daemon_status *daemon, struct buffer *out)
{
    if (!daemon) {
        buffer_text(out, ",\"io_backend\":null");
        return;
    }
    json_write_text_member(out, "io_backend", daemon->io_backend);
    buffer_bytes(out, daemon->members);
}

/* The space in `files` that the head does not need. */
static uint64_t held_bytes(const struct directory *directory, const struct buffer *files,
                           const struct buffer *head_files)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < BUFFER_COUNT(files, struct file_id); i++) {
        struct file_id file = BUFFER_ITEMS(files, struct file_id)[i];
        if (!files_contain(head_files, file.number))
            bytes += directory_file_bytes(directory, FILE_NAME(file));
    }
    return bytes;
}

static void write_pin(const struct live_pin *pin, uint64_t held, struct buffer *out)
{
    char name[4 * PIN_NAME_BYTES];
    printable_copy(name, sizeof name, bytes_of(pin->name));
    json_write_comma(out);
    buffer_u8(out, '{');
    json_write_number_member(out, "pid", pin->pid);
    json_write_text_member(out, "name", name);
    json_write_number_member(out, "generation", pin->generation);
    json_write_number_member(out, "refs", pin->refs);
    json_write_number_member(out, "age_seconds", pin->age_seconds);
    json_write_number_member(out, "held_bytes", held);
    buffer_u8(out, '}');
}

/* A reader that has moved on since the scan leaves a pin that names retired files. */
static bool is_still_held(const struct directory *directory, const struct live_pin *pin)
{
    SCOPED(buffer) pins = {0};
    if (pins_scan(directory, &pins, NULL) != VARVE_OK)
        return true;
    for (size_t i = 0; i < BUFFER_COUNT(&pins, struct live_pin); i++) {
        const struct live_pin *now = &BUFFER_ITEMS(&pins, struct live_pin)[i];
        if (now->generation == pin->generation &&
            artifact_ref_equal(&now->manifest, &pin->manifest))
            return true;
    }
    return false;
}

/* Adds their files to `pinned`. False if those of some pin cannot be known. */
static bool write_pins(const struct directory *directory, const struct view *view,
                       const struct buffer *pins, struct buffer *pinned, struct buffer *out)
{
    SCOPED(buffer) head_files = {0};
    view_add_files(view, &head_files);
    bool suspended = false;
    buffer_text(out, ",\"pins\":[");
    for (size_t i = 0; i < BUFFER_COUNT(pins, struct live_pin); i++) {
        const struct live_pin *pin = &BUFFER_ITEMS(pins, struct live_pin)[i];
        SCOPED(buffer) files = {0};
        bool is_older = pin->generation < view->generation;
        if (is_older && pin_add_files(directory, pin, view, &files, NULL) != VARVE_OK && !suspended)
            suspended = is_still_held(directory, pin);
        write_pin(pin, held_bytes(directory, &files, &head_files), out);
        for (size_t at = 0; at < BUFFER_COUNT(&files, struct file_id); at++)
            files_add(pinned, BUFFER_ITEMS(&files, struct file_id)[at]);
    }
    buffer_u8(out, ']');
    json_write_bool_member(out, "retirement_suspended", suspended);
    out->failed |= head_files.failed || pinned->failed;
    return !suspended;
}

varve_status status_write_json(const struct directory *directory, const struct view *view,
                               const struct buffer *pins, const struct daemon_status *daemon,
                               struct buffer *out, varve_error *err)
{
    buffer_u8(out, '{');
    write_counts(view, out);
    TRY(write_soft_deletes(view, out, err));
    write_vectors(view, out);
    write_checkpoints(view, out);
    SCOPED(buffer) pinned = {0};
    bool are_known = write_pins(directory, view, pins, &pinned, out);
    TRY(disk_use_write_json(directory, view, are_known ? &pinned : NULL, out, err));
    json_write_bool_member(out, "maintenance_paused", directory_has(directory, PAUSED_FILE));
    write_daemon(daemon, out);
    buffer_u8(out, '}');
    return buffer_check(out, err);
}
