/* All that a transaction does to the rows of one segment. */
#pragma once

#include "daemon/commit/edit.h"
#include "daemon/staging/changes.h"

struct row_edits {
    struct row_set deleted;
    struct changes changes;
    /* For pruning: the rows that an operation has named, and left where they are. */
    struct row_set named;
    /* Of struct built_layer. */
    struct buffer layers;
};

void row_edits_clear(struct row_edits *edits);

/* Writes the overlays. Nothing is staged afterwards. */
varve_status row_edits_build(struct row_edits *edits, struct volume *volume, uint32_t segment_rows,
                             varve_error *err);

/* The edit borrows what was built. */
void row_edits_add_to(struct row_edits *edits, struct edit *edit, uint64_t segment);
