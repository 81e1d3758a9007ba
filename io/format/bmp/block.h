/* One block of a BMP section: for each dimension that any of its records has, the slots of those
 * records and their impacts. A weight is an impact times its record's scale. */
#pragma once

#include "io/base/buffer.h"
#include "io/base/key_sort.h"
#include "io/format/bmp/bmp.h"
#include "io/schema/sparse.h"

#define BMP_GROUP_KEYS 16
/* In a pair's first byte, above the slot. */
#define BMP_LAST_OF_DIMENSION 0x80
#define BMP_GREATEST_IMPACT 255

struct block_header {
    uint32_t group_count;
    uint32_t pair_count;
    /* A key is a dimension less this. */
    uint32_t least_dimension;
    /* Of a key, and of the start of its pairs: 2 or 4. */
    uint32_t number_bytes;
};

_Static_assert(sizeof(struct block_header) == 16, "stored layout");

struct bmp_block {
    struct block_header header;

    /* An f32 for each slot. */
    const uint8_t *scales;
    /* Each group's last key. */
    const uint8_t *fences;
    const uint8_t *groups;
    const uint8_t *pairs;
};

/* A posting in memory, which sorts by its dimension. */
static inline uint64_t bmp_posting(uint32_t dimension, uint32_t slot, uint32_t impact)
{
    return key_of(dimension, impact << 8 | slot);
}

static inline uint32_t bmp_posting_slot(uint64_t posting)
{
    return posting % BMP_BLOCK_RECORDS;
}

static inline uint32_t bmp_posting_impact(uint64_t posting)
{
    return (uint32_t)posting >> 8;
}

static inline float bmp_posting_weight(uint64_t posting, const void *scales)
{
    return (float)(int)bmp_posting_impact(posting) * f32_at(scales, bmp_posting_slot(posting));
}

/* False if it is malformed. */
bool bmp_open_block(const struct bmp *index, uint32_t number, struct bmp_block *block);
/* All that lies between its start and the next block's, without reading it; empty if the table is
 * malformed. */
struct bytes bmp_block_extent(const struct bmp *index, uint32_t number);
/* Asks for what opening it and finding dimensions in it will read first. */
void bmp_prefetch_block(const struct bmp *index, uint32_t number);
/* Replaces the contents of `postings` with the block's, in order of dimension. */
varve_status bmp_read_block(const struct section *section, uint32_t number, struct bmp_block *block,
                            struct buffer *postings, varve_error *err);
/* Whether its fences and starts lead to the postings that were read from it. */
bool bmp_block_is_searchable(const struct bmp_block *block, const uint64_t *postings);
/* Gives each slot its dot product with the query, whose dimensions ascend and whose weights are
 * above zero; or `no_match` if they share no dimension. */
void bmp_score_block(const struct bmp_block *block, const struct sparse_vector *query,
                     float no_match, float scores[BMP_BLOCK_RECORDS]);
