/* Writes a BMP section a block at a time. It holds the bounds of one shelf, and ends a shelf early
 * where they would take too much memory. */
#pragma once

#include "io/format/bmp/block.h"
#include "io/format/bmp/grid_writer.h"

/* A block on its way to the writer. */
struct new_block {
    /* Of what bmp_posting makes, in any order. */
    struct buffer postings;
    float scales[BMP_BLOCK_RECORDS];
};

static inline void new_block_clear(struct new_block *block)
{
    buffer_clear(&block->postings);
}

struct bmp_writer {
    struct sink *sink;
    uint64_t section_start;
    size_t most_maxima;
    struct bmp_footer footer;
    struct buffer block_offsets;
    struct buffer shelves;
    struct buffer spare;

    uint32_t shelf_blocks;
    struct grid_writer grid;
};

/* It keeps to about `grid_bytes`, unless one superblock needs more. */
void bmp_writer_start(struct bmp_writer *writer, uint64_t grid_bytes, struct sink *sink);
/* Leaves the block empty. */
varve_status bmp_writer_add(struct bmp_writer *writer, struct new_block *block, varve_error *err);
/* With no records it writes nothing. */
varve_status bmp_writer_finish(struct bmp_writer *writer, uint32_t records, varve_error *err);
void bmp_writer_clear(struct bmp_writer *writer);

static inline uint64_t bmp_writer_bytes(const struct bmp_writer *writer)
{
    const struct grid_writer *grid = &writer->grid;
    return writer->block_offsets.capacity + writer->shelves.capacity + writer->spare.capacity +
           grid_writer_count(grid) * GRID_BYTES_PER_MAXIMUM + grid->dimensions.capacity +
           grid->entries.capacity;
}
