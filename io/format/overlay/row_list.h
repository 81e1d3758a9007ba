/* An ascending list of rows in Elias-Fano form: the low bits of each are packed, and the high bits
 * are a run of ones for each value that they take. That is within two bits a row of the least
 * possible, and can be entered anywhere. docs/format/overlay.md. */
#pragma once

#include "io/base/bitmap.h"
#include "io/base/buffer.h"
#include "io/base/cursor.h"
#include "io/simd/kernels.h"

#define NO_MORE_ROWS UINT32_MAX

struct row_list {
    uint32_t count;
    uint32_t segment_rows;
    unsigned low_width;
    uint32_t high_words;
    const uint8_t *low;
    const uint8_t *high;
    /* For every so many values of the high bits, the number of rows before it. */
    const uint8_t *samples;
};

/* There is at least one row. */
void row_list_encode(const uint32_t *rows, uint32_t count, uint32_t segment_rows,
                     struct buffer *out);
/* Takes the list from the end of `in`. */
struct row_list row_list_take(struct cursor *in, uint32_t count, uint32_t segment_rows);

/* Checks every row and every sample. */
bool row_list_is_sound(const struct row_list *list);

/* Its rows always ascend and lie within the segment. If the list's do not, it ends, `damaged`. */
struct row_list_cursor {
    const struct row_list *list;
    uint32_t row;
    /* The row's place in the list. */
    uint32_t index;
    /* No row of the list lies from here up to `row`. */
    uint32_t gap_start;
    uint32_t word_index;
    uint64_t word;
    bool damaged;
};

/* Works out `row` from `index` and the bits that are left. */
static inline void row_list_settle(struct row_list_cursor *cursor)
{
    const struct row_list *list = cursor->list;
    cursor->row = NO_MORE_ROWS;
    if (cursor->index >= list->count)
        return;
    while (cursor->word == 0 && cursor->word_index + 1 < list->high_words)
        cursor->word = u64_at(list->high, ++cursor->word_index);
    uint64_t row = UINT64_MAX;
    if (cursor->word != 0) {
        uint64_t high = (uint64_t)cursor->word_index * 64 +
                        (uint64_t)__builtin_ctzll(cursor->word) - cursor->index;
        row = high << list->low_width | packed_get(list->low, list->low_width, cursor->index);
    }
    if (row >= cursor->gap_start && row < list->segment_rows)
        cursor->row = (uint32_t)row;
    else
        cursor->damaged = true;
}

static inline void row_list_next(struct row_list_cursor *cursor)
{
    cursor->gap_start = cursor->row + 1;
    cursor->index++;
    cursor->word &= cursor->word - 1;
    row_list_settle(cursor);
}

/* At the first row. */
struct row_list_cursor row_list_start(const struct row_list *list);
void row_list_jump(struct row_list_cursor *cursor, uint32_t row);

/* Moves, either way, to the first row that is not below `row`, which lies within the segment. */
static inline void row_list_seek(struct row_list_cursor *cursor, uint32_t row)
{
    if (row < cursor->gap_start || row > cursor->row)
        row_list_jump(cursor, row);
}
