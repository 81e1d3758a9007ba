/* Rewrites some segments as one, on their encoded form: a merge, a compaction, or both at once.
 * Overlays are flattened. No output is finished before every page that it drew on has passed its
 * checksum. */
#pragma once

#include "compaction/budget.h"
#include "compaction/read_ahead.h"
#include "compaction/row_map.h"
#include "io/base/progress.h"
#include "io/base/tasks.h"
#include "io/format/order/order.h"
#include "io/format/segment/writer.h"
#include "libreader/view/columns.h"

/* With one read in flight for each, they fit in one queue. */
#define MOST_REWRITE_INPUTS 24

struct rewrite_input {
    const struct segment *segment;
    /* The rows that were live when the rewrite began; NULL if all were. */
    const uint64_t *live;
    /* Its columns as they were then; NULL for a segment that no generation names. */
    const struct segment_state *state;
    /* Its dead rows go, even if the other inputs keep theirs. */
    bool drops_dead_rows;

    struct row_map map;
    struct read_ahead ahead;
};

/* What reordering has made of one field. */
struct new_order {
    const struct field *field;
    struct order_state state;
    /* The item at each place, and the place of each item. */
    const uint32_t *items;
    const uint32_t *places;
};

struct rewrite {
    /* The caller sets these, and each input's first four members. */
    struct volume *volume;
    /* Unless NULL, the output is this field's folded column, of one input with all of its rows. */
    const struct field *only_field;
    bool drops_dead_rows;
    /* Only for one input with all of its rows. */
    const struct new_order *new_orders;
    size_t new_order_count;
    /* Write a file however small the output is. */
    bool needs_file;
    uint64_t budget_bytes;
    struct progress progress;
    /* Unless NULL, other threads may take some of the work. */
    struct task_pool *pool;
    uint32_t input_count;
    struct rewrite_input inputs[MOST_REWRITE_INPUTS];

    /* The output. With no rows there is none. */
    uint32_t rows;
    struct draft draft;

    struct budget budget;
    struct file_queue *queue;
};

varve_status rewrite_run(struct rewrite *rewrite, varve_error *err);
void rewrite_clear(struct rewrite *rewrite);

static inline struct column_source rewrite_input_column(const struct rewrite_input *input,
                                                        const struct field *field)
{
    return input->state ? segment_state_column(input->state, field)
                        : column_source_of(input->segment, field);
}
