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

/* Added to a block's shape if its codes are places in the column's shared strings. */
#define SHARES_STRINGS 4
#define MOST_SHARED_STRINGS 65536
/* With more distinct strings than this, a block's own table keeps its repeats, and has no codes. */
#define MOST_OWN_CODES 512

/* What follows the shape of a block. These are stored. */
struct numbers_head {
    uint64_t least;
    uint64_t greatest_code;
    uint64_t step;
};

struct sharing_head {
    /* The codes of the least and the greatest string. */
    uint16_t least;
    uint16_t greatest;
    uint16_t width;
};

struct packed_values {
    const uint8_t *data;
    unsigned width;
};

struct string_table {
    uint32_t count;
    /* The strings lie end to end. With no `ends`, all have `size`. */
    uint32_t size;
    struct packed_values ends;
    struct bytes bytes;
};

struct column_section {
    struct row_blocks blocks;
    struct string_table shared;
};

bool column_open(const struct section *section);

static inline const struct column_section *column_section_of(const struct section *section)
{
    return section->decoded;
}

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
    bool has_codes;
    bool shares_strings;
    struct string_table strings;
};

/* Some values of a block, one after another. */
struct row_values {
    struct column_block *block;
    uint32_t first;
    uint32_t count;
};

varve_status column_block_open(const struct section *section, const struct row_block *stored,
                               struct column_block *block, varve_error *err);

/* The block that holds `row`, which is not before the block `from`; or the number of blocks. No
 * block is longer than COLUMN_BLOCK_ROWS, and most are full, so this seldom takes two steps. */
static inline uint32_t column_find_block(const struct section *section, uint32_t from, uint32_t row)
{
    const struct row_blocks *blocks = row_blocks_of(section);
    while (from < blocks->count && u32_at(blocks->row_ends, from) <= row)
        from += (row - u32_at(blocks->row_ends, from)) / COLUMN_BLOCK_ROWS + 1;
    return LESSER(from, blocks->count);
}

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

static inline uint64_t packed_number(struct packed_values packed, uint32_t index)
{
    size_t bit = (size_t)index * packed.width;
    uint64_t mask = packed.width < 64 ? (UINT64_C(1) << packed.width) - 1 : UINT64_MAX;
    return load_u64(packed.data + bit / 8) >> (bit % 8) & mask;
}

static inline uint64_t column_block_number(const struct column_block *block, uint32_t index)
{
    return block->least.number + block->step * packed_number(block->codes, index);
}

/* The place in the table of a value of a string column. */
static inline uint32_t column_block_code(struct column_block *block, uint32_t index)
{
    uint32_t code =
        block->has_codes ? packed_get(block->codes.data, block->codes.width, index) : index;
    block->damaged |= code >= block->strings.count;
    return code < block->strings.count ? code : 0;
}

static inline struct bytes string_table_get(const struct string_table *table, uint32_t code,
                                            bool *damaged)
{
    struct packed_values ends = table->ends;
    if (!ends.data)
        return bytes_at(table->bytes.data + (size_t)code * table->size, table->size);
    uint32_t start = code > 0 ? packed_get(ends.data, ends.width, code - 1) : 0;
    struct cursor in = cursor_between(table->bytes, start, packed_get(ends.data, ends.width, code));
    *damaged |= in.failed;
    return cursor_rest(&in);
}

static inline struct bytes column_block_string(struct column_block *block, uint32_t code)
{
    return string_table_get(&block->strings, code, &block->damaged);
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
