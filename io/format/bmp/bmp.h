/* Sparse vectors for block-max pruning. Records lie 32 to a block, which is a forward index. Eight
 * blocks make a superblock, and up to 256 of those a shelf, whose grid bounds each dimension in
 * each of them. A record is a place in the field's order. docs/format/bmp.md. */
#pragma once

#include "io/format/segment/segment.h"

#define BMP_BLOCK_RECORDS 32
#define BMP_SUPERBLOCK_BLOCKS 8
#define BMP_SHELF_SUPERBLOCKS 256

struct bmp_footer {
    uint64_t postings;
    uint32_t records;
    uint32_t shelf_count;
};

_Static_assert(sizeof(struct bmp_footer) == 16, "stored layout");

struct bmp {
    struct bmp_footer footer;
    uint32_t block_count;
    uint32_t superblock_count;
    /* The blocks and the grids. */
    struct bytes body;
    /* A u64 for each block. */
    const uint8_t *block_offsets;
    /* A struct shelf_entry for each shelf. */
    const uint8_t *shelves;
};

extern const struct representation_ops bmp_representation;

static inline const struct bmp *bmp_of(const struct section *section)
{
    return section->decoded;
}
