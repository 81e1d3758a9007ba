/* Counts the matching documents that have each value of a column. */
#pragma once

#include "libreader/search/plan.h"

struct facet_entry {
    struct column_value value;
    uint64_t count;
    /* The last document counted, so that one that repeats a value counts once. */
    uint64_t document;
};

struct facet {
    const struct field *field;
    uint64_t seed;
    struct column_cursor *cursor;
    uint64_t documents;
    /* Of struct facet_entry, whose strings are borrowed from the view. */
    struct buffer entries;
    /* Each holds an entry's place plus one. */
    uint32_t *slots;
    size_t slot_count;
};

varve_status facet_visit(struct facet *facet, const struct match_window *window, varve_error *err);
/* Leaves the `limit` commonest entries, commonest first, and equal ones by value. */
void facet_finish(struct facet *facet, size_t limit);
void facet_clear(struct facet *facet);
