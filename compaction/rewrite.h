/* Rewrites some segments as one, on their encoded form: a merge, a compaction, or both at once.
 * Overlays are flattened. No output is finished before every page of every input has passed its
 * checksum. */
#pragma once

#include "compaction/read_ahead.h"
#include "compaction/row_map.h"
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

    struct row_map map;
    struct read_ahead ahead;
};

/* Called now and then with the bytes of input passed since the last call. A failure ends the work.
 */
struct progress {
    varve_status (*advance)(void *context, uint64_t bytes, varve_error *err);
    void *context;
};

struct rewrite {
    /* The caller sets these, and each input's first three members. */
    struct volume *volume;
    /* Unless NULL, the output is this field's folded column, of one input with all of its rows. */
    const struct field *only_field;
    bool drops_dead_rows;
    /* Write a file however small the output is. */
    bool needs_file;
    uint64_t budget_bytes;
    struct progress progress;
    uint32_t input_count;
    struct rewrite_input inputs[MOST_REWRITE_INPUTS];

    /* The output. With no rows there is none. */
    uint32_t rows;
    struct draft draft;
    struct file_queue *queue;
};

varve_status rewrite_run(struct rewrite *rewrite, varve_error *err);
void rewrite_clear(struct rewrite *rewrite);

/* The least budget with which so many rows can be written. */
uint64_t rewrite_least_budget(uint64_t rows);

/* For rewriters */

/* Writes the field's section of the output, or nothing. `sections` has one for each input, NULL
 * where that input lacks it; at least one is there, unless the field has overlays. */
typedef varve_status section_rewriter(struct rewrite *rewrite, const struct field *field,
                                      const struct section *const *sections, struct sink *sink,
                                      varve_error *err);

section_rewriter keys_rewrite;
section_rewriter store_rewrite;
section_rewriter text_rewrite;
section_rewriter column_rewrite;
section_rewriter values_rewrite;
section_rewriter updated_rewrite;

static inline struct column_source rewrite_input_column(const struct rewrite_input *input,
                                                        const struct field *field)
{
    return input->state ? segment_state_column(input->state, field)
                        : column_source_of(input->segment, field);
}

/* Each of these gives a bitmap to be freed, or NULL if it would be empty. */

/* The rows that the field's overlays have; with `folded_too`, all that updates have changed. */
varve_status rewrite_changed_rows(const struct rewrite_input *input, const struct field *field,
                                  bool folded_too, uint64_t **bitmap, varve_error *err);
/* The rows that updates have changed in any field, or in any that documents may hold. */
varve_status rewrite_updated_rows(const struct rewrite_input *input, bool stored_only,
                                  uint64_t **bitmap, varve_error *err);

varve_status rewrite_read_more(struct rewrite *rewrite, struct rewrite_input *input,
                               const uint8_t *end, varve_error *err);

/* Says that the rewriter is about to use `bytes` of an input. */
static inline varve_status rewrite_reach(struct rewrite *rewrite, struct rewrite_input *input,
                                         struct bytes bytes, varve_error *err)
{
    const uint8_t *end = bytes.data + bytes.size;
    return read_ahead_covers(&input->ahead, end) ? VARVE_OK
                                                 : rewrite_read_more(rewrite, input, end, err);
}
