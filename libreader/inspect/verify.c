#include "libreader/inspect/verify.h"

#include <inttypes.h>

#include "io/format/journal/record.h"
#include "libreader/view/vectors.h"

struct audit {
    const struct verification *task;
    /* Of struct file_id: each damaged file is reported once. */
    struct buffer damaged;
    varve_error first;
};

static void audit_clear(struct audit *audit)
{
    buffer_clear(&audit->damaged);
}

/* Damage is noted, and the audit goes on. Any other failure ends it. */
static varve_status note(struct audit *audit, varve_status status, const varve_error *cause,
                         const struct segment_state *state, varve_error *err)
{
    if (status != VARVE_CORRUPT)
        return status == VARVE_OK ? VARVE_OK : error_copy(err, cause);
    if (audit->first.status == VARVE_OK)
        audit->first = *cause;
    if (audit->task->problem)
        audit->task->problem(audit->task->context, cause, state);
    return VARVE_OK;
}

static varve_status check_segment(struct segment_state *state, varve_error *err)
{
    const uint64_t *live = NULL;
    for (uint32_t i = 0; i < state->mask_count; i++)
        TRY(mask_layer_verify(&state->masks[i].artifact, &state->masks[i].mask, err));
    TRY(segment_state_live_rows(state, &live, err));
    for (uint32_t i = 0; i < state->column_count; i++)
        if (state->columns[i].folded)
            TRY(segment_verify(state->columns[i].folded, live, err));
    for (uint32_t i = 0; i < state->overlay_count; i++)
        TRY(column_overlay_verify(state->overlays[i], err));
    return segment_verify(state->segment, live, err);
}

/* A lookup finds a key's first live row, so any second one is a row that it does not find. */
static varve_status check_keys(const struct verification *task, const struct segment_state *state,
                               varve_error *err)
{
    for (uint32_t row = 0; row < state->entry.rows; row++) {
        if (!segment_state_is_live(state, row))
            continue;
        struct key_entry entry;
        struct live_key found;
        TRY(keys_get(state->segment->keys, row, &entry, err));
        uint64_t hash = key_hash(&task->directory->id, entry.key);
        TRY(view_find_key(task->view, entry.key, hash, &found, err));
        if (found.state != state)
            return fail(err, VARVE_CORRUPT,
                        "%s: damaged: the key %s is live in another segment too",
                        state->segment->artifact.mapping->path, QUOTED(entry.key));
    }
    return VARVE_OK;
}

static varve_status check_codes(struct audit *audit, const struct segment_state *state,
                                varve_error *err)
{
    varve_error cause;
    varve_status status = segment_state_verify_codes(state, &cause);
    if (status == VARVE_CORRUPT && audit->task->model_fault)
        *audit->task->model_fault = cause;
    return note(audit, status, &cause, NULL, err);
}

static varve_status check_segments(struct audit *audit, varve_error *err)
{
    const struct view *view = audit->task->view;
    uint64_t total = 0;
    uint64_t done = 0;
    for (uint32_t i = 0; i < view->segment_count; i++)
        total += view->segments[i]->segment->artifact.ref.size;
    for (uint32_t i = 0; i < view->segment_count; i++) {
        const struct artifact *data = &view->segments[i]->segment->artifact;
        varve_error cause;
        varve_status status = check_segment(view->segments[i], &cause);
        const struct segment_state *damaged = status != VARVE_OK ? view->segments[i] : NULL;
        if (status == VARVE_OK && i > 0 && audit->first.status == VARVE_OK)
            status = check_keys(audit->task, view->segments[i], &cause);
        if (status != VARVE_OK)
            files_add(&audit->damaged, data->mapping->file);
        TRY(note(audit, status, &cause, damaged, err));
        /* The segment's own bytes are sound, and codes can be made again, so a fault here does not
         * condemn it. */
        if (status == VARVE_OK)
            TRY(check_codes(audit, view->segments[i], err));
        done += data->ref.size;
        TRY(progress_report(&audit->task->progress, done, total, err));
    }
    return VARVE_OK;
}

static void add_need(const struct artifact *artifact, void *context)
{
    struct file_need *need = context;
    uint64_t end = artifact->ref.offset + artifact->ref.size;
    if (artifact->ref.file == need->number && end > need->end)
        *need = (struct file_need){need->number, artifact, end};
}

struct file_need view_need_of(const struct view *view, uint64_t number)
{
    struct file_need need = {.number = number};
    view_each_artifact(view, add_need, &need);
    return need;
}

static bool is_sealed_head(const struct verification *task)
{
    return ring_is_trusted(&task->ring) &&
           atomic_load(&task->ring.file->sealed) == task->view->generation;
}

static varve_status check_journal(const struct verification *task, uint64_t number,
                                  varve_error *err)
{
    bool was_sealed = number == task->view->manifest.ref.file && is_sealed_head(task);
    struct file_need need = view_need_of(task->view, number);
    struct journal_scan scan;
    TRY(journal_scan(need.artifact->mapping, &scan, err));
    TRY(journal_check_successor(task->directory, &scan, err));
    /* Otherwise the tail may be a write that is under way, or one that a crash tore. */
    bool must_be_clean = was_sealed && is_sealed_head(task);
    bool is_clean = scan.last.kind == RECORD_SEAL && scan.clean_tail;
    if (scan.end >= need.end && (is_clean || !must_be_clean))
        return VARVE_OK;
    return fail(err, VARVE_CORRUPT, "%s: damaged: what follows offset %" PRIu64 " fails its checks",
                need.artifact->mapping->path, scan.end);
}

static varve_status check_journals(struct audit *audit, varve_error *err)
{
    SCOPED(buffer) files = {0};
    view_add_files(audit->task->view, &files);
    TRY(buffer_check(&files, err));
    for (size_t i = 0; i < BUFFER_COUNT(&files, struct file_id); i++) {
        struct file_id file = BUFFER_ITEMS(&files, struct file_id)[i];
        varve_error cause;
        if (file.kind == FILE_JOURNAL && !files_contain(&audit->damaged, file.number))
            TRY(note(audit, check_journal(audit->task, file.number, &cause), &cause, NULL, err));
    }
    return VARVE_OK;
}

varve_status verify_view(const struct verification *verification, varve_error *err)
{
    SCOPED(audit) audit = {.task = verification};
    TRY(check_segments(&audit, err));
    TRY(check_journals(&audit, err));
    return error_copy(err, &audit.first);
}
