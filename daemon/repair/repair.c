#include "daemon/repair/repair.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "daemon/commit/lifecycle.h"
#include "daemon/commit/recovery.h"
#include "daemon/repair/survey.h"
#include "io/json/write.h"
#include "libreader/view/vectors.h"

struct repair {
    struct writer *writer;
    struct survey survey;
    struct buffer *out;
};

#define DAMAGED(repair) BUFFER_ITEMS(&(repair)->survey.damaged, struct damaged_segment)
#define DAMAGED_COUNT(repair) BUFFER_COUNT(&(repair)->survey.damaged, struct damaged_segment)

struct aside_name {
    char text[sizeof(struct file_name) + sizeof SET_ASIDE_SUFFIX];
};

static void repair_clear(struct repair *repair)
{
    if (repair->writer)
        writer_free(repair->writer);
    survey_clear(&repair->survey);
}

static bool is_damaged(const struct repair *repair, uint64_t segment)
{
    for (size_t i = 0; i < DAMAGED_COUNT(repair); i++)
        if (DAMAGED(repair)[i].entry.id == segment)
            return true;
    return false;
}

static void add_own_file(const struct artifact *artifact, void *files)
{
    if (artifact->mapping->file.kind == FILE_ARTIFACT)
        files_add(files, artifact->mapping->file);
}

/* A damaged list of layers does not say which files were its segment's, so all go aside but those
 * that are known to stay. */
static varve_status set_files_aside(struct repair *repair, varve_error *err)
{
    const struct writer *writer = repair->writer;
    SCOPED(buffer) kept = {0};
    for (uint32_t i = 0; i < writer->head->segment_count; i++)
        if (!is_damaged(repair, writer->head->segments[i]->entry.id))
            segment_state_each_artifact(writer->head->segments[i], add_own_file, &kept);
    const struct models *models = writer->head->models;
    for (uint32_t i = 0; models && i < models->count; i++)
        if (models->items[i].artifact.mapping)
            add_own_file(&models->items[i].artifact, &kept);
    TRY(buffer_check(&kept, err));
    int fd = writer->volume.directory.fd;
    for (size_t i = 0; i < BUFFER_COUNT(&writer->journal.files, struct file_id); i++) {
        struct file_id file = BUFFER_ITEMS(&writer->journal.files, struct file_id)[i];
        if (files_contain(&kept, file.number))
            continue;
        struct aside_name aside;
        snprintf(aside.text, sizeof aside.text, "%s" SET_ASIDE_SUFFIX, FILE_NAME(file));
        if (linkat(fd, FILE_NAME(file), fd, aside.text, 0) < 0 && errno != EEXIST)
            return volume_check(&writer->volume, -errno, "set aside", FILE_NAME(file), err);
        json_write_comma(repair->out);
        json_write_string(repair->out, bytes_of(aside.text));
    }
    return VARVE_OK;
}

static varve_status list_keys(const struct segment_state *state, struct buffer *keys,
                              varve_error *err)
{
    const struct segment *segment = state->segment;
    TRY(artifact_verify_part(&segment->artifact, segment->keys->bytes, err));
    for (uint32_t row = 0; row < segment->rows; row++) {
        if (!segment_state_is_live(state, row))
            continue;
        struct key_entry entry;
        TRY(keys_get(segment->keys, row, &entry, err));
        json_write_string(keys, entry.key);
        buffer_u8(keys, '\n');
    }
    return buffer_check(keys, err);
}

static varve_status write_keys(const struct writer *writer, const char *name,
                               const struct buffer *keys, varve_error *err)
{
    AUTO_CLOSE int fd = -1;
    TRY(volume_create(&writer->volume, name, ACCESS_READERS_READ, &fd, err));
    int result =
        file_perform(writer->journal.queue, file_write_request(fd, buffer_contents(keys), 0));
    TRY(volume_check(&writer->volume, result, "write", name, err));
    return volume_check(&writer->volume, file_sync(writer->journal.queue, fd), "sync", name, err);
}

static varve_status save_keys(const struct writer *writer, const struct damaged_segment *damaged,
                              const char *name, varve_error *err)
{
    const struct segment_state *state =
        damaged->state ? damaged->state : view_segment(writer->head, damaged->entry.id);
    SCOPED(buffer) keys = {0};
    if (!state)
        return VARVE_CORRUPT;
    TRY(list_keys(state, &keys, err));
    TRY(volume_unlink(&writer->volume, name, err));
    varve_status status = write_keys(writer, name, &keys, err);
    /* Part of the list would pass for all of it. */
    if (status != VARVE_OK)
        volume_unlink(&writer->volume, name, NULL);
    return status;
}

