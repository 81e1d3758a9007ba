/* Scores a row by its best chunk. Matchers add up each leaf's best chunk, which bounds that score
 * and so serves for pruning; this works out the score itself, for the rows that they let through.
 *
 * Whether a clause matches is decided by row. The leaves of the clauses that match then add to the
 * chunks in which they occur. */
#pragma once

#include "libreader/match/matcher.h"

struct chunk_scorer;

/* The leaves of chunked fields that add to a score. */
uint32_t query_count_chunk_leaves(const struct query *query);

/* It lasts as long as the matchers; NULL on failure. */
struct chunk_scorer *chunk_scorer_new(struct match_context *context, const struct query *query);

struct scored_chunk {
    const struct field *field;
    uint32_t ordinal;
    float score;
};

/* The row matches the query. Unless `chunks` is NULL, appends a struct scored_chunk for each of its
 * chunks that does. */
float chunk_scorer_score(struct chunk_scorer *scorer, uint32_t row, struct buffer *chunks);
