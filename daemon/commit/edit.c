#include "daemon/commit/edit.h"

#define LAYERS(segment) BUFFER_ITEMS(&(segment)->layers, struct edit_layer)
#define LAYER_COUNT(segment) BUFFER_COUNT(&(segment)->layers, struct edit_layer)
#define SEGMENTS(edit) BUFFER_ITEMS(&(edit)->segments, struct edit_segment)
#define SEGMENT_COUNT(edit) BUFFER_COUNT(&(edit)->segments, struct edit_segment)

void edit_start(struct edit *edit, struct volume *volume, const struct view *head)
{
    *edit = (struct edit){.volume = volume,
                          .head_journal = head->manifest.ref.file,
                          .schema_bytes = head->schema_artifact.whole,
                          .checkpoints = head->checkpoints};
    edit->schema.layer.ref = head->schema_artifact.ref;
    for (uint32_t i = 0; i < head->segment_count; i++) {
        struct edit_segment segment = {.entry = head->segments[i]->entry,
                                       .state = head->segments[i]};
        BUFFER_PUSH(&edit->segments, segment);
    }
    for (uint32_t i = 0; head->models && i < head->models->count; i++) {
        const struct model *model = &head->models->items[i];
        struct manifest_model entry = {model->field, model->artifact.ref};
        if (model->artifact.mapping)
            BUFFER_PUSH(&edit->models, entry);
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
    buffer_clear(&edit->models);
    buffer_clear(&edit->drafts);
    buffer_clear(&edit->own_drafts);
}

void edit_set_schema(struct edit *edit, const struct artifact_ref *ref, struct bytes schema)
{
    edit->schema = (struct edit_layer){.layer.ref = *ref, .pending = schema};
    edit->schema_bytes = schema;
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
        for (size_t i = 0; i < BUFFER_COUNT(&state->layer_list, struct layer); i++) {
            struct edit_layer layer = {.layer = BUFFER_ITEMS(&state->layer_list, struct layer)[i]};
            BUFFER_PUSH(&segment->layers, layer);
        }
    }
    edit->failed |= segment->layers.failed;
    return edit->failed ? NULL : segment;
}

static struct edit_layer layer_from_draft(struct edit *edit, struct layer layer,
                                          struct draft *draft)
{
    BUFFER_PUSH(&edit->drafts, draft);
    layer.ref = draft->ref;
    return (struct edit_layer){layer, buffer_contents(&draft->bytes)};
}

