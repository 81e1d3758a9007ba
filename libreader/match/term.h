/* Matches one term, a block of postings at a time. Phrases are built on it. */
#pragma once

#include "libreader/match/matcher.h"

/* The matcher for one of a leaf's terms, scoring with the leaf's weight. */
struct matcher *term_matcher_for(struct match_context *context, const struct query *leaf,
                                 uint32_t index, bool scored);

/* The matcher for the postings of any section, which gives every row the same score. */
struct matcher *postings_matcher_new(struct match_context *context, const struct section *section,
                                     const struct term_info *info, float score);

/* Whether it has a bitmap, and so reaches any row without decoding a block. */
bool term_matcher_is_common(const struct matcher *matcher);

/* Says that only the rows of `lead` that `other` has too are wanted from its fills. If both are
 * terms, it may then leave the rest out. The first that serves stays. */
void term_matcher_accompany(struct matcher *lead, struct matcher *other);

/* No row from `from` up to the one returned scores above `floor`. Only a term gets any further, and
 * it looks little past `until`. */
uint32_t term_matcher_skip(struct matcher *matcher, uint32_t from, uint32_t until, float floor);

/* A term's `cost` is exactly its number of rows, hidden ones too. */
bool matcher_is_term(const struct matcher *matcher);

/* Appends the term's positions in a row that has it. Unless the term is common, the row lies in the
 * block that it last filled from or probed. Returns how many; 0 on failure. */
uint32_t term_matcher_positions(struct matcher *matcher, uint32_t row, struct buffer *out);
