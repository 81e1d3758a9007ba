#include "io/format/blocks/row_blocks.h"

bool row_blocks_open(const struct section *section)
{
    return row_blocks_open_within(section, section->bytes);
}

bool row_blocks_open_within(const struct section *section, struct bytes bytes)
{
    struct row_blocks *blocks = section->decoded;
    struct cursor in = cursor_over(bytes);
    struct cursor footer = cursor_over(cursor_tail(&in, sizeof(uint32_t)));
    blocks->count = cursor_u32(&footer);
    blocks->byte_ends = cursor_tail(&in, blocks->count * sizeof(uint64_t)).data;
    blocks->row_ends = cursor_tail(&in, blocks->count * sizeof(uint32_t)).data;
    blocks->data = cursor_rest(&in);
    return !in.failed && blocks->count > 0 &&
           u32_at(blocks->row_ends, blocks->count - 1) == section->rows &&
           u64_at(blocks->byte_ends, blocks->count - 1) == blocks->data.size;
}

varve_status row_blocks_get(const struct section *section, uint32_t index, struct row_block *block,
                            varve_error *err)
{
    const struct row_blocks *blocks = row_blocks_of(section);
    if (index >= blocks->count)
        return fail_section(err, section);
    uint32_t first_row = index > 0 ? u32_at(blocks->row_ends, index - 1) : 0;
    uint32_t end_row = u32_at(blocks->row_ends, index);
    uint64_t start = index > 0 ? u64_at(blocks->byte_ends, index - 1) : 0;
    struct cursor in = cursor_between(blocks->data, start, u64_at(blocks->byte_ends, index));
    if (in.failed || first_row >= end_row || end_row > section->rows)
        return fail_section(err, section);
    *block = (struct row_block){first_row, end_row - first_row, cursor_rest(&in)};
    return VARVE_OK;
}

varve_status row_blocks_find(const struct section *section, uint32_t row, struct row_block *block,
                             varve_error *err)
{
    const struct row_blocks *blocks = row_blocks_of(section);
    TRY(row_blocks_get(section, search_u32(blocks->row_ends, blocks->count, row + 1), block, err));
    return row - block->first_row < block->rows ? VARVE_OK : fail_section(err, section);
}

varve_status row_blocks_writer_end_block(struct row_blocks_writer *writer, uint32_t rows,
                                         varve_error *err)
{
    writer->rows += rows;
    buffer_u32(&writer->row_ends, writer->rows);
    buffer_u64(&writer->byte_ends, sink_size(writer->sink) - writer->start);
    return sink_settle(writer->sink, err);
}

varve_status row_blocks_writer_copy(struct row_blocks_writer *writer, const struct row_block *block,
                                    varve_error *err)
{
    TRY(sink_write(writer->sink, block->bytes, err));
    return row_blocks_writer_end_block(writer, block->rows, err);
}

varve_status row_blocks_writer_finish(struct row_blocks_writer *writer, varve_error *err)
{
    TRY(sink_write_buffer(writer->sink, &writer->row_ends, err));
    TRY(sink_write_buffer(writer->sink, &writer->byte_ends, err));
    buffer_u32(&writer->sink->buffer, (uint32_t)BUFFER_COUNT(&writer->row_ends, uint32_t));
    return sink_settle(writer->sink, err);
}

void row_blocks_writer_clear(struct row_blocks_writer *writer)
{
    buffer_clear(&writer->row_ends);
    buffer_clear(&writer->byte_ends);
}