uint64_t edit_add_segment(struct edit *edit, struct draft *data, uint32_t rows,
                          const struct schema *schema, uint64_t before)
{
    struct edit_segment segment = {.entry = {.id = volume_take_number(edit->volume), .rows = rows}};
    struct layer described = {.kind = ARTIFACT_SEGMENT, .rows = rows, .field = schema->field_count};
    struct edit_layer layer = layer_from_draft(edit, described, data);
    BUFFER_PUSH(&segment.layers, layer);
    if (!segment.layers.failed)
        buffer_insert(&edit->segments, place_of(edit, before) * sizeof segment, &segment,
                      sizeof segment);
    if (!segment.layers.failed && !edit->segments.failed)
        return segment.entry.id;
    buffer_clear(&segment.layers);
    edit->failed = true;
    return 0;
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

void edit_remove_dead_segments(struct edit *edit, bool (*may_remove)(void *context, uint64_t id),
                               void *context)
{
    for (size_t place = SEGMENT_COUNT(edit); place-- > 0;) {
        const struct manifest_segment *entry = &SEGMENTS(edit)[place].entry;
        if (entry->deleted_rows == entry->rows && may_remove(context, entry->id))
            edit_remove_segment(edit, entry->id);
    }
}

static struct draft *new_own_draft(struct edit *edit)
{
    struct draft *draft =
        buffer_reserve(&edit->own_drafts, sizeof draft) ? calloc(1, sizeof *draft) : NULL;
    if (draft)
        BUFFER_PUSH(&edit->own_drafts, draft);
    return draft;
}

/* A list has the data, the mask's layers, each column's, and then each field's codes. */
static uint32_t stack_of(const struct layer *layer)
{
    if (layer->kind == ARTIFACT_CODES)
        return 3 + SOFT_DELETE_FIELD + layer->field;
    return layer_is_of_column(layer) ? 2 + layer->field : layer->kind != ARTIFACT_SEGMENT;
}

/* Where the first layer of this stack, or of any later one, lies. */
static size_t start_of_stack(const struct edit_segment *segment, uint32_t stack)
{
    size_t place = 0;
    while (place < LAYER_COUNT(segment) && stack_of(&LAYERS(segment)[place].layer) < stack)
        place++;
    return place;
}

void edit_add_layer(struct edit *edit, uint64_t id, const struct layer *described,
                    struct draft *draft)
{
    struct edit_segment *segment = open_segment(edit, id);
    if (!segment)
        return;
    struct edit_layer layer = layer_from_draft(edit, *described, draft);
    size_t place = start_of_stack(segment, stack_of(described) + 1);
    buffer_insert(&segment->layers, place * sizeof layer, &layer, sizeof layer);
    segment->entry.deleted_rows += layer_is_of_mask(described) ? described->rows : 0;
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
    edit_add_layer(edit, id, &(struct layer){.kind = ARTIFACT_MASK_OVERLAY, .rows = count}, draft);
    return VARVE_OK;
}

varve_status edit_add_overlay(struct edit *edit, uint64_t id, struct overlay_writer *writer,
                              varve_error *err)
{
    struct draft *draft = new_own_draft(edit);
    if (!draft)
        return fail_memory(err);
    struct layer layer;
    TRY(overlay_writer_finish(writer, &layer, draft, err));
    if (layer.rows > 0)
        edit_add_layer(edit, id, &layer, draft);
    return VARVE_OK;
}

void edit_replace_layers(struct edit *edit, uint64_t id, uint32_t first, uint32_t count,
                         const struct layer *layer, struct draft *draft)
{
    struct edit_segment *segment = open_segment(edit, id);
    if (!segment)
        return;
    edit->frees_files = true;
    size_t place = start_of_stack(segment, stack_of(layer)) + first;
    LAYERS(segment)[place] = layer_from_draft(edit, *layer, draft);
    buffer_remove(&segment->layers, (place + 1) * sizeof(struct edit_layer),
                  (count - 1) * sizeof(struct edit_layer));
}

void edit_set_model(struct edit *edit, uint32_t field, struct draft *model)
{
    const struct manifest_model *models = BUFFER_ITEMS(&edit->models, struct manifest_model);
    size_t count = BUFFER_COUNT(&edit->models, struct manifest_model);
    size_t place = 0;
    while (place < count && models[place].field < field)
        place++;
    struct manifest_model entry = {field, model->ref};
    if (place < count && models[place].field == field)
        buffer_remove(&edit->models, place * sizeof entry, sizeof entry);
    buffer_insert(&edit->models, place * sizeof entry, &entry, sizeof entry);
    BUFFER_PUSH(&edit->drafts, model);
    edit->frees_files = true;
}

varve_status edit_set_codes(struct edit *edit, uint64_t id, uint32_t field, struct draft *codes,
                            varve_error *err)
{
    struct edit_segment *segment = open_segment(edit, id);
    struct draft *draft = codes ? codes : new_own_draft(edit);
    if (!segment || !draft)
        return fail_memory(err);
    if (!codes)
        TRY(draft_from_payload(edit->volume, ARTIFACT_CODES, &(struct buffer){0}, draft, err));
    struct layer layer = {.kind = ARTIFACT_CODES, .field = field};
    if (start_of_stack(segment, stack_of(&layer)) < start_of_stack(segment, stack_of(&layer) + 1))
        edit_replace_layers(edit, id, 0, 1, &layer, draft);
    else
        edit_add_layer(edit, id, &layer, draft);
    return VARVE_OK;
}

varve_status edit_drop_stale_codes(struct edit *edit, uint64_t id,
                                   const struct models *encoded_with, const struct view *head,
                                   varve_error *err)
{
    for (uint32_t i = 0; encoded_with && encoded_with != head->models && i < encoded_with->count;
         i++) {
        const struct model *then = &encoded_with->items[i];
        const struct model *now = models_find(head->models, then->field);
        if (!now || now->fingerprint != then->fingerprint)
            TRY(edit_set_codes(edit, id, then->field, NULL, err));
    }
    return VARVE_OK;
}

struct move {
    struct edit *edit;
    uint64_t journal;
    uint64_t offset;
    uint64_t segment;
};

static bool must_move(const struct move *move, const struct artifact_ref *ref)
{
    return move->journal == EVERY_JOURNAL
               ? artifact_file(ref).kind == FILE_JOURNAL
               : ref->file == move->journal && ref->offset >= move->offset;
}

/* A list of layers needs no copy: opening its segment has it written afresh. */
static void move_artifact(const struct artifact *artifact, void *context)
{
    const struct move *move = context;
    struct edit_segment *segment =
        must_move(move, &artifact->ref) ? open_segment(move->edit, move->segment) : NULL;
    for (size_t i = 0; segment && i < LAYER_COUNT(segment); i++) {
        struct edit_layer *layer = &LAYERS(segment)[i];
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
