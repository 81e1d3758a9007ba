/* Turns what a transaction has staged into one edit of the head. Its segments are built first,
 * outside the publish lock. */
#include "daemon/maintenance/background.h"
#include "daemon/maintenance/folds.h"
#include "daemon/staging/transaction.h"
#include "io/base/clock.h"

static bool has_live_rows(const struct spill *spill)
{
    return spill->rows > spill->edits.deleted.count;
}

static varve_status finish_spills(struct transaction *transaction, bool *adds_segments,
                                  varve_error *err)
{
    if (transaction->spills && !transaction->spills->is_closed)
        TRY(spill_close(transaction->spills, false, err));
    for (struct spill *spill = transaction->spills; spill; spill = spill->older) {
        TRY(spill_finish(spill, err));
        *adds_segments |= has_live_rows(spill);
    }
    return VARVE_OK;
}

static bool edits_base(const struct transaction *transaction)
{
    for (uint32_t i = 0; i < transaction->base->segment_count; i++)
        if (transaction->edits[i].deleted.count > 0 ||
            changes_exist(&transaction->edits[i].changes))
            return true;
    return false;
}

/* What was staged for segments that a rewrite has since replaced. Each row's key is looked up
 * again. */
struct relocation {
    const struct transaction *transaction;
    const struct view *head;
    /* One for each segment of the head. */
    struct row_edits *edits;
    /* The replaced segment at hand. */
    uint32_t from;
};

static void relocation_clear(struct relocation *relocation)
{
    for (uint32_t i = 0; relocation->edits && i < relocation->head->segment_count; i++)
        row_edits_clear(&relocation->edits[i]);
    free(relocation->edits);
}

static varve_status find_again(const struct relocation *relocation, uint32_t row,
                               struct live_key *live, varve_error *err)
{
    const struct transaction *transaction = relocation->transaction;
    const struct section *keys = transaction->base->segments[relocation->from]->segment->keys;
    struct key_entry entry;
    TRY(keys_get(keys, row, &entry, err));
    TRY(view_find_key(relocation->head, entry.key,
                      key_hash(&transaction->writer->volume.directory.id, entry.key), live, err));
    return live->state ? VARVE_OK : fail_section(err, keys);
}

static varve_status follow_key(void *context, uint32_t row, struct destination *destination,
                               varve_error *err)
{
    const struct relocation *relocation = context;
    struct live_key live;
    TRY(find_again(relocation, row, &live, err));
    *destination = (struct destination){&relocation->edits[live.segment_number].changes, live.row};
    return VARVE_OK;
}

static varve_status relocate(struct relocation *relocation, varve_error *err)
{
    const struct row_edits *edits = &relocation->transaction->edits[relocation->from];
    SCOPED(buffer) rows = {0};
    row_set_list(&edits->deleted, &rows);
    TRY(buffer_check(&rows, err));
    for (size_t i = 0; i < BUFFER_COUNT(&rows, uint32_t); i++) {
        struct live_key live;
        TRY(find_again(relocation, BUFFER_ITEMS(&rows, uint32_t)[i], &live, err));
        TRY(row_set_add(&relocation->edits[live.segment_number].deleted, live.row,
                        live.state->entry.rows, err));
    }
    return changes_copy(&edits->changes, relocation->transaction->base->schema, follow_key,
                        relocation, err);
}

static varve_status add_row_edits(struct edit *edit, uint64_t id, uint32_t segment_rows,
                                  struct row_edits *edits, varve_error *err)
{
    SCOPED(buffer) rows = {0};
    row_set_list(&edits->deleted, &rows);
    TRY(edit_delete_rows(edit, id, &rows, err));
    return changes_write(&edits->changes, &edits->deleted, edit, id, segment_rows, err);
}

static varve_status add_base_edits(struct transaction *transaction, const struct view *head,
                                   struct edit *edit, varve_error *err)
{
    SCOPED(relocation) relocation = {transaction, head,
                                     calloc(head->segment_count + 1, sizeof(struct row_edits)), 0};
    if (!relocation.edits)
        return fail_memory(err);
    for (; relocation.from < transaction->base->segment_count; relocation.from++) {
        const struct manifest_segment *entry = &transaction->base->segments[relocation.from]->entry;
        if (view_segment(head, entry->id))
            TRY(add_row_edits(edit, entry->id, entry->rows, &transaction->edits[relocation.from],
                              err));
        else
            TRY(relocate(&relocation, err));
    }
    for (uint32_t i = 0; i < head->segment_count; i++) {
        const struct manifest_segment *entry = &head->segments[i]->entry;
        TRY(add_row_edits(edit, entry->id, entry->rows, &relocation.edits[i], err));
    }
    return VARVE_OK;
}

static varve_status add_spills(struct transaction *transaction, struct edit *edit, varve_error *err)
{
    uint64_t newer = 0;
    for (struct spill *spill = transaction->spills; spill; spill = spill->older) {
        if (!has_live_rows(spill))
            continue;
        newer =
            edit_add_segment(edit, &spill->draft, spill->rows, transaction->base->schema, newer);
        TRY(add_row_edits(edit, newer, spill->rows, &spill->edits, err));
    }
    return VARVE_OK;
}

static varve_status publish(struct transaction *transaction, bool adds_segments,
                            uint64_t *generation, varve_error *err)
{
    struct writer *writer = transaction->writer;
    LOCKED(&writer->publish_lock);
    AUTO(view) *head = writer_head(writer);
    SCOPED(edit) edit;
    edit_start(&edit, &writer->volume, head);
    edit.is_essential = !adds_segments && transaction->change_bytes == 0;
    TRY(add_base_edits(transaction, head, &edit, err));
    TRY(add_spills(transaction, &edit, err));
    TRY(writer_publish(writer, &edit, err));
    *generation = writer->journal.last.generation;
    return VARVE_OK;
}

varve_status transaction_commit(struct transaction *transaction, uint64_t *generation,
                                varve_error *err)
{
    struct writer *writer = transaction->writer;
    *generation = transaction->base->generation;
    if (transaction->rejected > 0)
        return fail(err, VARVE_REJECTED,
                    "nothing was committed, because some operations were rejected");

    bool adds_segments = false;
    TRY(finish_spills(transaction, &adds_segments, err));
    if (!adds_segments && !edits_base(transaction))
        return writer_settle(writer, err);
    TRY(background_make_room(writer, adds_segments, err));
    TRY(publish(transaction, adds_segments, generation, err));

    if (transaction->soft_deleted_us > 0)
        writer_expect_expiry(writer,
                             transaction->soft_deleted_us +
                                 transaction->base->schema->retention_seconds * US_PER_SECOND);
    /* The commit stands whatever becomes of this. The background lane meets any failure too. */
    if (transaction->changes_dense_column)
        fold_dense_columns(writer, NULL);
    return VARVE_OK;
}
