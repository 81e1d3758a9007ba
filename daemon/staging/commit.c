/* Turns what a transaction has staged into one edit of the head. All building comes first, outside
 * the publish lock. */
#include "daemon/maintenance/backpressure.h"
#include "daemon/maintenance/demand.h"
#include "daemon/maintenance/folds.h"
#include "daemon/staging/operations.h"
#include "daemon/staging/relocation.h"
#include "io/base/clock.h"

/* By the time of its commit, maintenance may have lengthened a record's lists, or moved its
 * rows. */
#define PROMISE_SLACK_BYTES (32 * KIB)

static bool has_live_rows(const struct spill *spill)
{
    return spill->rows > spill->edits.deleted.count;
}

static varve_status build_spills(struct transaction *transaction, varve_error *err)
{
    if (transaction->spills && !transaction->spills->is_closed)
        TRY(spill_close(transaction->spills, false, err));
    for (struct spill *spill = transaction->spills; spill; spill = spill->older) {
        TRY(spill_finish(spill, err));
        if (!has_live_rows(spill))
            continue;
        transaction->adds_segments = true;
        TRY(row_edits_build(&spill->edits, &transaction->writer->volume, spill->rows, err));
    }
    return VARVE_OK;
}

static bool has_changes(const struct transaction *transaction)
{
    for (uint32_t i = 0; i < transaction->base->segment_count; i++)
        if (transaction->edits[i].layers.size > 0)
            return true;
    return transaction->adds_segments || transaction->checkpoints.size > 0;
}

static bool takes_space(const struct transaction *transaction)
{
    return transaction->adds_segments || transaction->change_bytes > 0;
}

static uint64_t added_bytes(const struct transaction *transaction)
{
    uint64_t bytes = 0;
    for (const struct spill *spill = transaction->spills; spill; spill = spill->older)
        bytes += spill->draft.ref.size;
    return bytes;
}

static varve_status build(struct transaction *transaction, varve_error *err)
{
    if (transaction_is_doomed(transaction))
        return fail(err, VARVE_REJECTED,
                    "nothing was committed, because some operations were rejected");
    if (transaction->is_built)
        return VARVE_OK;
    transaction->is_built = true;
    struct meters *meters = transaction->writer->settings.meters;
    uint64_t started_us = meters_start(meters);
    if (transaction->prunes)
        TRY(stage_pruning(transaction, err));
    TRY(build_spills(transaction, err));
    for (uint32_t i = 0; i < transaction->base->segment_count; i++)
        TRY(row_edits_build(&transaction->edits[i], &transaction->writer->volume,
                            transaction->base->segments[i]->entry.rows, err));
    meters_record(meters, EVENT_BUILD, started_us, added_bytes(transaction));
    if (transaction->adds_segments)
        backpressure_throttle(transaction->writer, added_bytes(transaction));
    return has_changes(transaction)
               ? backpressure_make_room(transaction->writer, transaction->adds_segments, err)
               : VARVE_OK;
}

/* The edit of one moment's head. It is made and used under the publish lock. */
struct publication {
    struct writer *writer;
    struct view *head;
    struct edit edit;
    struct relocation relocation;
    /* Of uint64_t: the segments that it removes. */
    struct buffer claimed;
};

static void publication_clear(struct publication *publication)
{
    edit_clear(&publication->edit);
    relocation_clear(&publication->relocation);
    view_unref(publication->head);
    if (publication->claimed.size > 0) {
        LOCKED(&publication->writer->state_lock);
        for (size_t i = 0; i < BUFFER_COUNT(&publication->claimed, uint64_t); i++)
            ids_remove(&publication->writer->upkeep.claimed,
                       BUFFER_ITEMS(&publication->claimed, uint64_t)[i]);
        pthread_cond_broadcast(&publication->writer->state_changed);
    }
    buffer_clear(&publication->claimed);
}

