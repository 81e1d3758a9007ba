/* Checks a whole index from a pinned snapshot: its segments, its keys and its journals. */
#include "io/base/options.h"
#include "io/format/journal/record.h"
#include "libreader/handle/state.h"

struct audit {
    varve_verify_options options;
    const varve_snapshot *snapshot;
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
                         varve_error *err)
{
    if (status != VARVE_CORRUPT)
        return status == VARVE_OK ? VARVE_OK : error_copy(err, cause);
    if (audit->first.status == VARVE_OK)
        audit->first = *cause;
    if (audit->options.problem)
        audit->options.problem(audit->options.context, cause->message);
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
static varve_status check_keys(const varve_snapshot *snapshot, const struct segment_state *state,
                               varve_error *err)
{
    for (uint32_t row = 0; row < state->entry.rows; row++) {
        if (!segment_state_is_live(state, row))
            continue;
        struct key_entry entry;
        struct live_key found;
        TRY(keys_get(state->segment->keys, row, &entry, err));
        uint64_t hash = key_hash(&snapshot->state->directory.id, entry.key);
        TRY(view_find_key(snapshot->view, entry.key, hash, &found, err));
        if (found.state != state)
            return fail(err, VARVE_CORRUPT,
                        "%s: damaged: the key %s is live in another segment too",
                        state->segment->artifact.mapping->path, QUOTED(entry.key));
    }
    return VARVE_OK;
}

static varve_status check_segments(struct audit *audit, varve_error *err)
{
    const struct view *view = audit->snapshot->view;
    uint64_t total = 0;
    uint64_t done = 0;
    for (uint32_t i = 0; i < view->segment_count; i++)
        total += view->segments[i]->segment->artifact.ref.size;
    for (uint32_t i = 0; i < view->segment_count; i++) {
        const struct artifact *data = &view->segments[i]->segment->artifact;
        varve_error cause;
        varve_status status = check_segment(view->segments[i], &cause);
        if (status == VARVE_OK && i > 0 && audit->first.status == VARVE_OK)
            status = check_keys(audit->snapshot, view->segments[i], &cause);
        if (status != VARVE_OK)
            files_add(&audit->damaged, data->mapping->file);
        TRY(note(audit, status, &cause, err));
        done += data->ref.size;
        if (audit->options.progress)
            audit->options.progress(audit->options.context, done, total);
    }
    return VARVE_OK;
}

/* How far the good records of one journal must reach. */
struct journal_need {
    uint64_t number;
    const struct mapping *mapping;
    uint64_t end;
};

static void add_need(const struct artifact *artifact, void *context)
{
    struct journal_need *need = context;
    if (artifact->ref.file != need->number)
        return;
    need->mapping = artifact->mapping;
    need->end = GREATER(need->end, artifact->ref.offset + artifact->ref.size);
}

static bool is_sealed_head(const varve_snapshot *snapshot)
{
    struct ring ring = reader_state_ring(snapshot->state);
    return ring_is_trusted(&ring) && atomic_load(&ring.file->sealed) == snapshot->view->generation;
}

static varve_status check_journal(const varve_snapshot *snapshot, uint64_t number, varve_error *err)
{
    const struct view *view = snapshot->view;
    bool was_sealed = number == view->manifest.ref.file && is_sealed_head(snapshot);
    struct journal_need need = {.number = number};
    view_each_artifact(view, add_need, &need);
    struct journal_scan scan;
    TRY(journal_scan(need.mapping, &scan, err));
    /* Otherwise the tail may be a write that is under way, or one that a crash tore. */
    bool must_be_clean = was_sealed && is_sealed_head(snapshot);
    bool is_clean = scan.last.kind == RECORD_SEAL && scan.clean_tail;
    if (scan.end >= need.end && (is_clean || !must_be_clean))
        return VARVE_OK;
    return fail(err, VARVE_CORRUPT, "%s: damaged: what follows offset %" PRIu64 " fails its checks",
                need.mapping->path, scan.end);
}

static varve_status check_journals(struct audit *audit, varve_error *err)
{
    SCOPED(buffer) files = {0};
    view_add_files(audit->snapshot->view, &files);
    TRY(buffer_check(&files, err));
    for (size_t i = 0; i < BUFFER_COUNT(&files, struct file_id); i++) {
        struct file_id file = BUFFER_ITEMS(&files, struct file_id)[i];
        varve_error cause;
        if (file.kind == FILE_JOURNAL && !files_contain(&audit->damaged, file.number))
            TRY(note(audit, check_journal(audit->snapshot, file.number, &cause), &cause, err));
    }
    return VARVE_OK;
}

varve_status varve_verify(const char *path, const varve_verify_options *options, varve_error *err)
{
    SCOPED(audit) audit = {0};
    TRY(options_copy(&audit.options, sizeof audit.options, options, err));
    SCOPED(directory) directory = DIRECTORY_CLOSED;
    TRY(directory_open(&directory, AT_FDCWD, path, path, err));
    AUTO(reader_state) *state = NULL;
    AUTO(varve_snapshot) *snapshot = NULL;
    varve_error cause;
    varve_status status = reader_state_open(&directory, "verify", &state, &cause);
    if (status == VARVE_OK)
        status = reader_state_snapshot(state, &snapshot, &cause);
    TRY(note(&audit, status, &cause, err));
    audit.snapshot = snapshot;
    if (snapshot) {
        TRY(check_segments(&audit, err));
        TRY(check_journals(&audit, err));
    }
    return error_copy(err, &audit.first);
}
