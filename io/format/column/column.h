/* Columns: each row's values for one field, in blocks. docs/format/column.md.
 *
 * Opening a block and reading any one of its values both take constant time. What that leaves
 * unchecked is checked as it is read, and sets `damaged`. */
#pragma once

#include "io/base/bitmap.h"
#include "io/format/blocks/row_blocks.h"
#include "io/schema/column_value.h"
#include "io/simd/kernels.h"

#define COLUMN_BLOCK_ROWS 1024
#define COLUMN_BLOCK_WORDS (COLUMN_BLOCK_ROWS / 64)
/* A block also ends once its values take this much, unpacked. */
#define COLUMN_BLOCK_BYTES (64 * KIB)
/* A wider number, at its worst alignment, does not fit in one load, so it takes all 64 bits. */
#define WIDEST_PACKED_NUMBER 56

extern const struct representation_ops column_representation;

/* How many values the rows have. These numbers are stored. */
enum block_shape {
    SHAPE_EMPTY,
    SHAPE_ONE_EACH,
    SHAPE_AT_MOST_ONE,
    SHAPE_ANY,
};

struct packed_values {
    const uint8_t *data;
    unsigned width;
};

struct column_block {
    enum column_kind kind;
    enum block_shape shape;
    bool damaged;
    uint32_t first_row;
    uint32_t rows;
    uint32_t value_count;
    /* SHAPE_AT_MOST_ONE: a bit for each row, and the values before each word of them. */
    const uint8_t *present;
    uint16_t ranks[COLUMN_BLOCK_WORDS];
    /* SHAPE_ANY: where each row's values end. */
    struct packed_values value_ends;

    struct column_value least;
    struct column_value greatest;
    /* A number is the least plus `step` times its code. A string's code is its place in the table;
     * with no repeats there are no codes, and that place is the value's own. */
    struct packed_values codes;
    uint64_t step;
    uint32_t string_count;
    /* The strings lie end to end. With no `string_ends`, all have `string_size`. */
    struct packed_values string_ends;
    uint32_t string_size;
    struct bytes strings;
};

/* Some values of a block, one after another. */
struct row_values {
    struct column_block *block;
    uint32_t first;
    uint32_t count;
};

varve_status column_block_open(const struct section *section, const struct row_block *stored,
                               struct column_block *block, varve_error *err);

static inline unsigned number_width(uint64_t greatest_code)
{
    unsigned width = bit_width(greatest_code);
    return width > WIDEST_PACKED_NUMBER ? 64 : width;
}

/* `place` counts rows from the start of the block. */
static inline struct row_values column_block_row(struct column_block *block, uint32_t place)
{
    if (block->shape == SHAPE_ONE_EACH || block->shape == SHAPE_EMPTY)
        return (struct row_values){block, place, block->shape == SHAPE_ONE_EACH};
    if (block->shape == SHAPE_AT_MOST_ONE) {
        uint64_t word = u64_at(block->present, place / 64);
        uint32_t first =
            block->ranks[place / 64] + count_bits(word & ((UINT64_C(1) << (place % 64)) - 1));
        return (struct row_values){block, first, word >> (place % 64) & 1};
    }
    struct packed_values ends = block->value_ends;
    uint32_t first = place > 0 ? packed_get(ends.data, ends.width, place - 1) : 0;
    uint32_t end = packed_get(ends.data, ends.width, place);
    bool is_sound = first <= end && end <= block->value_count;
    block->damaged |= !is_sound;
    return (struct row_values){block, first, is_sound ? end - first : 0};
}

static inline uint64_t column_block_number(const struct column_block *block, uint32_t index)
{
    size_t bit = (size_t)index * block->codes.width;
    uint64_t mask = block->codes.width < 64 ? (UINT64_C(1) << block->codes.width) - 1 : UINT64_MAX;
    return block->least.number +
           block->step * (load_u64(block->codes.data + bit / 8) >> (bit % 8) & mask);
}

static inline bool column_block_has_repeats(const struct column_block *block)
{
    return block->kind == COLUMN_STRINGS && block->string_count < block->value_count;
}

/* The place in the table of a value of a string column. */
static inline uint32_t column_block_code(struct column_block *block, uint32_t index)
{
    uint32_t code = column_block_has_repeats(block)
                        ? packed_get(block->codes.data, block->codes.width, index)
                        : index;
    block->damaged |= code >= block->string_count;
    return code < block->string_count ? code : 0;
}

static inline struct bytes column_block_string(struct column_block *block, uint32_t code)
{
    struct packed_values ends = block->string_ends;
    if (!ends.data)
        return bytes_at(block->strings.data + (size_t)code * block->string_size,
                        block->string_size);
    uint32_t start = code > 0 ? packed_get(ends.data, ends.width, code - 1) : 0;
    struct cursor in =
        cursor_between(block->strings, start, packed_get(ends.data, ends.width, code));
    block->damaged |= in.failed;
    return cursor_rest(&in);
}

/* A string lasts as long as its section. */
static inline struct column_value row_value(struct row_values values, uint32_t index)
{
    struct column_block *block = values.block;
    if (block->kind == COLUMN_NUMBERS)
        return (struct column_value){.number = column_block_number(block, values.first + index)};
    return (struct column_value){
        .string = column_block_string(block, column_block_code(block, values.first + index))};
}