static varve_status publication_open(struct publication *publication,
                                     struct transaction *transaction, varve_error *err)
{
    struct writer *writer = transaction->writer;
    *publication = (struct publication){.writer = writer, .head = writer_head(writer)};
    struct edit *edit = &publication->edit;
    edit_start(edit, &writer->volume, publication->head);
    edit->is_essential = !takes_space(transaction) || transaction->is_prepared;
    if (transaction->checkpoints.size > 0)
        edit->checkpoints = buffer_contents(&transaction->checkpoints);

    publication->relocation =
        (struct relocation){.transaction = transaction, .head = publication->head};
    TRY(relocation_add_to(&publication->relocation, edit, err));
    uint64_t newer = 0;
    for (struct spill *spill = transaction->spills; spill; spill = spill->older) {
        if (!has_live_rows(spill))
            continue;
        newer =
            edit_add_segment(edit, &spill->draft, spill->rows, transaction->base->schema, newer);
        row_edits_add_to(&spill->edits, edit, newer);
        TRY(edit_drop_stale_codes(edit, newer, transaction->base->models, publication->head, err));
    }
    return VARVE_OK;
}

/* Until the new head is in place, a rewrite could still choose the segment. */
static bool claim_for_removal(void *context, uint64_t id)
{
    struct publication *publication = context;
    struct upkeep *upkeep = &publication->writer->upkeep;
    LOCKED(&publication->writer->state_lock);
    if (upkeep->request_runs || ids_contain(&upkeep->claimed, id) ||
        !ids_reserve(&publication->claimed, 1) || !ids_add(&upkeep->claimed, id))
        return false;
    return ids_add(&publication->claimed, id);
}

static varve_status publish(struct transaction *transaction, uint64_t *generation, varve_error *err)
{
    struct writer *writer = transaction->writer;
    LOCKED(&writer->publish_lock);
    SCOPED(publication) publication;
    TRY(publication_open(&publication, transaction, err));
    if (writer->settings.compaction_threshold > 0)
        edit_remove_dead_segments(&publication.edit, claim_for_removal, &publication);
    TRY(writer_promise_room(writer, 0, err));
    transaction->is_prepared = false;
    TRY(writer_publish(writer, &publication.edit, err));
    *generation = writer->journal.last.generation;
    return VARVE_OK;
}

static varve_status promise_room(struct transaction *transaction, varve_error *err)
{
    struct writer *writer = transaction->writer;
    LOCKED(&writer->publish_lock);
    if (takes_space(transaction))
        TRY(journal_restore_reserve(&writer->journal, err));
    SCOPED(publication) publication;
    SCOPED(buffer) record = {0};
    TRY(publication_open(&publication, transaction, err));
    TRY(edit_encode(&publication.edit, (struct record_place){0}, &record, err));
    transaction->is_prepared = true;
    return writer_promise_room(writer, record.size + PROMISE_SLACK_BYTES, err);
}

varve_status transaction_prepare(struct transaction *transaction, varve_error *err)
{
    TRY(build(transaction, err));
    varve_error cause;
    varve_status status = has_changes(transaction) ? promise_room(transaction, &cause)
                                                   : writer_settle(transaction->writer, &cause);
    /* Whatever became of a new journal, this transaction has certainly not committed. */
    if (status == VARVE_UNKNOWN_OUTCOME)
        return fail(err, VARVE_IO, "nothing was prepared, because a journal could not be begun: %s",
                    cause.message);
    return status == VARVE_OK ? VARVE_OK : error_copy(err, &cause);
}

varve_status transaction_commit(struct transaction *transaction, uint64_t *generation,
                                varve_error *err)
{
    struct writer *writer = transaction->writer;
    *generation = transaction->base->generation;
    TRY(build(transaction, err));
    if (!has_changes(transaction))
        return writer_settle(writer, err);
    TRY(publish(transaction, generation, err));

    demand_note_commit(writer);
    if (transaction->soft_deleted_us > 0)
        writer_expect_expiry(writer,
                             transaction->soft_deleted_us +
                                 transaction->base->schema->retention_seconds * US_PER_SECOND);
    /* The commit stands whatever becomes of this. The background lane meets any failure too. */
    if (transaction->changes_dense_column)
        fold_dense_columns(writer, NULL);
    return VARVE_OK;
}
