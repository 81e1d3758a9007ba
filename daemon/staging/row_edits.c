#include "daemon/staging/row_edits.h"

#define LAYERS(edits) BUFFER_ITEMS(&(edits)->layers, struct built_layer)
#define LAYER_COUNT(edits) BUFFER_COUNT(&(edits)->layers, struct built_layer)

void row_edits_clear(struct row_edits *edits)
{
    row_set_clear(&edits->deleted);
    changes_clear(&edits->changes);
    row_set_clear(&edits->named);
    for (size_t i = 0; i < LAYER_COUNT(edits); i++)
        draft_clear(&LAYERS(edits)[i].draft);
    buffer_clear(&edits->layers);
}

static varve_status build_deletes(struct row_edits *edits, struct volume *volume,
                                  uint32_t segment_rows, varve_error *err)
{
    struct built_layer built = {
        .layer = {.kind = ARTIFACT_MASK_OVERLAY, .rows = edits->deleted.count}};
    SCOPED(buffer) rows = {0};
    row_set_list(&edits->deleted, &rows);
    if (rows.failed || !buffer_reserve(&edits->layers, sizeof built))
        return fail_memory(err);
    SCOPED(buffer) payload = {0};
    mask_overlay_encode(BUFFER_ITEMS(&rows, uint32_t), built.layer.rows, segment_rows, &payload);
    TRY(draft_from_payload(volume, ARTIFACT_MASK_OVERLAY, &payload, &built.draft, err));
    BUFFER_PUSH(&edits->layers, built);
    return VARVE_OK;
}

varve_status row_edits_build(struct row_edits *edits, struct volume *volume, uint32_t segment_rows,
                             varve_error *err)
{
    if (edits->deleted.count > 0)
        TRY(build_deletes(edits, volume, segment_rows, err));
    return changes_build(&edits->changes, &edits->deleted, volume, segment_rows, &edits->layers,
                         err);
}

void row_edits_add_to(struct row_edits *edits, struct edit *edit, uint64_t segment)
{
    for (size_t i = 0; i < LAYER_COUNT(edits); i++)
        edit_add_layer(edit, segment, &LAYERS(edits)[i].layer, &LAYERS(edits)[i].draft);
}
