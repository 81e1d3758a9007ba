/* Keeps the first rows in the order of some fields. A missing value sorts last in either direction,
 * and of equal rows the earlier wins. */
#pragma once

#include "libreader/search/pass.h"

struct sort_key {
    bool is_missing;
    struct column_value value;
};

struct sorted_row {
    /* Of the first key. It settles most comparisons: a lower one comes first. */
    uint64_t prefix;
    uint32_t segment;
    uint32_t row;
    float score;
    struct sort_key keys[];
};

struct sort_field {
    /* NULL for the score. */
    const struct field *field;
    bool is_descending;
    struct column_cursor *cursor;
};

struct sorter {
    struct arena *arena;
    uint32_t field_count;
    struct sort_field fields[MAX_SORT_FIELDS];
    /* A heap with the last row first. */
    struct sorted_row **rows;
    size_t count;
    size_t capacity;
    struct sorted_row *spare;
};

/* `sort` is as in a request. Its strings are borrowed from the view. */
varve_status sorter_open(struct sorter *sorter, const struct schema *schema,
                         const char *const *sort, size_t capacity, struct arena *arena,
                         varve_error *err);
varve_status sorter_enter(struct sorter *sorter, const struct pass *pass, varve_error *err);
/* Rows may come in any order. Unless NULL, `number` is the row's one value of the first field. */
varve_status sorter_offer(struct sorter *sorter, uint32_t segment, uint32_t row, float score,
                          const uint64_t *number, varve_error *err);
/* Whether its columns have read as sound. */
varve_status sorter_check(const struct sorter *sorter, varve_error *err);

/* The row that a newcomer must come before; NULL while there is room. */
static inline const struct sorted_row *sorter_last(const struct sorter *sorter)
{
    return sorter->count < sorter->capacity ? NULL : sorter->rows[0];
}

/* Puts `rows` in order. */
void sorter_finish(struct sorter *sorter);

/* What turns a number of the first field into a prefix. */
static inline uint64_t sorter_flip(const struct sorter *sorter)
{
    return sorter->fields->is_descending ? UINT64_MAX : 0;
}
