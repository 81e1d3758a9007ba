/* Finds the words of a text that a query asks for, by analysing the text again as it was indexed.
 */
#pragma once

#include "libreader/query/query.h"

/* What a query seeks in one field. */
struct sought {
    const struct field *field;
    /* Of struct sought_term, in order of their text. */
    struct buffer terms;
    /* A bit for each length that one of its prefixes has. */
    uint64_t prefix_sizes[(MAX_TERM_BYTES + 1) / 64];
    bool has_prefixes;
    struct analyzer analyzer;
};

/* Filters, exclusions and clauses with no weight seek nothing. `sought` is zeroed. */
varve_status sought_open(struct sought *sought, const struct query *query,
                         const struct field *field, varve_error *err);
void sought_clear(struct sought *sought);

/* Fills `ranges` with varve_range: ascending, and not touching each other. */
varve_status sought_mark(struct sought *sought, struct bytes text, const struct deadline *deadline,
                         struct buffer *ranges, varve_error *err);
