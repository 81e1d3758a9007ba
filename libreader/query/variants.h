/* Finds the terms of a field that a typed word may stand for. A stemmed field lacks the words'
 * endings, so there the stemmer is asked what the finished or corrected word would become. */
#pragma once

#include "libreader/query/loose.h"

/* A leaf for all that the word may become. */
struct query *query_completions(struct query_builder *builder, const struct field *field,
                                struct bytes word);

/* Adds a leaf to the group of each tier of typos that has any term. */
void query_add_misspellings(struct query_builder *builder, struct query *const groups[TIER_COUNT],
                            const struct field *field, struct bytes word,
                            struct looseness looseness);
