/* Reads scattered rows of a column, without opening their blocks in full. */
#include "io/format/column/flat.h"
#include "io/format/overlay/cursor.h"

/* From this share of a block's rows on, unpacking them all is quicker than picking some out. */
#define UNPACK_ALL_FROM (COLUMN_BLOCK_ROWS / 8)

static uint32_t pick_many(const struct flat_block *block, const uint32_t *rows, uint32_t count,
                          uint64_t *restrict numbers)
{
    uint32_t codes[COLUMN_BLOCK_ROWS + KERNEL_WRITE_SLACK];
    kernels->unpack(block->codes.data, block->codes.width, block->rows, codes);
    count = search_u32(rows, count, block->first_row + block->rows);
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = block->least + block->step * codes[rows[i] - block->first_row];
    return count;
}

/* The first of the rows lies in the block. Returns how many do. */
static inline uint32_t pick_in_block(const struct flat_block *block, const uint32_t *rows,
                                     uint32_t count, uint64_t *restrict numbers)
{
    if (count > UNPACK_ALL_FROM && rows[UNPACK_ALL_FROM] - block->first_row < block->rows &&
        block->codes.width <= 32 && block->rows <= COLUMN_BLOCK_ROWS)
        return pick_many(block, rows, count, numbers);
    uint32_t i = 0;
    do {
        numbers[i] =
            block->least + block->step * packed_number(block->codes, rows[i] - block->first_row);
    } while (++i < count && rows[i] - block->first_row < block->rows);
    return i;
}

static void pick_in_base(struct column_cursor *cursor, const uint32_t *rows, uint32_t count,
                         uint64_t *numbers, uint64_t *is_other)
{
    const struct section *base = cursor->source.base;
    enum column_kind kind = field_column(cursor->source.field);
    uint32_t index = cursor->picked_block;
    if (index > 0 && rows[0] < u32_at(row_blocks_of(base)->row_ends, index - 1))
        index = 0;
    for (uint32_t done = 0; done < count;) {
        index = column_find_block(base, index, rows[done]);
        struct flat_block block;
        if (index < row_blocks_of(base)->count && flat_block_open(base, kind, index, &block) &&
            rows[done] - block.first_row < block.rows) {
            done += pick_in_block(&block, rows + done, count - done, numbers + done);
            continue;
        }
        uint32_t end = index < row_blocks_of(base)->count ? block.first_row + block.rows : 0;
        do {
            bitmap_set(is_other, done++);
        } while (done < count && rows[done] < end);
    }
    cursor->picked_block = index;
}

/* Each side leaps to the other's next row, so the shorter one sets the cost. */
static void find_patched(struct row_stream *stream, const uint32_t *rows, uint32_t count,
                         uint64_t *is_other)
{
    for (uint32_t i = 0; i < count;) {
        row_stream_seek(stream, rows[i]);
        if (!row_stream_reach(stream, rows[count - 1] + 1))
            return;
        uint32_t patched = row_stream_peek(stream);
        if (rows[i] < patched && rows[++i] < patched)
            i += search_u32(rows + i, count - i, patched);
        if (rows[i] == patched)
            bitmap_set(is_other, i++);
    }
}

void column_cursor_pick(struct column_cursor *cursor, const uint32_t *rows, uint32_t count,
                        struct picked *out)
{
    uint64_t is_other[MOST_PICKED_ROWS / 64] = {0};
    out->other_count = 0;
    if (count == 0)
        return;
    if (column_cursor_shared(cursor))
        pick_in_base(cursor, rows, count, out->numbers, is_other);
    else
        bitmap_fill(is_other, count);
    for (uint32_t i = 0; i < cursor->source.overlay_count; i++)
        find_patched(&cursor->overlays[i].rows, rows, count, is_other);
    for (uint32_t word = 0; word * 64 < count; word++) {
        while (is_other[word] != 0) {
            uint32_t place = word * 64 + take_lowest_bit(&is_other[word]);
            out->others[out->other_count++] = (uint16_t)place;
            out->numbers[place] = 0;
        }
    }
}
