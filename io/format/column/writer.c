#include "io/format/column/writer.h"

#include "io/format/segment/build.h"
#include "io/simd/pack.h"

void column_writer_start(struct column_writer *writer, const struct field *field, struct sink *sink)
{
    *writer =
        (struct column_writer){.blocks = row_blocks_writer_to(sink), .kind = field_column(field)};
}

void column_writer_add(struct column_writer *writer, struct bytes value)
{
    buffer_bytes(&writer->values, value);
    buffer_u32(&writer->sizes, (uint32_t)value.size);
    writer->values_in_row++;
}

static void write_counts(const struct column_writer *writer, struct buffer *out)
{
    bool has_counts = false;
    for (uint32_t i = 0; i < writer->waiting_rows; i++)
        has_counts |= writer->counts[i] != 1;
    buffer_u8(out, has_counts);
    if (has_counts)
        pack_with_width(out, writer->counts, writer->waiting_rows);
}

static void write_numbers(struct column_writer *writer, size_t count, struct buffer *out)
{
    const uint64_t *numbers = BUFFER_ITEMS(&writer->values, uint64_t);
    uint64_t least = UINT64_MAX;
    uint64_t greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = LESSER(least, numbers[i]);
        greatest = GREATER(greatest, numbers[i]);
    }
    buffer_u64(out, least);
    buffer_u64(out, greatest);
    uint32_t *halves = BUFFER_ITEMS(&writer->sizes, uint32_t);
    for (unsigned shift = 0; shift < 64; shift += 32) {
        for (size_t i = 0; i < count; i++)
            halves[i] = (uint32_t)((numbers[i] - least) >> shift);
        pack_with_width(out, halves, count);
    }
}

varve_status column_writer_flush(struct column_writer *writer, varve_error *err)
{
    if (writer->waiting_rows == 0)
        return VARVE_OK;
    TRY(buffer_check(&writer->values, err));
    TRY(buffer_check(&writer->sizes, err));
    struct buffer *out = &writer->blocks.sink->buffer;
    size_t count = BUFFER_COUNT(&writer->sizes, uint32_t);
    buffer_varint(out, count);
    write_counts(writer, out);
    if (writer->kind == COLUMN_NUMBERS) {
        write_numbers(writer, count, out);
    } else {
        pack_with_width(out, BUFFER_ITEMS(&writer->sizes, uint32_t), count);
        buffer_concat(out, &writer->values);
    }
    TRY(row_blocks_writer_end_block(&writer->blocks, writer->waiting_rows, err));
    buffer_reset(&writer->values);
    buffer_reset(&writer->sizes);
    writer->waiting_rows = 0;
    return VARVE_OK;
}

varve_status column_writer_end_row(struct column_writer *writer, varve_error *err)
{
    writer->counts[writer->waiting_rows++] = writer->values_in_row;
    writer->values_in_row = 0;
    bool full = writer->waiting_rows == COLUMN_BLOCK_ROWS ||
                writer->values.size + writer->sizes.size >= COLUMN_BLOCK_BYTES;
    return full ? column_writer_flush(writer, err) : VARVE_OK;
}

void column_writer_clear(struct column_writer *writer)
{
    buffer_clear(&writer->values);
    buffer_clear(&writer->sizes);
    row_blocks_writer_clear(&writer->blocks);
}

varve_status column_build(const struct batch *batch, const struct field *field, struct sink *sink,
                          varve_error *err)
{
    SCOPED(column_writer) writer;
    column_writer_start(&writer, field, sink);
    struct batch_values values = batch_values_of(batch, &batch->fields[field->number]);
    uint32_t value_row = 0;
    struct bytes value;
    bool has_value = batch_values_next(&values, &value_row, &value);
    for (uint32_t row = 0; row < batch->rows; row++) {
        for (; has_value && value_row == row;
             has_value = batch_values_next(&values, &value_row, &value))
            column_writer_add(&writer, value);
        TRY(column_writer_end_row(&writer, err));
    }
    TRY(column_writer_flush(&writer, err));
    return row_blocks_writer_finish(&writer.blocks, err);
}
