/* Writes a column: a row's values, then the end of the row, for every row in turn. */
#pragma once

#include "io/format/column/column.h"
#include "io/format/column/string_set.h"

struct column_writer {
    struct row_blocks_writer blocks;
    enum column_kind kind;
    uint32_t waiting_rows;
    uint32_t value_count;
    uint32_t value_ends[COLUMN_BLOCK_ROWS];
    /* Numbers, or strings end to end. */
    struct buffer values;
    /* Of uint32_t: where each string ends, and then each string's code. */
    struct buffer string_ends;
    struct buffer codes;
    /* The strings that blocks share, and those of the block at hand. */
    struct string_set shared;
    struct string_set own;
};

#define MOST_SHARED_BYTES (2 * MIB)

/* The strings that blocks share may take `shared_bytes`, and twice that while they grow. */
void column_writer_start(struct column_writer *writer, const struct field *field,
                         size_t shared_bytes, struct sink *sink);

static inline void column_writer_add(struct column_writer *writer, struct column_value value)
{
    writer->value_count++;
    if (writer->kind == COLUMN_NUMBERS) {
        buffer_u64(&writer->values, value.number);
        return;
    }
    buffer_bytes(&writer->values, value.string);
    buffer_u32(&writer->string_ends, (uint32_t)writer->values.size);
}

/* Ends the block that is being filled, if any. */
varve_status column_writer_flush(struct column_writer *writer, varve_error *err);

static inline varve_status column_writer_end_row(struct column_writer *writer, varve_error *err)
{
    writer->value_ends[writer->waiting_rows++] = writer->value_count;
    bool is_full = writer->waiting_rows == COLUMN_BLOCK_ROWS ||
                   writer->values.size + writer->string_ends.size >= COLUMN_BLOCK_BYTES;
    return is_full ? column_writer_flush(writer, err) : VARVE_OK;
}

static inline varve_status column_writer_copy_row(struct column_writer *writer,
                                                  struct row_values values, varve_error *err)
{
    for (uint32_t i = 0; i < values.count; i++)
        column_writer_add(writer, row_value(values, i));
    return column_writer_end_row(writer, err);
}

varve_status column_writer_finish(struct column_writer *writer, varve_error *err);
void column_writer_clear(struct column_writer *writer);
