/* The rows that match, unscored, as bitmaps. */
#pragma once

#include "libreader/search/plan.h"

/* A bitmap of the segment's rows that match `plan->unscored`. */
varve_status select_in_segment(const struct plan *plan, uint32_t segment, struct arena *arena,
                               uint64_t **bitmap, varve_error *err);

/* For each segment, a bitmap of the rows that match. */
struct selection {
    /* The caller may set this: all that the request reads must then pass its checksums. */
    bool checks_inputs;
    uint64_t **bitmaps;
    struct arena arena;
};

varve_status select_rows(const struct view *view, const varve_request *request,
                         const struct deadline *deadline, struct scratch *scratch,
                         struct selection *selection, varve_error *err);

static inline void selection_clear(struct selection *selection)
{
    arena_clear(&selection->arena);
}
