/* Chooses which of a mask's overlays to fold, and folds them. */
#include "compaction/fold.h"

#include "io/format/journal/record.h"

#define FOLD_AT_OVERLAYS 8
/* An older overlay joins a fold unless it is this many times as large as what is gathered. */
#define TIER_FACTOR 4

bool mask_fold_plan(const struct segment_state *state, struct fold *fold)
{
    uint32_t overlays = segment_state_mask_overlays(state);
    uint32_t lowest = state->mask_count - overlays;
    uint64_t overlaid_rows = 0;
    for (uint32_t i = lowest; i < state->mask_count; i++)
        overlaid_rows += state->masks[i].layer.rows;
    /* A small segment's mask is always smaller, but is not worth a commit of its own. */
    bool is_large = overlaid_rows * sizeof(uint32_t) >= RECORD_ALIGNMENT;
    if (mask_is_smaller(overlaid_rows, state->entry.rows) &&
        (is_large || overlays >= FOLD_AT_OVERLAYS)) {
        *fold = (struct fold){.count = state->mask_count,
                              .layer = {.kind = ARTIFACT_MASK, .rows = state->entry.deleted_rows}};
        return true;
    }
    if (overlays < FOLD_AT_OVERLAYS)
        return false;
    *fold = (struct fold){.first = state->mask_count, .layer.kind = ARTIFACT_MASK_OVERLAY};
    for (; fold->first > lowest; fold->first--, fold->count++) {
        uint32_t older = state->masks[fold->first - 1].layer.rows;
        if (fold->count >= FOLD_AT_OVERLAYS / 2 &&
            older >= (uint64_t)fold->layer.rows * TIER_FACTOR)
            break;
        fold->layer.rows += older;
    }
    return true;
}

static varve_status encode_overlay(const struct fold *fold, const struct segment_state *state,
                                   struct buffer *payload, varve_error *err)
{
    SCOPED(buffer) rows = {0};
    for (uint32_t i = fold->first; i < fold->first + fold->count; i++)
        buffer_append(&rows, state->masks[i].mask.dead_rows,
                      state->masks[i].mask.dead_count * sizeof(uint32_t));
    TRY(buffer_check(&rows, err));
    buffer_sort(&rows, sizeof(uint32_t), compare_u32);
    mask_overlay_encode(BUFFER_ITEMS(&rows, uint32_t), fold->layer.rows, state->entry.rows,
                        payload);
    return VARVE_OK;
}

varve_status mask_fold_run(struct fold *fold, struct segment_state *state, struct volume *volume,
                           varve_error *err)
{
    for (uint32_t i = fold->first; i < fold->first + fold->count; i++)
        TRY(artifact_verify(&state->masks[i].artifact, err));
    SCOPED(buffer) payload = {0};
    if (fold->layer.kind == ARTIFACT_MASK) {
        const uint64_t *live = NULL;
        TRY(segment_state_live_rows(state, &live, err));
        mask_encode(live, state->entry.rows, fold->layer.rows, &payload);
    } else {
        TRY(encode_overlay(fold, state, &payload, err));
    }
    return draft_from_payload(volume, fold->layer.kind, &payload, &fold->draft, err);
}
