/* Counts the matching documents that have each value of a column. */
#pragma once

#include "libreader/search/pass.h"

struct facet_entry {
    struct column_value value;
    uint64_t count;
    /* The last document counted, so that one that repeats a value counts once. */
    uint64_t document;
};

struct facet {
    const struct field *field;
    uint64_t seed;
    uint64_t documents;
    /* What a visit adds for each document: 1, or to take rows away, -1. */
    int64_t step;
    /* Of struct facet_entry, whose strings are borrowed from the view. */
    struct buffer entries;
    /* Each holds an entry's place plus one. */
    uint32_t *slots;
    size_t slot_count;

    /* For the segment at hand. */
    struct column_cursor *cursor;
    /* By the code of a shared string: how many documents have it, and with several values to a
     * row, the last of those rows plus one. */
    uint32_t *tallies;
    uint32_t *last_rows;
    /* By the code of a string in a block's own table: its entry's place plus one, or 0. */
    const uint8_t *own_table;
    uint32_t *own_entries;
};

/* The visits of one segment's matches lie between these two. */
varve_status facet_enter(struct facet *facet, const struct pass *pass, varve_error *err);
varve_status facet_leave(struct facet *facet, varve_error *err);
varve_status facet_visit(struct facet *facet, const struct matches *matches, varve_error *err);
/* Whether the column's postings give every value's number of rows, and are quick to read. */
bool facet_knows_totals(const struct facet *facet);
/* Adds those numbers, and makes the visits that follow take their rows away. */
varve_status facet_add_totals(struct facet *facet, struct arena *arena, varve_error *err);
/* Leaves the `limit` commonest entries, commonest first, and equal ones by value. */
void facet_finish(struct facet *facet, size_t limit);
void facet_clear(struct facet *facet);
