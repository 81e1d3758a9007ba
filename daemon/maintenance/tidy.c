#include "daemon/maintenance/tidy.h"

#include "compaction/fold.h"

#define MOST_FOLDS_AT_ONCE 32

struct folds {
    uint32_t count;
    uint64_t segments[MOST_FOLDS_AT_ONCE];
    struct fold folds[MOST_FOLDS_AT_ONCE];
};

static void folds_clear(struct folds *folds)
{
    for (uint32_t i = 0; i < folds->count; i++)
        fold_clear(&folds->folds[i]);
}

bool folds_are_due(const struct view *view)
{
    struct fold fold;
    for (uint32_t i = 0; i < view->segment_count; i++)
        if (fold_plan(view->segments[i], &fold))
            return true;
    return false;
}

static varve_status prepare_folds(struct writer *writer, struct folds *folds, varve_error *err)
{
    AUTO(view) *head = writer_head(writer);
    for (uint32_t i = 0; i < head->segment_count && folds->count < MOST_FOLDS_AT_ONCE; i++) {
        struct fold *fold = &folds->folds[folds->count];
        if (!fold_plan(head->segments[i], fold))
            continue;
        folds->segments[folds->count++] = head->segments[i]->entry.id;
        TRY(fold_run(fold, head->segments[i], &writer->volume, err));
    }
    return VARVE_OK;
}

varve_status run_folds(struct writer *writer, varve_error *err)
{
    SCOPED(folds) folds = {0};
    TRY(prepare_folds(writer, &folds, err));
    LOCKED(&writer->publish_lock);
    AUTO(view) *head = writer_head(writer);
    SCOPED(edit) edit;
    edit_start(&edit, &writer->volume, head);
    edit.is_essential = true;
    bool changes = false;
    for (uint32_t i = 0; i < folds.count; i++) {
        /* Commits only add masks on top, so those that were read are where they were. */
        struct fold *fold = &folds.folds[i];
        if (!view_segment(head, folds.segments[i]))
            continue;
        edit_replace_masks(&edit, folds.segments[i], fold->first, fold->count, &fold->layer,
                           &fold->draft);
        changes = true;
    }
    return changes ? writer_publish(writer, &edit, err) : VARVE_OK;
}

#define MOST_JOURNALS_WEIGHED 64

struct journal_use {
    uint64_t newest;
    uint32_t count;
    const struct mapping *journals[MOST_JOURNALS_WEIGHED];
    uint64_t live_bytes[MOST_JOURNALS_WEIGHED];
};

static void weigh_artifact(const struct artifact *artifact, void *context)
{
    struct journal_use *use = context;
    if (artifact->mapping->file.kind != FILE_JOURNAL || artifact->ref.file == use->newest)
        return;
    uint32_t at = 0;
    while (at < use->count && use->journals[at]->file.number != artifact->ref.file)
        at++;
    if (at == MOST_JOURNALS_WEIGHED)
        return;
    if (at == use->count) {
        use->journals[use->count++] = artifact->mapping;
        use->live_bytes[at] = 0;
    }
    use->live_bytes[at] += artifact->ref.size;
}

/* The number of an old journal that is less than a quarter live; 0 if there is none. */
static uint64_t choose_journal(const struct view *view)
{
    struct journal_use use;
    use.newest = view->manifest.ref.file;
    use.count = 0;
    view_each_artifact(view, weigh_artifact, &use);
    for (uint32_t i = 0; i < use.count; i++)
        if (use.live_bytes[i] < use.journals[i]->bytes.size / 4)
            return use.journals[i]->file.number;
    return 0;
}

bool evacuation_is_due(const struct view *view)
{
    return choose_journal(view) != 0;
}

/* Artifacts move with their own checksums, so any damage moves too, and is still found. */
varve_status run_evacuation(struct writer *writer, varve_error *err)
{
    LOCKED(&writer->publish_lock);
    AUTO(view) *head = writer_head(writer);
    uint64_t journal = choose_journal(head);
    if (journal == 0)
        return VARVE_OK;
    SCOPED(edit) edit;
    edit_start(&edit, &writer->volume, head);
    edit.is_essential = true;
    edit_move_out_of(&edit, journal, 0);
    return writer_publish(writer, &edit, err);
}
