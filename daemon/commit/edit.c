#include "daemon/commit/edit.h"

#define SEGMENTS(edit) BUFFER_ITEMS(&(edit)->segments, struct edit_segment)
#define SEGMENT_COUNT(edit) BUFFER_COUNT(&(edit)->segments, struct edit_segment)

void edit_start(struct edit *edit, struct volume *volume, const struct view *head)
{
    *edit = (struct edit){.volume = volume,
                          .head_journal = head->manifest.ref.file,
                          .schema_bytes = head->schema_artifact.whole};
    edit->schema.layer.ref = head->schema_artifact.ref;
    for (uint32_t i = 0; i < head->segment_count; i++) {
        struct edit_segment segment = {.entry = head->segments[i]->entry,
                                       .state = head->segments[i]};
        BUFFER_PUSH(&edit->segments, segment);
    }
}

void edit_start_first(struct edit *edit, struct volume *volume, const struct artifact_ref *ref,
                      struct bytes schema)
{
    *edit = (struct edit){.volume = volume, .schema.layer.ref = *ref, .schema_bytes = schema};
}

void edit_clear(struct edit *edit)
{
    for (size_t i = 0; i < SEGMENT_COUNT(edit); i++)
        buffer_clear(&SEGMENTS(edit)[i].layers);
    for (size_t i = 0; i < BUFFER_COUNT(&edit->own_drafts, struct draft *); i++) {
        struct draft *draft = BUFFER_ITEMS(&edit->own_drafts, struct draft *)[i];
        draft_clear(draft);
        free(draft);
    }
    buffer_clear(&edit->segments);
    buffer_clear(&edit->drafts);
    buffer_clear(&edit->own_drafts);
}

static size_t place_of(const struct edit *edit, uint64_t id)
{
    size_t place = 0;
    while (place < SEGMENT_COUNT(edit) && SEGMENTS(edit)[place].entry.id != id)
        place++;
    return place;
}

/* The segment, with its layers listed so that they can change; NULL once the edit has failed. */
static struct edit_segment *open_segment(struct edit *edit, uint64_t id)
{
    size_t place = place_of(edit, id);
    edit->failed |= place == SEGMENT_COUNT(edit);
    if (edit->failed)
        return NULL;
    struct edit_segment *segment = &SEGMENTS(edit)[place];
    const struct segment_state *state = segment->state;
    if (segment->layers.size == 0) {
        edit->frees_files |= state->layers.ref.file != edit->head_journal;
        struct edit_layer data = {
            .layer = {ARTIFACT_SEGMENT, state->entry.rows, state->segment->artifact.ref}};
        BUFFER_PUSH(&segment->layers, data);
        for (uint32_t i = 0; i < state->mask_count; i++) {
            struct edit_layer mask = {.layer = state->masks[i].layer};
            BUFFER_PUSH(&segment->layers, mask);
        }
    }
    edit->failed |= segment->layers.failed;
    return edit->failed ? NULL : segment;
}

static struct edit_layer layer_from_draft(struct edit *edit, enum artifact_kind kind, uint32_t rows,
                                          struct draft *draft)
{
    BUFFER_PUSH(&edit->drafts, draft);
    return (struct edit_layer){{kind, rows, draft->ref}, buffer_contents(&draft->bytes)};
}

uint64_t edit_add_segment(struct edit *edit, struct draft *data, uint32_t rows, uint64_t before)
{
    struct edit_segment segment = {.entry = {.id = volume_take_number(edit->volume), .rows = rows}};
    struct edit_layer layer = layer_from_draft(edit, ARTIFACT_SEGMENT, rows, data);
    BUFFER_PUSH(&segment.layers, layer);
    size_t place = place_of(edit, before);
    if (segment.layers.failed || !buffer_reserve(&edit->segments, sizeof segment)) {
        buffer_clear(&segment.layers);
        edit->failed = true;
        return 0;
    }
    memmove(SEGMENTS(edit) + place + 1, SEGMENTS(edit) + place,
            edit->segments.size - place * sizeof segment);
    SEGMENTS(edit)[place] = segment;
    edit->segments.size += sizeof segment;
    return segment.entry.id;
}

