#include "daemon/commit/writer.h"

#include "io/base/pause.h"
#include "ipc/ring/publish.h"
#include "libreader/view/head.h"

void writer_stop(struct writer *writer)
{
    LOCKED(&writer->state_lock);
    atomic_store(&writer->stopping, true);
    pthread_cond_broadcast(&writer->state_changed);
}

struct view *writer_head(struct writer *writer)
{
    LOCKED(&writer->state_lock);
    return view_ref(writer->head);
}

void writer_expect_expiry(struct writer *writer, uint64_t at_us)
{
    LOCKED(&writer->state_lock);
    writer->upkeep.expire_at_us = LESSER(writer->upkeep.expire_at_us, at_us);
}

void writer_quarantine(struct writer *writer, uint64_t segment, const varve_error *damage)
{
    LOCKED(&writer->state_lock);
    if (view_segment(writer->head, segment))
        setbacks_add(&writer->upkeep.setbacks, segment, NEVER, damage);
}

/* `view` may be NULL. Returns the view that is no longer the head. */
static struct view *note_change(struct writer *writer, struct view *view, bool may_free_files)
{
    LOCKED(&writer->state_lock);
    struct view *old = view ? writer->head : NULL;
    if (view)
        writer->head = view;
    setbacks_prune(&writer->upkeep.setbacks, writer->head);
    writer->upkeep.changed_us = monotonic_us();
    if (may_free_files)
        writer->upkeep.retire_at_us = 0;
    pthread_cond_broadcast(&writer->state_changed);
    return old;
}

/* The record is durable. If it cannot be opened, the next one supersedes it, as after a failed
 * sync. */
static varve_status announce(struct writer *writer, bool may_free_files, varve_error *err)
{
    const struct record_header *last = &writer->journal.last;
    struct view *view = NULL;
    varve_error cause;
    if (view_open(&writer->volume.directory, last->generation, &last->manifest, writer->head, &view,
                  &cause) != VARVE_OK) {
        close_descriptor(&writer->journal.fd);
        return fail(err, VARVE_UNKNOWN_OUTCOME,
                    "%s; the commit either happened wholly or not at all", cause.message);
    }
    struct announcement announcement = announcement_of(view);
    ring_publish(&writer->ring, &announcement);
    view_unref(note_change(writer, view, may_free_files));
    return VARVE_OK;
}

varve_status writer_publish(struct writer *writer, const struct edit *edit, varve_error *err)
{
    uint64_t started_us = meters_start(writer->settings.meters);
    ring_flag_sealed(&writer->ring, false);
    varve_status status = journal_commit(&writer->journal, edit, err);
    if (status == VARVE_OK) {
        pause_at(PAUSE_RECORD_SYNCED);
        status = announce(writer, edit->frees_files || writer->journal.last.offset == 0, err);
        journal_hand_over(&writer->journal);
    }
    if (status == VARVE_OK)
        meters_record(writer->settings.meters, EVENT_PUBLISH, started_us, 0);
    /* Retirement begins a new journal, which settles the doubt. */
    if (status == VARVE_UNKNOWN_OUTCOME)
        note_change(writer, NULL, true);
    return status;
}

/* A generation that changes nothing, for the sake of its journal. */
static varve_status begin_journal(struct writer *writer, varve_error *err)
{
    AUTO(view) *head = writer_head(writer);
    SCOPED(edit) edit;
    edit_start(&edit, &writer->volume, head);
    edit.is_essential = true;
    edit.needs_new_journal = true;
    return writer_publish(writer, &edit, err);
}

varve_status writer_promise_room(struct writer *writer, uint64_t record_bytes, varve_error *err)
{
    struct journal *journal = &writer->journal;
    /* A seal may come before the record, as well as after it. */
    journal->promised_bytes = record_bytes > 0 ? record_bytes + RECORD_ALIGNMENT : 0;
    return record_bytes == 0 || journal_has_room(journal, 0) ? VARVE_OK
                                                             : begin_journal(writer, err);
}

varve_status writer_seal(struct writer *writer, varve_error *err)
{
    if (journal_has_ended(&writer->journal))
        TRY(begin_journal(writer, err));
    TRY(journal_seal(&writer->journal, err));
    ring_flag_sealed(&writer->ring, true);
    return VARVE_OK;
}

varve_status writer_settle(struct writer *writer, varve_error *err)
{
    LOCKED(&writer->publish_lock);
    return journal_has_ended(&writer->journal) ? writer_seal(writer, err) : VARVE_OK;
}
