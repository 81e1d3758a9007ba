/* What each representation's rewriter is given, and what it may ask of the rewrite. */
#pragma once

#include "compaction/rewrite.h"

/* Writes the field's section of the output, or nothing. `sections` has one for each input, NULL
 * where that input lacks it; at least one is there, unless the field has overlays or a new order.
 */
typedef varve_status section_rewriter(struct rewrite *rewrite, const struct field *field,
                                      const struct section *const *sections, struct sink *sink,
                                      varve_error *err);

section_rewriter keys_rewrite;
section_rewriter store_rewrite;
section_rewriter text_rewrite;
section_rewriter column_rewrite;
section_rewriter values_rewrite;
section_rewriter updated_rewrite;
section_rewriter vectors_rewrite;
section_rewriter codes_rewrite;
section_rewriter maxscore_rewrite;
section_rewriter bmp_rewrite;
section_rewriter order_rewrite;

/* NULL if the field keeps its order. */
const struct new_order *rewrite_new_order(const struct rewrite *rewrite, const struct field *field);

/* Each of these gives a bitmap to be freed, or NULL if it would be empty. */

/* The rows that the field's overlays have; with `folded_too`, all that updates have changed. */
varve_status rewrite_changed_rows(const struct rewrite_input *input, const struct field *field,
                                  bool folded_too, uint64_t **bitmap, varve_error *err);
/* The rows that updates have changed in any field, or in any that documents may hold. */
varve_status rewrite_updated_rows(const struct rewrite_input *input, bool stored_only,
                                  uint64_t **bitmap, varve_error *err);

varve_status rewrite_report(const struct rewrite *rewrite, uint64_t bytes, varve_error *err);
varve_status rewrite_read_more(struct rewrite *rewrite, struct rewrite_input *input,
                               const uint8_t *end, varve_error *err);

/* Says that the rewriter is about to use `bytes` of its section. All that it has not skipped is
 * checked in the end anyway; this keeps the reads ahead of it. */
static inline varve_status rewrite_reach(struct rewrite *rewrite, struct rewrite_input *input,
                                         struct bytes bytes, varve_error *err)
{
    const uint8_t *end = bytes.data + bytes.size;
    return read_ahead_covers(&input->ahead, end) ? VARVE_OK
                                                 : rewrite_read_more(rewrite, input, end, err);
}

/* Says that it will never use `bytes`. Pages that hold nothing else are neither read nor
 * checked. */
varve_status rewrite_skip(struct rewrite *rewrite, struct rewrite_input *input, struct bytes bytes,
                          varve_error *err);

varve_status rewrite_refuse(const struct rewrite *rewrite, uint64_t bytes, varve_error *err);

/* VARVE_LIMIT unless the budget lets the rewriter hold so much in all. */
static inline varve_status rewrite_afford(const struct rewrite *rewrite, uint64_t bytes,
                                          varve_error *err)
{
    return bytes <= rewrite->budget.spare_bytes ? VARVE_OK : rewrite_refuse(rewrite, bytes, err);
}
