/* Writes a column: a row's values, then the end of the row, for every row in turn. */
#pragma once

#include "io/format/column/column.h"

struct column_writer {
    struct row_blocks_writer blocks;
    enum column_kind kind;
    uint32_t waiting_rows;
    uint32_t counts[COLUMN_BLOCK_ROWS];
    uint32_t values_in_row;
    /* Numbers, or strings end to end. */
    struct buffer values;
    /* Of uint32_t: the strings' sizes, or scratch for the numbers' halves. */
    struct buffer sizes;
};

void column_writer_start(struct column_writer *writer, const struct field *field,
                         struct sink *sink);
void column_writer_add(struct column_writer *writer, struct bytes value);
varve_status column_writer_end_row(struct column_writer *writer, varve_error *err);
/* Ends the block that is being filled, if any. */
varve_status column_writer_flush(struct column_writer *writer, varve_error *err);
void column_writer_clear(struct column_writer *writer);
