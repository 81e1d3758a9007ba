/* One pass of reordering over a segment: it finds new orders, for a rewrite to store. Text fields
 * that are in a pass together get one order, so that a query across them needs no translation. */
#pragma once

#include "compaction/rewrite.h"

/* What is left to do in a segment. */
struct reorder_work {
    /* Of the sections that a pass would take; 0 if there are none. Those are the ones that have not
     * converged, and with NO_FIELD all the text, unless it is in one converged order. */
    uint64_t bytes;
    /* Whether any of those has no order yet. */
    bool is_fresh;
    /* The fewest passes that any of those has had. */
    uint32_t passes;
};

/* With NO_FIELD, of every field. */
struct reorder_work reorder_work_in(const struct segment *segment, uint32_t only_field);

struct reordering {
    /* The caller sets these. */
    const struct segment *segment;
    uint32_t only_field;
    /* It may be NEVER. Each order gets at least one step, however short this is. */
    uint64_t budget_us;
    uint64_t budget_bytes;
    /* It is told of the work's bytes. */
    struct progress progress;
    /* Unless NULL, it can end the pass as if its time were up. It gets the progress's context. */
    bool (*is_awaited)(void *context);

    /* Of struct new_order. */
    struct buffer orders;
    struct arena arena;
    /* When the order at hand must be done. */
    uint64_t until_us;
};

varve_status reordering_run(struct reordering *reordering, varve_error *err);
void reordering_clear(struct reordering *reordering);
