/* A matcher over a bitmap of rows, which gives every match the query's weight. */
#pragma once

#include "libreader/match/matcher.h"

/* With a NULL bitmap every row matches. With a cost of zero none does. */
struct matcher *constant_matcher_new(struct match_context *context, const struct query *query,
                                     bool scored, uint64_t *bitmap, uint64_t cost);

/* A cleared bit for each row of the segment; NULL on failure. */
uint64_t *match_new_bitmap(struct match_context *context);
