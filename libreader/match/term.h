/* Matches one term, a block of postings at a time. Phrases are built on it. */
#pragma once

#include "libreader/match/matcher.h"

/* The matcher for one of a leaf's terms, scoring with the leaf's weight. */
struct matcher *term_matcher_for(struct match_context *context, const struct query *leaf,
                                 uint32_t index, bool scored);

/* Appends the term's positions in a row of the block that it last filled from or probed, which
 * has the term. Returns how many; 0 on failure. */
uint32_t term_matcher_positions(struct matcher *matcher, uint32_t row, struct buffer *out);