void edit_remove_segment(struct edit *edit, uint64_t id)
{
    size_t place = place_of(edit, id);
    if (place == SEGMENT_COUNT(edit))
        return;
    edit->frees_files = true;
    buffer_clear(&SEGMENTS(edit)[place].layers);
    buffer_remove(&edit->segments, place * sizeof(struct edit_segment),
                  sizeof(struct edit_segment));
}

static struct draft *new_own_draft(struct edit *edit)
{
    struct draft *draft =
        buffer_reserve(&edit->own_drafts, sizeof draft) ? calloc(1, sizeof *draft) : NULL;
    if (draft)
        BUFFER_PUSH(&edit->own_drafts, draft);
    return draft;
}

varve_status edit_delete_rows(struct edit *edit, uint64_t id, const struct buffer *rows,
                              varve_error *err)
{
    TRY(buffer_check(rows, err));
    uint32_t count = (uint32_t)BUFFER_COUNT(rows, uint32_t);
    if (count == 0)
        return VARVE_OK;
    struct edit_segment *segment = open_segment(edit, id);
    struct draft *draft = segment ? new_own_draft(edit) : NULL;
    if (!draft)
        return fail_memory(err);
    SCOPED(buffer) payload = {0};
    mask_overlay_encode(BUFFER_ITEMS(rows, uint32_t), count, segment->entry.rows, &payload);
    TRY(draft_from_payload(edit->volume, ARTIFACT_MASK_OVERLAY, &payload, draft, err));
    struct edit_layer layer = layer_from_draft(edit, ARTIFACT_MASK_OVERLAY, count, draft);
    BUFFER_PUSH(&segment->layers, layer);
    segment->entry.deleted_rows += count;
    return VARVE_OK;
}

void edit_replace_masks(struct edit *edit, uint64_t id, uint32_t first, uint32_t count,
                        const struct layer *layer, struct draft *draft)
{
    struct edit_segment *segment = open_segment(edit, id);
    if (!segment)
        return;
    edit->frees_files = true;
    size_t place = 1 + first;
    BUFFER_ITEMS(&segment->layers, struct edit_layer)
    [place] = layer_from_draft(edit, layer->kind, layer->rows, draft);
    buffer_remove(&segment->layers, (place + 1) * sizeof(struct edit_layer),
                  (count - 1) * sizeof(struct edit_layer));
}

struct move {
    struct edit *edit;
    uint64_t journal;
    uint64_t offset;
    uint64_t segment;
};

static bool must_move(const struct move *move, const struct artifact_ref *ref)
{
    return ref->file == move->journal && ref->offset >= move->offset;
}

/* A list of layers needs no copy: opening its segment has it written afresh. */
static void move_artifact(const struct artifact *artifact, void *context)
{
    const struct move *move = context;
    struct edit_segment *segment =
        must_move(move, &artifact->ref) ? open_segment(move->edit, move->segment) : NULL;
    for (size_t i = 0; segment && i < BUFFER_COUNT(&segment->layers, struct edit_layer); i++) {
        struct edit_layer *layer = &BUFFER_ITEMS(&segment->layers, struct edit_layer)[i];
        if (artifact_ref_equal(&layer->layer.ref, &artifact->ref))
            layer->pending = artifact->whole;
    }
}

void edit_move_out_of(struct edit *edit, uint64_t journal, uint64_t offset)
{
    edit->frees_files = true;
    struct move move = {edit, journal, offset, 0};
    if (must_move(&move, &edit->schema.layer.ref))
        edit->schema.pending = edit->schema_bytes;
    for (size_t i = 0; i < SEGMENT_COUNT(edit); i++) {
        move.segment = SEGMENTS(edit)[i].entry.id;
        segment_state_each_artifact(SEGMENTS(edit)[i].state, move_artifact, &move);
    }
}
