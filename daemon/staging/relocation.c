#include "daemon/staging/relocation.h"

void relocation_clear(struct relocation *relocation)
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
    TRY(keys_get_checked(keys, row, &entry, err));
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

varve_status relocation_add_to(struct relocation *relocation, struct edit *edit, varve_error *err)
{
    const struct transaction *transaction = relocation->transaction;
    const struct view *head = relocation->head;
    relocation->edits = calloc(head->segment_count + 1, sizeof *relocation->edits);
    if (!relocation->edits)
        return fail_memory(err);
    for (; relocation->from < transaction->base->segment_count; relocation->from++) {
        uint64_t id = transaction->base->segments[relocation->from]->entry.id;
        struct row_edits *edits = &transaction->edits[relocation->from];
        if (edits->layers.size > 0 && !view_segment(head, id))
            TRY(relocate(relocation, err));
        else
            row_edits_add_to(edits, edit, id);
    }
    for (uint32_t i = 0; i < head->segment_count; i++) {
        const struct manifest_segment *entry = &head->segments[i]->entry;
        TRY(row_edits_build(&relocation->edits[i], edit->volume, entry->rows, err));
        row_edits_add_to(&relocation->edits[i], edit, entry->id);
    }
    return VARVE_OK;
}
