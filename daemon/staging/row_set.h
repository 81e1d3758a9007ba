/* A set of one segment's rows, whose cost follows what it holds: a bitmap in pages made on demand.
 */
#pragma once

#include "io/base/buffer.h"

struct row_set {
    uint32_t count;
    uint32_t page_count;
    uint64_t **pages;
};

/* `row` is not in the set yet. */
varve_status row_set_add(struct row_set *set, uint32_t row, uint32_t segment_rows,
                         varve_error *err);
bool row_set_has(const struct row_set *set, uint32_t row);
/* Appends the rows as ascending uint32_t. */
void row_set_list(const struct row_set *set, struct buffer *rows);
void row_set_clear(struct row_set *set);
