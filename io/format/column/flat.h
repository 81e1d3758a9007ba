/* The quickest way into a column, for a block in which each row has one number, or one shared
 * string. A string then reads as its code. Any other block, and any that is malformed, is left to
 * column_block_open. */
#pragma once

#include "io/format/column/column.h"

struct flat_block {
    uint32_t first_row;
    uint32_t rows;
    /* A row's number is `least` plus `step` times its code. */
    struct packed_values codes;
    uint64_t least;
    uint64_t step;
    /* Only for numbers. */
    uint64_t greatest;
};

/* The block exists. Its rows are set even if it is not flat. */
static inline bool flat_block_open(const struct section *section, enum column_kind kind,
                                   uint32_t index, struct flat_block *block)
{
    const struct row_blocks *blocks = row_blocks_of(section);
    block->first_row = index > 0 ? u32_at(blocks->row_ends, index - 1) : 0;
    block->rows = u32_at(blocks->row_ends, index) - block->first_row;
    struct cursor in =
        cursor_between(blocks->data, index > 0 ? u64_at(blocks->byte_ends, index - 1) : 0,
                       u64_at(blocks->byte_ends, index));
    uint8_t shape = cursor_u8(&in);
    if (kind == COLUMN_NUMBERS && shape == SHAPE_ONE_EACH) {
        struct numbers_head head;
        cursor_copy(&in, &head, sizeof head);
        block->codes.width = number_width(head.greatest_code);
        block->least = head.least;
        block->step = head.step;
        block->greatest = head.least + head.greatest_code * head.step;
    } else if (kind == COLUMN_STRINGS && shape == (SHAPE_ONE_EACH | SHARES_STRINGS)) {
        struct sharing_head head;
        cursor_copy(&in, &head, sizeof head);
        block->codes.width = LESSER(head.width, 64);
        block->least = 0;
        block->step = 1;
        if (column_section_of(section)->shared.count == 0)
            return false;
    } else {
        return false;
    }
    block->codes.data = in.at;
    return !in.failed && cursor_left(&in) == packed_bytes(block->rows, block->codes.width);
}
