/* A section cut into blocks of consecutive rows, as stored documents and columns are. Blocks do
 * not refer to each other or to row numbers, so a rewrite can copy them. docs/format/segment.md. */
#pragma once

#include "io/format/envelope/sink.h"
#include "io/format/segment/segment.h"

struct row_blocks {
    struct bytes data;
    const uint8_t *row_ends;
    const uint8_t *byte_ends;
    uint32_t count;
};

struct row_block {
    uint32_t first_row;
    uint32_t rows;
    struct bytes bytes;
};

/* The `open` of any representation whose `decoded` is a struct row_blocks. */
bool row_blocks_open(const struct section *section);
/* The same where the blocks and their tables are only `bytes`, and `decoded` begins with them. */
bool row_blocks_open_within(const struct section *section, struct bytes bytes);

static inline const struct row_blocks *row_blocks_of(const struct section *section)
{
    return section->decoded;
}

varve_status row_blocks_get(const struct section *section, uint32_t index, struct row_block *block,
                            varve_error *err);
/* The block that holds `row`. */
varve_status row_blocks_find(const struct section *section, uint32_t row, struct row_block *block,
                             varve_error *err);

struct row_blocks_writer {
    struct sink *sink;
    uint64_t start;
    uint32_t rows;
    struct buffer row_ends;
    struct buffer byte_ends;
};

static inline struct row_blocks_writer row_blocks_writer_to(struct sink *sink)
{
    return (struct row_blocks_writer){.sink = sink, .start = sink_size(sink)};
}

/* The memory that its tables take. */
static inline uint64_t row_blocks_writer_bytes(const struct row_blocks_writer *writer)
{
    return writer->row_ends.capacity + writer->byte_ends.capacity;
}

/* Ends the block whose bytes have just gone to the sink. */
varve_status row_blocks_writer_end_block(struct row_blocks_writer *writer, uint32_t rows,
                                         varve_error *err);
varve_status row_blocks_writer_copy(struct row_blocks_writer *writer, const struct row_block *block,
                                    varve_error *err);
varve_status row_blocks_writer_finish(struct row_blocks_writer *writer, varve_error *err);
void row_blocks_writer_clear(struct row_blocks_writer *writer);