static varve_status write_loss(const struct repair *repair, const struct damaged_segment *damaged,
                               varve_error *err)
{
    struct buffer *out = repair->out;
    struct aside_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 ".keys" SET_ASIDE_SUFFIX,
             damaged->entry.id);
    varve_error cause = {.status = VARVE_OK};
    bool has_keys = save_keys(repair->writer, damaged, name.text, &cause) == VARVE_OK;
    if (cause.status != VARVE_CORRUPT)
        TRY(error_copy(err, &cause));
    json_write_comma(out);
    buffer_printf(out, "{\"segment\":\"%" PRIu64 "\"", damaged->entry.id);
    json_write_number_member(out, "documents", damaged->entry.rows - damaged->entry.deleted_rows);
    json_write_text_member(out, "error", damaged->fault.message);
    if (has_keys)
        json_write_text_member(out, "keys_file", name.text);
    buffer_u8(out, '}');
    return VARVE_OK;
}

/* No document is lost with them: searches are exact until the fields have been trained again. */
static varve_status drop_models(const struct repair *repair, const struct view *head,
                                struct edit *edit, varve_error *err)
{
    buffer_reset(&edit->models);
    EACH_FIELD (field, head->schema) {
        if (!codes_representation.applies(head->schema, field))
            continue;
        for (uint32_t i = 0; i < head->segment_count; i++)
            if (!is_damaged(repair, head->segments[i]->entry.id))
                TRY(edit_set_codes(edit, head->segments[i]->entry.id, field->number, NULL, err));
    }
    return VARVE_OK;
}

/* Whatever is live leaves the old journals, since any of them may be damaged. */
static varve_status publish_survivors(struct repair *repair, varve_error *err)
{
    struct writer *writer = repair->writer;
    LOCKED(&writer->publish_lock);
    AUTO(view) *head = writer_head(writer);
    SCOPED(edit) edit;
    edit_start(&edit, &writer->volume, head);
    edit.is_essential = true;
    for (size_t i = 0; i < DAMAGED_COUNT(repair); i++)
        edit_remove_segment(&edit, DAMAGED(repair)[i].entry.id);
    if (repair->survey.model_fault.status != VARVE_OK)
        TRY(drop_models(repair, head, &edit, err));
    edit_move_out_of(&edit, EVERY_JOURNAL, 0);
    TRY(writer_publish(writer, &edit, err));
    /* The loss must be told now, since no later repair can. Without a seal, recovery merely has a
     * record to copy. */
    writer_seal(writer, NULL);
    return VARVE_OK;
}

static varve_status mend(struct repair *repair, varve_error *err)
{
    TRY(writer_take_head(repair->writer, &repair->survey.last, err));
    buffer_text(repair->out, ",\"lost\":[");
    for (size_t i = 0; i < DAMAGED_COUNT(repair); i++)
        TRY(write_loss(repair, &DAMAGED(repair)[i], err));
    buffer_text(repair->out, "],\"set_aside\":[");
    TRY(set_files_aside(repair, err));
    buffer_u8(repair->out, ']');
    TRY(buffer_check(repair->out, err));
    /* The second names are durable before retirement can take the first. */
    TRY(volume_sync(&repair->writer->volume, err));
    return publish_survivors(repair, err);
}

static void log_repair(const struct repair *repair)
{
    uint64_t lost = 0;
    for (size_t i = 0; i < DAMAGED_COUNT(repair); i++)
        lost += DAMAGED(repair)[i].entry.rows - DAMAGED(repair)[i].entry.deleted_rows;
    varve_error line;
    error_set(&line, VARVE_OK, "%s: repaired; segments set aside: %zu; documents lost: %" PRIu64,
              repair->writer->volume.directory.path, DAMAGED_COUNT(repair), lost);
    if (repair->writer->settings.log)
        repair->writer->settings.log(line.message);
}

varve_status index_repair(const struct volume *root, const char *name,
                          const struct writer_settings *settings,
                          const struct pass_progress *progress, struct buffer *out,
                          varve_error *err)
{
    SCOPED(repair) repair = {.out = out};
    TRY(index_refuse_link(root, name, err));
    TRY(writer_lock(root->directory.fd, name, index_path_of(root, name).text, settings,
                    &repair.writer, err));
    TRY(survey_index(&repair.survey, repair.writer, progress, err));
    const struct buffer *faults = &repair.survey.faults;
    buffer_text(out, "{\"problems\":[");
    for (size_t i = 0; i < BUFFER_COUNT(faults, varve_error); i++) {
        json_write_comma(out);
        json_write_string(out, bytes_of(BUFFER_ITEMS(faults, varve_error)[i].message));
    }
    buffer_u8(out, ']');
    if (faults->size > 0) {
        TRY(mend(&repair, err));
        log_repair(&repair);
    } else {
        buffer_text(out, ",\"lost\":[],\"set_aside\":[]");
    }
    json_write_number_member(out, "generation", repair.writer->head->generation);
    buffer_u8(out, '}');
    return VARVE_OK;
}
