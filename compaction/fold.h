/* Folds a segment's mask overlays. Only the newest layers of like size are combined, so each dead
 * row is rewritten a logarithmic number of times. */
#pragma once

#include "io/format/envelope/output.h"
#include "libreader/view/view.h"

/* The masks from `first` to the last of the state that it was planned on. */
struct fold {
    uint32_t first;
    uint32_t count;
    struct layer layer;
    struct draft draft;
};

/* False if no fold is due. */
bool fold_plan(const struct segment_state *state, struct fold *fold);
varve_status fold_run(struct fold *fold, struct segment_state *state, struct volume *volume,
                      varve_error *err);

static inline void fold_clear(struct fold *fold)
{
    draft_clear(&fold->draft);
}
