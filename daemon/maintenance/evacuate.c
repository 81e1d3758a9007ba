#include "daemon/maintenance/evacuate.h"

#define MOST_JOURNALS_WEIGHED 64
/* While old journals are this few, they are left until little is live in them: folds and merges
 * would soon have replaced what was moved. */
#define FEW_JOURNALS 2
#define MOVE_BELOW_ONE_IN 4
#define OF_FEW_MOVE_BELOW_ONE_IN 16
/* On a full disk, an old journal is the only room that deletes can get for a new one. */
#define ON_FULL_DISK_MOVE_BELOW_ONE_IN 2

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

/* The number of a journal to empty; 0 if there is none. */
static uint64_t choose_journal(const struct writer *writer, const struct view *view)
{
    struct journal_use use;
    use.newest = view->manifest.ref.file;
    use.count = 0;
    view_each_artifact(view, weigh_artifact, &use);
    uint64_t one_in = use.count > FEW_JOURNALS ? MOVE_BELOW_ONE_IN : OF_FEW_MOVE_BELOW_ONE_IN;
    if (writer->journal.is_short_of_space)
        one_in = ON_FULL_DISK_MOVE_BELOW_ONE_IN;
    for (uint32_t i = 0; i < use.count; i++)
        if (use.live_bytes[i] < use.journals[i]->bytes.size / one_in)
            return use.journals[i]->file.number;
    return 0;
}

bool evacuation_is_due(const struct writer *writer)
{
    return choose_journal(writer, writer->head) != 0;
}

/* Artifacts move with their own checksums, so any damage moves too, and is still found. */
varve_status run_evacuation(struct writer *writer, varve_error *err)
{
    LOCKED(&writer->publish_lock);
    AUTO(view) *head = writer_head(writer);
    uint64_t journal = choose_journal(writer, head);
    if (journal == 0)
        return VARVE_OK;
    SCOPED(edit) edit;
    edit_start(&edit, &writer->volume, head);
    edit.is_essential = true;
    edit_move_out_of(&edit, journal, 0);
    return writer_publish(writer, &edit, err);
}
