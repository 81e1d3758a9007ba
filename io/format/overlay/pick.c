/* Reads scattered rows of a column, without opening their blocks in full. */
#include "io/format/column/flat.h"
#include "io/format/overlay/cursor.h"

/* From this share of a block's rows on, unpacking them all is quicker than picking some out. */
#define UNPACK_ALL_FROM (COLUMN_BLOCK_ROWS / 8)
#define SIEVE_BITS 4096
/* About how many of an overlay's rows are read in the time of one seek. */
#define SIFTED_PER_SEEK 8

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

/* The rows of one pick, as overlays are held against them. */
struct picking {
    struct column_cursor *cursor;
    const uint32_t *rows;
    uint32_t count;
    uint64_t *numbers;
    uint64_t *is_other;
    /* A bit for each of the rows, modulo its size; made when it is first needed. */
    bool has_sieve;
    uint64_t sieve[SIEVE_BITS / 64];
};

/* The overlay's row `index` is the pick's row `place`. */
static void patch_place(struct picking *picking, struct overlay_reader *overlay, uint32_t index,
                        uint32_t place)
{
    struct row_values values = {0};
    if (field_column(picking->cursor->source.field) == COLUMN_NUMBERS)
        values = block_reader_row(picking->cursor, &overlay->values, index);
    if (values.count == 1)
        picking->numbers[place] = column_block_number(values.block, values.first);
    else
        bitmap_set(picking->is_other, place);
}

static void patch_by_seeking(struct picking *picking, struct overlay_reader *overlay)
{
    struct row_list_cursor list = row_list_start(overlay->rows.list.list);
    for (uint32_t place = 0; place < picking->count; place++) {
        row_list_seek(&list, picking->rows[place]);
        if (list.row == picking->rows[place])
            patch_place(picking, overlay, list.index, place);
    }
    overlay->rows.list.damaged |= list.damaged;
}

static void make_sieve(struct picking *picking)
{
    if (picking->has_sieve)
        return;
    picking->has_sieve = true;
    memset(picking->sieve, 0, sizeof picking->sieve);
    for (uint32_t place = 0; place < picking->count; place++)
        bitmap_set(picking->sieve, picking->rows[place] % SIEVE_BITS);
}

static void patch_by_sifting(struct picking *picking, struct overlay_reader *overlay)
{
    struct row_stream *stream = &overlay->rows;
    uint32_t end = picking->rows[picking->count - 1] + 1;
    for (row_stream_seek(stream, picking->rows[0]); row_stream_reach(stream, end);) {
        make_sieve(picking);
        uint32_t i = stream->next;
        for (; stream->rows[i] < end; i++) {
            if (!bitmap_get(picking->sieve, stream->rows[i] % SIEVE_BITS))
                continue;
            uint32_t place = search_u32(picking->rows, picking->count, stream->rows[i]);
            if (picking->rows[place] == stream->rows[i])
                patch_place(picking, overlay, row_stream_first_index(stream) + i, place);
        }
        row_stream_pass(stream, i);
    }
}

/* Oldest first, so that the newest value stays. */
static void patch_picked(struct column_cursor *cursor, const uint32_t *rows, uint32_t count,
                         uint64_t *numbers, uint64_t *is_other)
{
    struct picking picking;
    picking.cursor = cursor;
    picking.rows = rows;
    picking.count = count;
    picking.numbers = numbers;
    picking.is_other = is_other;
    picking.has_sieve = false;
    uint64_t span = rows[count - 1] - rows[0] + 1;
    for (uint32_t i = 0; i < cursor->source.overlay_count; i++) {
        bool has_far_more = span * cursor->source.overlays[i]->rows.count >
                            (uint64_t)count * SIFTED_PER_SEEK * cursor->source.rows;
        (has_far_more ? patch_by_seeking : patch_by_sifting)(&picking, &cursor->overlays[i]);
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
    if (cursor->source.overlay_count > 0)
        patch_picked(cursor, rows, count, out->numbers, is_other);
    for (uint32_t word = 0; word * 64 < count; word++) {
        while (is_other[word] != 0) {
            uint32_t place = word * 64 + take_lowest_bit(&is_other[word]);
            out->others[out->other_count++] = (uint16_t)place;
            out->numbers[place] = 0;
        }
    }
}
