/* An inverted index of sparse vectors: for each dimension, blocks of records and weights, and a
 * table to skip by. A record is a vector's number in its segment. Functions check what they read,
 * and return false where that is malformed. docs/format/maxscore.md. */
#pragma once

#include "io/format/segment/segment.h"
#include "io/simd/kernels.h"

#define MAXSCORE_BLOCK 128
/* An array that a kernel can fill with one block. */
#define MAXSCORE_ARRAY (MAXSCORE_BLOCK + KERNEL_WRITE_SLACK)
/* In a run's first byte, above its count less one. */
#define RUN_HAS_SCALE 0x80

_Static_assert(MAXSCORE_BLOCK == KERNEL_LOCATE_ROWS, "locate searches one block");

struct maxscore_footer {
    uint32_t records;
    uint32_t dimension_count;
};

_Static_assert(sizeof(struct maxscore_footer) == 8, "stored layout");

struct maxscore {
    struct maxscore_footer footer;
    enum vector_encoding encoding;
    struct bytes lists;
    /* For each dimension, ascending: a u32, and the u64 end of its list. */
    const uint8_t *dimensions;
    const uint8_t *list_ends;
};

extern const struct representation_ops maxscore_representation;

static inline const struct maxscore *maxscore_of(const struct section *section)
{
    return section->decoded;
}

struct maxscore_list {
    const struct maxscore *index;
    struct bytes blocks;
    uint32_t block_count;
    /* For each block: two u32, and the f32 that is its greatest weight. */
    const uint8_t *last_records;
    const uint8_t *block_ends;
    const uint8_t *maxima;
};

/* `number` is the dimension's place in the table. */
bool maxscore_open_list(const struct maxscore *index, uint32_t number, struct maxscore_list *list);
/* Where a block lies, without reading it; empty if the table is malformed. */
struct bytes maxscore_block_bytes(const struct maxscore_list *list, uint32_t number);

struct maxscore_block {
    /* Ascending; the rest of the first MAXSCORE_BLOCK entries are INT32_MAX. */
    uint32_t records[MAXSCORE_ARRAY];
    uint32_t count;
    enum vector_encoding encoding;
    const uint8_t *codes;
    struct bytes runs;
};

bool maxscore_read_block(const struct maxscore_list *list, uint32_t number,
                         struct maxscore_block *block);

/* A weight as it is stored. Only u8 and u4 have a minimum and a scale. */
struct coded_weight {
    uint32_t bits;
    float minimum;
    float scale;
};

/* Where its weights lie as f32: in the block itself, or in `room`. NULL if it is malformed. */
const uint8_t *maxscore_block_weights(const struct maxscore_block *block,
                                      float room[MAXSCORE_ARRAY]);
bool maxscore_block_codes(const struct maxscore_block *block,
                          struct coded_weight codes[MAXSCORE_ARRAY]);

static inline unsigned weight_bits(enum vector_encoding encoding)
{
    static const uint8_t bits[] = {
        [ENCODING_F32] = 32, [ENCODING_F16] = 16, [ENCODING_U8] = 8, [ENCODING_U4] = 4};
    return bits[encoding];
}

static inline bool weights_are_scaled(enum vector_encoding encoding)
{
    return encoding == ENCODING_U8 || encoding == ENCODING_U4;
}

static inline float coded_weight_value(enum vector_encoding encoding, struct coded_weight weight)
{
    if (weights_are_scaled(encoding))
        return weight.minimum + (float)(int)weight.bits * weight.scale;
    return encoding == ENCODING_F16 ? half_to_float((uint16_t)weight.bits)
                                    : f32_at(&weight.bits, 0);
}
