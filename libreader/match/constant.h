/* A matcher over a bitmap of rows, which gives every match the query's weight. */
#pragma once

#include "libreader/match/matcher.h"

/* With a NULL bitmap every row matches. With a cost of zero none does. */
struct matcher *constant_matcher_new(struct match_context *context, const struct query *query,
                                     bool scored, uint64_t *bitmap, uint64_t cost);

/* A cleared bit for each row of the segment; NULL on failure. */
uint64_t *match_new_bitmap(struct match_context *context);

/* Sets the rows of `out` to the first of the bitmap's in [from, until), at most POSTING_BLOCK.
 * Returns the row to go on from. NULL has every row. */
uint32_t gather_rows(const uint64_t *bitmap, uint32_t from, uint32_t until, struct matches *out);
