/* What an index with a column of every type should hold, as a plain table. A value is a small
 * number, which each type spells in its own way and in the same order. */
#pragma once

#include "tests/support/fixture.h"

#define TABLE_KEYS 2600
#define MOST_CELL_VALUES 3
#define TABLE_WORDS 4

enum column_number {
    PRICE,
    COUNTS,
    RATIO,
    FLAG,
    DAY,
    COLOUR,
    TAGS,
    BLOB,
    SIZE,
    SECRET,
    COLUMN_COUNT
};

struct column_info {
    const char *name;
    enum field_type type;
    bool multi;
    /* New values are below this; "$inc" may take them further. */
    uint32_t range;
};

extern const struct column_info table_columns[COLUMN_COUNT];
extern const char table_schema[];

struct cell {
    uint32_t count;
    uint32_t values[MOST_CELL_VALUES];
};

struct table_row {
    bool exists;
    bool is_soft_deleted;
    /* Its title is the word wN. */
    uint32_t word;
    uint32_t revision;
    /* It is as the upsert with this revision left it. */
    bool is_pristine;
    struct cell cells[COLUMN_COUNT];
};

struct table {
    struct table_row rows[TABLE_KEYS];
};

struct spelling {
    char text[48];
};

/* As JSON. */
struct spelling spell_value(enum column_number column, uint32_t value);
void write_cell(enum column_number column, const struct cell *cell, struct buffer *out);

struct cell random_cell(uint64_t *random, enum column_number column);

/* Each stages the operation, and changes the table to match. */
void table_upsert(struct table *table, struct transaction *transaction, uint32_t key,
                  const struct table_row *row);
void table_upsert_random(struct table *table, struct transaction *transaction, uint32_t key,
                         uint64_t *random);
/* A cell with no values unsets. */
void table_set(struct table *table, struct transaction *transaction, uint32_t key,
               enum column_number column, struct cell cell);
/* Sets, unsets and increments some columns, and now and then the title. */
void table_update_random(struct table *table, struct transaction *transaction, uint32_t key,
                         uint64_t *random);
/* `verb` is delete, soft_delete or undelete. */
void table_delete(struct table *table, struct transaction *transaction, uint32_t key,
                  const char *verb);

/* Each is one transaction on the keys in [first, end). The second, which is left open, sets or
 * unsets every column but the flag, whose changes make no overlay. */
void table_commit_upserts(struct table *table, struct fixture *fixture, uint32_t first,
                          uint32_t end, uint64_t *random);
struct transaction *table_stage_sets(struct table *table, struct fixture *fixture, uint32_t first,
                                     uint32_t end, uint64_t *random);

/* Compares the newest generation's documents and some searches; it must also pass `verify`. */
void table_check_index(const struct table *table, struct fixture *fixture, uint64_t *random);

/* Compares every document. */
void table_check_documents(const struct table *table, varve_snapshot *snapshot);

/* A random filter in the language, with the rows that pass it. `*tree` is the same filter. */
void table_make_filter(const struct table *table, uint64_t *random, struct buffer *text,
                       varve_filter **tree, bool *passes);

/* Compares the hits, total, facet and stats of a random request. */
void table_check_search(const struct table *table, varve_snapshot *snapshot, uint64_t *random);
