/* The column values that a transaction has staged for the rows of one segment, in the order in
 * which they came. They are sorted once, at the commit, and indexed only if one is read back. */
#pragma once

#include "daemon/staging/row_set.h"
#include "io/format/overlay/writer.h"

struct changes {
    /* One for each field, the hidden one last; each made when it is first needed. */
    struct field_changes **fields;
    uint32_t field_count;
};

void changes_clear(struct changes *changes);

/* With no values the field is unset. Adds the memory that it takes to `*bytes`. */
varve_status changes_add(struct changes *changes, const struct schema *schema,
                         const struct field *field, uint32_t row, const struct column_value *values,
                         size_t count, size_t *bytes, varve_error *err);

/* Appends a struct column_value for each of the row's latest values, if `*found`. Strings last
 * until the next change. */
varve_status changes_find(struct changes *changes, const struct field *field, uint32_t row,
                          struct buffer *values, bool *found, varve_error *err);
varve_status changes_touch_row(struct changes *changes, uint32_t row, bool *touches,
                               varve_error *err);

/* Where a row has gone. With no `changes`, it has gone for good. */
struct destination {
    struct changes *changes;
    uint32_t row;
};

typedef varve_status row_follower(void *context, uint32_t row, struct destination *destination,
                                  varve_error *err);

/* Copies each change to its row's destination, after those that are there already. */
varve_status changes_copy(const struct changes *changes, const struct schema *schema,
                          row_follower *follow, void *context, varve_error *err);

struct built_layer {
    struct layer layer;
    struct draft draft;
};

/* Appends a struct built_layer for each field's overlay, without the rows in `dead`. Afterwards the
 * changes can only be copied or cleared. */
varve_status changes_build(struct changes *changes, const struct row_set *dead,
                           struct volume *volume, uint32_t segment_rows, struct buffer *layers,
                           varve_error *err);
