/* Gathers the greatest weight of each dimension in each block of a shelf, and writes its grid. */
#pragma once

#include "io/format/bmp/grid.h"
#include "io/format/envelope/sink.h"

/* A maximum is held once as it is gathered, and once as it is sorted. */
#define GRID_BYTES_PER_MAXIMUM (2 * sizeof(uint64_t))

struct grid_writer {
    /* Of uint64_t: the dimension, the block's place in the shelf, and the upper half of a float. */
    struct buffer maxima;
    struct buffer dimensions;
    struct buffer entries;
};

static inline size_t grid_writer_count(const struct grid_writer *writer)
{
    return BUFFER_COUNT(&writer->maxima, uint64_t);
}

/* `postings` are in order of dimension, and blocks come in their order. */
varve_status grid_writer_add_block(struct grid_writer *writer, uint32_t block,
                                   const uint64_t *postings, size_t count, const float *scales,
                                   varve_error *err);
/* Sets the entry's count and its offsets, which are the sink's. The writer is then empty. */
varve_status grid_writer_end_shelf(struct grid_writer *writer, uint32_t superblocks,
                                   struct sink *sink, struct shelf_entry *entry, varve_error *err);
void grid_writer_clear(struct grid_writer *writer);
