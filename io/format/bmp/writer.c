#include "io/format/bmp/writer.h"

/* With one superblock's more, the offset of a row still fits in 32 bits. */
#define MOST_MAXIMA (16 * MIB)
/* Each maximum may have a dimension of its own, and buffers grow in steps. */
#define BYTES_PER_MAXIMUM (2 * (GRID_BYTES_PER_MAXIMUM + sizeof(struct grid_entry)))

void bmp_writer_start(struct bmp_writer *writer, uint64_t grid_bytes, struct sink *sink)
{
    *writer =
        (struct bmp_writer){.sink = sink,
                            .section_start = sink_size(sink),
                            .most_maxima = LESSER(grid_bytes / BYTES_PER_MAXIMUM, MOST_MAXIMA)};
}

static uint64_t section_offset(const struct bmp_writer *writer)
{
    return sink_size(writer->sink) - writer->section_start;
}

static void pad_to_cache_line(struct bmp_writer *writer)
{
    buffer_zeros(&writer->sink->buffer, -section_offset(writer) % CACHE_LINE_BYTES);
}

/* Leaves in `starts` the place of each dimension's first posting, with the last repeated until the
 * groups are full. */
static struct block_header list_starts(const uint64_t *postings, uint32_t count, uint32_t *starts)
{
    struct block_header header = {.pair_count = count, .number_bytes = sizeof(uint16_t)};
    if (count == 0)
        return header;
    uint32_t keys = 1;
    starts[0] = 0;
    for (uint32_t i = 1; i < count; i++) {
        starts[keys] = i;
        keys += upper_half(postings[i]) != upper_half(postings[i - 1]);
    }
    for (; keys % BMP_GROUP_KEYS != 0; keys++)
        starts[keys] = starts[keys - 1];
    header.group_count = keys / BMP_GROUP_KEYS;
    header.least_dimension = upper_half(postings[0]);
    if (count > UINT16_MAX || upper_half(postings[count - 1]) - header.least_dimension > UINT16_MAX)
        header.number_bytes = sizeof(uint32_t);
    return header;
}

static void write_groups(const struct block_header *header, const uint64_t *postings,
                         const uint32_t *starts, struct buffer *out)
{
    size_t width = header->number_bytes;
    size_t half = BMP_GROUP_KEYS * width;
    uint8_t *at = buffer_reserve(out, 2 * half * header->group_count + sizeof(uint32_t));
    for (size_t group = 0; at && group < header->group_count; group++, starts += BMP_GROUP_KEYS) {
        /* A narrow number's upper half is overwritten by the next. */
        for (size_t i = 0; i < BMP_GROUP_KEYS; i++, at += width)
            store_u32(at, upper_half(postings[starts[i]]) - header->least_dimension);
        for (size_t i = 0; i < BMP_GROUP_KEYS; i++, at += width)
            store_u32(at, starts[i]);
        out->size += 2 * half;
    }
}

static void write_pairs(const uint64_t *postings, size_t count, struct buffer *out)
{
    uint8_t *at = buffer_reserve(out, count * sizeof(uint16_t));
    if (!at)
        return;
    for (size_t i = 0; i < count; i++) {
        bool is_last = i + 1 == count || upper_half(postings[i + 1]) != upper_half(postings[i]);
        store_u16(at + i * sizeof(uint16_t),
                  (uint16_t)(postings[i] | (is_last ? BMP_LAST_OF_DIMENSION : 0)));
    }
    out->size += count * sizeof(uint16_t);
}

static void write_block(struct bmp_writer *writer, const struct new_block *block, uint32_t *starts)
{
    const uint64_t *postings = BUFFER_ITEMS(&block->postings, uint64_t);
    struct block_header header =
        list_starts(postings, (uint32_t)BUFFER_COUNT(&block->postings, uint64_t), starts);
    struct buffer *out = &writer->sink->buffer;
    pad_to_cache_line(writer);
    buffer_u64(&writer->block_offsets, section_offset(writer));
    BUFFER_PUSH(out, header);
    BUFFER_PUSH(out, block->scales);
    for (size_t group = 1; group <= header.group_count; group++) {
        uint32_t fence =
            upper_half(postings[starts[group * BMP_GROUP_KEYS - 1]]) - header.least_dimension;
        buffer_append(out, &fence, header.number_bytes);
    }
    pad_to_cache_line(writer);
    write_groups(&header, postings, starts, out);
    write_pairs(postings, header.pair_count, out);
}

static varve_status end_shelf(struct bmp_writer *writer, varve_error *err)
{
    if (writer->shelf_blocks == 0)
        return VARVE_OK;
    size_t first_block = BUFFER_COUNT(&writer->block_offsets, uint64_t) - writer->shelf_blocks;
    struct shelf_entry entry = {.first_superblock =
                                    (uint32_t)(first_block / BMP_SUPERBLOCK_BLOCKS)};
    TRY(grid_writer_end_shelf(&writer->grid,
                              (uint32_t)divide_up(writer->shelf_blocks, BMP_SUPERBLOCK_BLOCKS),
                              writer->sink, &entry, err));
    entry.rows_offset -= writer->section_start;
    entry.table_offset -= writer->section_start;
    BUFFER_PUSH(&writer->shelves, entry);
    writer->footer.shelf_count++;
    writer->shelf_blocks = 0;
    return VARVE_OK;
}

varve_status bmp_writer_add(struct bmp_writer *writer, struct new_block *block, varve_error *err)
{
    TRY(buffer_check(&block->postings, err));
    uint64_t *postings = BUFFER_ITEMS(&block->postings, uint64_t);
    size_t count = BUFFER_COUNT(&block->postings, uint64_t);
    void *spare = buffer_reserve(&writer->spare, (count + BMP_GROUP_KEYS) * sizeof *postings);
    if (!spare)
        return fail_memory(err);
    sort_by_upper_half(postings, spare, count);
    write_block(writer, block, spare);
    TRY(sink_settle(writer->sink, err));
    TRY(grid_writer_add_block(&writer->grid, writer->shelf_blocks++, postings, count, block->scales,
                              err));
    writer->footer.postings += count;
    buffer_reset(&block->postings);
    memset(block->scales, 0, sizeof block->scales);

    bool is_full = writer->shelf_blocks == BMP_SHELF_SUPERBLOCKS * BMP_SUPERBLOCK_BLOCKS ||
                   grid_writer_count(&writer->grid) >= writer->most_maxima;
    return is_full && writer->shelf_blocks % BMP_SUPERBLOCK_BLOCKS == 0 ? end_shelf(writer, err)
                                                                        : VARVE_OK;
}

varve_status bmp_writer_finish(struct bmp_writer *writer, uint32_t records, varve_error *err)
{
    if (records == 0)
        return VARVE_OK;
    TRY(end_shelf(writer, err));
    writer->footer.records = records;
    TRY(sink_write_buffer(writer->sink, &writer->block_offsets, err));
    TRY(sink_write_buffer(writer->sink, &writer->shelves, err));
    return sink_write(writer->sink, bytes_at(&writer->footer, sizeof writer->footer), err);
}

void bmp_writer_clear(struct bmp_writer *writer)
{
    buffer_clear(&writer->block_offsets);
    buffer_clear(&writer->shelves);
    buffer_clear(&writer->spare);
    grid_writer_clear(&writer->grid);
}
