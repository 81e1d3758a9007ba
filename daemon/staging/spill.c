#include "daemon/staging/spill.h"

#include "io/format/segment/build.h"

#define FEWEST_SLOTS 16

varve_status spill_new(struct writer *writer, const struct view *base, struct spill **out,
                       varve_error *err)
{
    AUTO(spill) *spill = calloc(1, sizeof *spill);
    if (!spill)
        return fail_memory(err);
    spill->writer = writer;
    if (base) {
        TRY(batch_new(base->schema, &spill->batch, err));
        spill->batch->models = base->models;
    }
    *out = TAKE(spill);
    return VARVE_OK;
}

static void drop_batch(struct spill *spill)
{
    if (spill->needs_file)
        task_wait(spill->writer->settings.pool, &spill->task);
    batch_free(TAKE(spill->batch));
    free(TAKE(spill->slots));
}

void spill_free(struct spill *spill)
{
    drop_batch(spill);
    segment_unref(spill->segment);
    draft_clear(&spill->draft);
    row_edits_clear(&spill->edits);
    free(spill);
}

/* The slot of the key's latest document, or else the empty one where that would go. */
static uint32_t *slot_for(const struct spill *spill, struct bytes key, uint64_t hash)
{
    for (size_t at = hash;; at++) {
        uint32_t *slot = &spill->slots[at & (spill->slot_count - 1)];
        if (*slot == 0 || (batch_document(spill->batch, *slot - 1)->key_hash == hash &&
                           bytes_equal(batch_key(spill->batch, *slot - 1).key, key)))
            return slot;
    }
}

static varve_status grow_table(struct spill *spill, varve_error *err)
{
    size_t slot_count = GREATER(spill->slot_count * 4, FEWEST_SLOTS);
    uint32_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return fail_memory(err);
    for (uint32_t number = 0; number < batch_count(spill->batch); number++) {
        const struct batch_document *document = batch_document(spill->batch, number);
        if (document->cancelled)
            continue;
        size_t at = document->key_hash;
        while (slots[at & (slot_count - 1)] != 0)
            at++;
        slots[at & (slot_count - 1)] = number + 1;
    }
    free(spill->slots);
    spill->slots = slots;
    spill->slot_count = slot_count;
    return VARVE_OK;
}

varve_status spill_add(struct spill *spill, const struct encoded_document *document, uint64_t hash,
                       varve_error *err)
{
    if ((size_t)batch_count(spill->batch) * 2 >= spill->slot_count)
        TRY(grow_table(spill, err));
    TRY(batch_add(spill->batch, document, hash, err));
    *slot_for(spill, document->entry.key, hash) = batch_count(spill->batch);
    return VARVE_OK;
}

static void find_in_batch(const struct spill *spill, struct bytes key, uint64_t hash,
                          struct key_match *match, uint32_t *number)
{
    uint32_t held = spill->slots ? *slot_for(spill, key, hash) : 0;
    match->found = held != 0 && !batch_document(spill->batch, held - 1)->cancelled;
    if (!match->found)
        return;
    *number = held - 1;
    match->row = spill->is_closed ? batch_document(spill->batch, *number)->row : *number;
    match->entry = batch_key(spill->batch, *number);
}

varve_status spill_find(const struct spill *spill, struct bytes key, uint64_t hash,
                        struct key_match *match, uint32_t *number, varve_error *err)
{
    match->found = false;
    if (spill->batch)
        find_in_batch(spill, key, hash, match, number);
    else if (spill->segment)
        TRY(keys_find(spill->segment->keys, key, hash, match, err));
    match->found = match->found && !row_set_has(&spill->edits.deleted, match->row);
    return VARVE_OK;
}

varve_status spill_delete(struct spill *spill, uint32_t row, varve_error *err)
{
    if (spill->is_closed)
        return row_set_add(&spill->edits.deleted, row, spill->rows, err);
    batch_document(spill->batch, row)->cancelled = true;
    return VARVE_OK;
}

static void build(void *argument)
{
    struct spill *spill = argument;
    struct writer *owner = spill->writer;
    if (spill->rows == 0)
        return;
    SCOPED(segment_writer) writer;
    segment_writer_start(&writer, &owner->volume);
    writer.output.needs_file = spill->needs_file;
    if (segment_build(spill->batch, owner->settings.pool, &writer, &spill->draft, &spill->error) ==
            VARVE_OK &&
        spill->needs_file)
        segment_open_draft(&owner->volume.directory, &spill->draft, spill->batch->schema,
                           &spill->segment, &spill->error);
}

