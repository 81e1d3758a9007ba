/* Turns what a transaction has staged into one edit of the head. All building comes first, outside
 * the publish lock. */
#include "daemon/maintenance/background.h"
#include "daemon/staging/transaction.h"

static bool has_live_rows(const struct spill *spill)
{
    return spill->rows > spill->dead.count;
}

static varve_status finish_spills(struct transaction *transaction, bool *adds_segments,
                                  varve_error *err)
{
    if (transaction->spills && !transaction->spills->is_closed)
        spill_close(transaction->spills, false);
    for (struct spill *spill = transaction->spills; spill; spill = spill->older) {
        TRY(spill_finish(spill, err));
        *adds_segments |= has_live_rows(spill);
    }
    return VARVE_OK;
}

static bool deletes_rows(const struct transaction *transaction)
{
    for (uint32_t i = 0; i < transaction->base->segment_count; i++)
        if (transaction->deleted[i].count > 0)
            return true;
    return false;
}

/* For each segment of the head, the rows to delete. */
struct deletions {
    const struct view *head;
    struct row_set *sets;
};

static void deletions_clear(struct deletions *deletions)
{
    for (uint32_t i = 0; deletions->sets && i < deletions->head->segment_count; i++)
        row_set_clear(&deletions->sets[i]);
    free(deletions->sets);
}

/* A rewrite has replaced the segment since the rows were chosen, so their keys are looked up again.
 */
static varve_status resolve_again(const struct transaction *transaction, uint32_t base_number,
                                  struct deletions *deletions, varve_error *err)
{
    const struct section *keys = transaction->base->segments[base_number]->segment->keys;
    SCOPED(buffer) rows = {0};
    row_set_list(&transaction->deleted[base_number], &rows);
    TRY(buffer_check(&rows, err));
    for (size_t i = 0; i < BUFFER_COUNT(&rows, uint32_t); i++) {
        struct key_entry entry;
        struct live_key live;
        TRY(keys_get(keys, BUFFER_ITEMS(&rows, uint32_t)[i], &entry, err));
        TRY(view_find_key(deletions->head, entry.key,
                          key_hash(&transaction->writer->volume.directory.id, entry.key), &live,
                          err));
        if (!live.state)
            return fail_section(err, keys);
        TRY(row_set_add(&deletions->sets[live.segment_number], live.row, live.state->entry.rows,
                        err));
    }
    return VARVE_OK;
}

static varve_status delete_set(struct edit *edit, uint64_t id, const struct row_set *set,
                               varve_error *err)
{
    SCOPED(buffer) rows = {0};
    row_set_list(set, &rows);
    return edit_delete_rows(edit, id, &rows, err);
}

static varve_status add_deletions(const struct transaction *transaction, const struct view *head,
                                  struct edit *edit, varve_error *err)
{
    SCOPED(deletions) moved = {head, calloc(head->segment_count + 1, sizeof(struct row_set))};
    if (!moved.sets)
        return fail_memory(err);
    for (uint32_t i = 0; i < transaction->base->segment_count; i++) {
        uint64_t id = transaction->base->segments[i]->entry.id;
        if (transaction->deleted[i].count == 0)
            continue;
        if (view_segment(head, id))
            TRY(delete_set(edit, id, &transaction->deleted[i], err));
        else
            TRY(resolve_again(transaction, i, &moved, err));
    }
    for (uint32_t i = 0; i < head->segment_count; i++)
        TRY(delete_set(edit, head->segments[i]->entry.id, &moved.sets[i], err));
    return VARVE_OK;
}

static varve_status add_spills(struct transaction *transaction, struct edit *edit, varve_error *err)
{
    uint64_t newer = 0;
    for (struct spill *spill = transaction->spills; spill; spill = spill->older) {
        if (!has_live_rows(spill))
            continue;
        newer = edit_add_segment(edit, &spill->draft, spill->rows, newer);
        TRY(delete_set(edit, newer, &spill->dead, err));
    }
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
    if (!adds_segments && !deletes_rows(transaction))
        return writer_settle(writer, err);
    TRY(background_make_room(writer, adds_segments, err));

    LOCKED(&writer->publish_lock);
    AUTO(view) *head = writer_head(writer);
    SCOPED(edit) edit;
    edit_start(&edit, &writer->volume, head);
    edit.is_essential = !adds_segments;
    TRY(add_deletions(transaction, head, &edit, err));
    TRY(add_spills(transaction, &edit, err));
    TRY(writer_publish(writer, &edit, err));
    *generation = writer->journal.last.generation;
    return VARVE_OK;
}
