/* Makes the clause for a word that may be unfinished or misspelt: tiers of ever looser readings. */
#pragma once

#include "libreader/query/words.h"

/* As many as the word's length makes safe, and none in a word that has a digit. */
#define TYPOS_BY_LENGTH (-1)

struct looseness {
    bool is_unfinished;
    int typos;
};

/* `field` may be NULL, for the builder's fields. */
struct query *query_loose(struct query_builder *builder, const struct field *field,
                          struct words words, struct looseness looseness);

/* Makes an exact clause weigh as the loose ones beside it do. */
struct query *query_as_tiers(struct query_builder *builder, struct query *exact);