static varve_status follow_document(void *context, uint32_t number, struct destination *destination,
                                    varve_error *err)
{
    (void)err;
    struct spill *spill = context;
    uint32_t row = batch_document(spill->batch, number)->row;
    *destination = (struct destination){row != NO_ROW ? &spill->edits.changes : NULL, row};
    return VARVE_OK;
}

varve_status spill_close(struct spill *spill, bool needs_file, varve_error *err)
{
    batch_close(spill->batch);
    SCOPED(changes) by_number = spill->edits.changes;
    spill->edits.changes = (struct changes){0};
    TRY(changes_copy(&by_number, spill->batch->schema, follow_document, spill, err));

    spill->rows = spill->batch->rows;
    spill->is_closed = true;
    spill->needs_file = needs_file;
    spill->task = (struct task){.run = build, .argument = spill};
    if (needs_file)
        task_start(spill->writer->settings.pool, &spill->task);
    return VARVE_OK;
}

varve_status spill_finish(struct spill *spill, varve_error *err)
{
    if (spill->batch && !spill->needs_file)
        task_hand_over(writer_pool_for(spill->writer, spill->batch->bytes), build, spill);
    drop_batch(spill);
    return error_copy(err, &spill->error);
}

struct spill_merge {
    struct rewrite rewrite;
    const struct spill *spills[MOST_REWRITE_INPUTS];
    uint64_t *live[MOST_REWRITE_INPUTS];
};

static void spill_merge_clear(struct spill_merge *merge)
{
    rewrite_clear(&merge->rewrite);
    for (uint32_t i = 0; i < MOST_REWRITE_INPUTS; i++)
        free(merge->live[i]);
}

/* The oldest spill is the first input, so that rows stay in the order in which they came. */
static varve_status add_inputs(struct spill_merge *merge, const struct spill *spill, uint32_t count,
                               varve_error *err)
{
    if (count > 1)
        TRY(add_inputs(merge, spill->older, count - 1, err));
    if (!spill->segment)
        return VARVE_OK;
    uint64_t *live = malloc(bitmap_words(spill->rows) * sizeof *live);
    if (!live)
        return fail_memory(err);
    bitmap_fill(live, spill->rows);
    for (uint32_t row = 0; spill->edits.deleted.count > 0 && row < spill->rows; row++)
        if (row_set_has(&spill->edits.deleted, row))
            bitmap_unset(live, row);
    uint32_t number = merge->rewrite.input_count++;
    merge->spills[number] = spill;
    merge->live[number] = live;
    merge->rewrite.inputs[number] = (struct rewrite_input){
        .segment = spill->segment, .live = spill->edits.deleted.count > 0 ? live : NULL};
    return VARVE_OK;
}

struct merged_rows {
    const struct row_map *map;
    struct changes *changes;
};

static varve_status follow_merge(void *context, uint32_t row, struct destination *destination,
                                 varve_error *err)
{
    (void)err;
    const struct merged_rows *rows = context;
    if (row_map_keeps(rows->map, row))
        *destination = (struct destination){rows->changes, row_map_place(rows->map, row)};
    return VARVE_OK;
}

static varve_status merge_into(struct spill *merged, const struct spill *newest, uint32_t count,
                               varve_error *err)
{
    struct volume *volume = &merged->writer->volume;
    SCOPED(spill_merge) merge = {.rewrite = {.volume = volume,
                                             .drops_dead_rows = true,
                                             .needs_file = true,
                                             .budget_bytes = UINT64_MAX}};
    TRY(add_inputs(&merge, newest, count, err));
    TRY(rewrite_run(&merge.rewrite, err));
    for (uint32_t i = 0; i < merge.rewrite.input_count; i++) {
        const struct rewrite_input *input = &merge.rewrite.inputs[i];
        struct merged_rows rows = {&input->map, &merged->edits.changes};
        TRY(changes_copy(&merge.spills[i]->edits.changes, input->segment->schema, follow_merge,
                         &rows, err));
    }
    merged->rows = merge.rewrite.rows;
    merged->draft = merge.rewrite.draft;
    merge.rewrite.draft = (struct draft){0};
    if (merged->rows == 0)
        return VARVE_OK;
    return segment_open_draft(&volume->directory, &merged->draft,
                              merge.rewrite.inputs[0].segment->schema, &merged->segment, err);
}

varve_status spills_merge(struct spill **link, uint32_t count, varve_error *err)
{
    AUTO(spill) *merged = NULL;
    TRY(spill_new((*link)->writer, NULL, &merged, err));
    merged->level = (*link)->level + 1;
    merged->is_closed = true;
    TRY(merge_into(merged, *link, count, err));
    for (; count > 0; count--) {
        struct spill *input = *link;
        *link = input->older;
        spill_free(input);
    }
    merged->older = *link;
    *link = TAKE(merged);
    return VARVE_OK;
}
