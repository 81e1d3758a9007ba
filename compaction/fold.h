/* Folds the overlays of a segment's mask, or of one of its columns. Only the newest layers of like
 * size are combined, so each changed row is rewritten a logarithmic number of times. */
#pragma once

#include "io/format/envelope/output.h"
#include "libreader/view/view.h"

/* Of the layers of the mask or the column, in the state that it was planned on: those from `first`
 * to the last. */
struct fold {
    uint32_t first;
    uint32_t count;
    struct layer layer;
    struct draft draft;
};

struct fold column_fold_of_newest(const struct column_stack *stack, uint32_t count);
struct fold column_fold_to_dense(const struct segment_state *state,
                                 const struct column_stack *stack);

/* Both are false if no fold is due. */
bool mask_fold_plan(const struct segment_state *state, struct fold *fold);
bool column_fold_plan(const struct segment_state *state, const struct column_stack *stack,
                      struct fold *fold);

varve_status mask_fold_run(struct fold *fold, struct segment_state *state, struct volume *volume,
                           varve_error *err);
varve_status column_fold_run(struct fold *fold, struct segment_state *state, struct volume *volume,
                             varve_error *err);

static inline void fold_clear(struct fold *fold)
{
    draft_clear(&fold->draft);
}
