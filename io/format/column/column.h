/* Columns: each row's values for one field, in blocks. docs/format/column.md. */
#pragma once

#include "io/format/blocks/row_blocks.h"
#include "io/simd/kernels.h"

#define COLUMN_BLOCK_ROWS 1024
/* A block also ends once its values take this much, unpacked. */
#define COLUMN_BLOCK_BYTES (64 * KIB)

extern const struct representation_ops column_representation;

struct packed_values {
    const uint8_t *data;
    unsigned width;
};

/* Reads one block's values, in order. */
struct column_block {
    enum column_kind kind;
    /* Unless each row has exactly one value, how many it has. */
    bool has_counts;
    struct packed_values counts;
    uint32_t value_count;
    /* Numbers are kept as their distance above the least, in two halves. */
    uint64_t least;
    uint64_t greatest;
    struct packed_values low;
    struct packed_values high;
    /* Strings lie end to end. */
    struct packed_values sizes;
    struct cursor strings;

    uint32_t next_value;
    uint64_t number;
};

/* Checks the whole block, so that reading it cannot fail. */
varve_status column_block_open(const struct section *section, const struct row_block *stored,
                               struct column_block *block, varve_error *err);

/* `place` counts rows from the start of the block. */
static inline uint32_t column_block_count(const struct column_block *block, uint32_t place)
{
    return block->has_counts ? packed_get(block->counts.data, block->counts.width, place) : 1;
}

/* A string, or a number's eight bytes, which last until the next call. */
struct bytes column_block_next(struct column_block *block);
