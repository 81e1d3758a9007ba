/* Reads a column that has at most one number in a row, by windows. */
#include "io/format/column/flat.h"
#include "io/format/overlay/cursor.h"

/* From this share of a window's rows on, decoding them all is quicker than picking some out. */
#define DECODE_ALL_FROM (WINDOW_ROWS / 3)

#define LINE_NUMBERS 8
/* The processor's own prefetching stops at the end of each page. */
#define PREFETCH_BYTES 4096

static void copy_whole_words(const uint8_t *codes, size_t count, uint64_t least,
                             uint64_t *restrict numbers)
{
    size_t i = 0;
    for (; i + LINE_NUMBERS <= count; i += LINE_NUMBERS) {
        prefetch_past(codes, i * sizeof *numbers + PREFETCH_BYTES);
        for (size_t lane = 0; lane < LINE_NUMBERS; lane++)
            numbers[i + lane] = least + u64_at(codes, i + lane);
    }
    for (; i < count; i++)
        numbers[i] = least + u64_at(codes, i);
}

static void decode_all(const struct column_block *block, uint32_t first, uint32_t count,
                       uint64_t *restrict numbers)
{
    const uint8_t *codes = block->codes.data;
    size_t width = block->codes.width;
    uint64_t least = block->least.number;
    uint64_t step = block->step;
    if (width == 64 && step == 1) {
        copy_whole_words(codes + first * sizeof *numbers, count, least, numbers);
        return;
    }
    uint64_t mask = width < 64 ? (UINT64_C(1) << width) - 1 : UINT64_MAX;
    for (size_t i = 0, bit = first * width; i < count; i++, bit += width)
        numbers[i] = least + step * (load_u64(codes + bit / 8) >> (bit % 8) & mask);
}

static void read_piece(struct piece piece, const uint64_t *wanted, bool is_dense,
                       struct number_window *restrict out)
{
    struct column_block block = *piece.block;
    bool decodes_all = is_dense && block.shape == SHAPE_ONE_EACH;
    if (decodes_all)
        decode_all(&block, piece.first + piece.shift, piece.end - piece.first,
                   out->numbers + piece.first);
    for (uint32_t word = piece.first / 64; word * 64 < piece.end; word++) {
        uint64_t bits = wanted[word] & window_span(word, piece.first, piece.end);
        uint64_t present = bits;
        while (!decodes_all && bits != 0) {
            uint32_t bit = take_lowest_bit(&bits);
            struct row_values values = column_block_row(&block, word * 64 + bit + piece.shift);
            if (values.count > 0)
                out->numbers[word * 64 + bit] = column_block_number(&block, values.first);
            else
                present ^= UINT64_C(1) << bit;
        }
        out->present[word] |= present;
    }
}

static void decode_batch(struct column_cursor *cursor, struct overlay_reader *overlay)
{
    uint32_t first_index = row_stream_first_index(&overlay->rows);
    if (overlay->decoded_count == overlay->rows.count && overlay->decoded_first == first_index)
        return;
    overlay->decoded_first = first_index;
    overlay->decoded_count = overlay->rows.count;
    overlay->has_unsets = false;
    memset(overlay->is_set, true, overlay->decoded_count);
    for (uint32_t done = 0; done < overlay->decoded_count;) {
        struct column_block *block =
            block_reader_reach(cursor, &overlay->values, first_index + done);
        uint32_t first = first_index + done - block->first_row;
        uint32_t count = LESSER(overlay->decoded_count - done, block->rows - first);
        if (block->shape == SHAPE_ONE_EACH)
            decode_all(block, first, count, overlay->numbers + done);
        for (uint32_t i = 0; block->shape != SHAPE_ONE_EACH && i < count; i++) {
            struct row_values values = column_block_row(block, first + i);
            overlay->is_set[done + i] = values.count > 0;
            overlay->numbers[done + i] =
                values.count > 0 ? column_block_number(block, values.first) : 0;
        }
        overlay->has_unsets |= block->shape != SHAPE_ONE_EACH;
        done += count;
    }
}

/* Rows that are not wanted are patched too: that is quicker than asking. While every wanted row is
 * known to have a value, `present` needs no care. */
static void patch_numbers(struct column_cursor *cursor, struct overlay_reader *overlay,
                          uint32_t end, bool *are_all_present, struct number_window *restrict out)
{
    struct row_stream *stream = &overlay->rows;
    for (row_stream_seek(stream, end - WINDOW_ROWS); row_stream_reach(stream, end);) {
        decode_batch(cursor, overlay);
        *are_all_present &= !overlay->has_unsets;
        size_t past = stream->next;
        for (; stream->rows[past] < end; past++)
            out->numbers[stream->rows[past] % WINDOW_ROWS] = overlay->numbers[past];
        for (size_t i = stream->next; !*are_all_present && i < past; i++) {
            uint32_t place = stream->rows[i] % WINDOW_ROWS;
            bitmap_unset(out->present, place);
            out->present[place / 64] |= (uint64_t)overlay->is_set[i] << (place % 64);
        }
        row_stream_pass(stream, (uint32_t)past);
    }
}

/* Patching keeps the processor busy and memory idle. So each overlay fetches a part of the next
 * block, which is likely to be as large as the present one. */
static void prefetch_part(const struct column_block *block, uint32_t part, uint32_t parts)
{
    size_t size = packed_bytes(block->value_count, block->codes.width);
    size_t part_size = round_up(divide_up(size, parts), CACHE_LINE_BYTES);
    for (size_t at = 0; at < part_size; at += CACHE_LINE_BYTES)
        prefetch_past(block->codes.data, size + PREFETCH_BYTES + part * part_size + at);
}

void column_cursor_numbers(struct column_cursor *cursor, uint32_t window, const uint64_t *wanted,
                           struct number_window *out)
{
    bool is_dense = window_count(wanted) >= DECODE_ALL_FROM;
    memset(out->present, 0, sizeof out->present);
    for (struct piece piece = {0}; column_cursor_next_piece(cursor, window, wanted, &piece);)
        if (piece.block->shape != SHAPE_EMPTY)
            read_piece(piece, wanted, is_dense, out);

    bool are_all_present = memcmp(out->present, wanted, sizeof out->present) == 0;
    for (uint32_t i = 0; i < cursor->source.overlay_count; i++) {
        if (is_dense)
            prefetch_part(&cursor->base.block, i, cursor->source.overlay_count);
        patch_numbers(cursor, &cursor->overlays[i], (window + 1) * WINDOW_ROWS, &are_all_present,
                      out);
    }
    for (size_t i = 0; i < WINDOW_WORDS; i++)
        out->present[i] &= wanted[i];
}

/* The least of the block's numbers, once they have been flipped. */
static uint64_t floor_of_block(struct column_cursor *cursor, uint32_t index, uint64_t flip,
                               struct flat_block *flat)
{
    if (flat_block_open(cursor->source.base, COLUMN_NUMBERS, index, flat))
        return (flip ? flat->greatest : flat->least) ^ flip;
    if (flat->first_row >= cursor->source.rows)
        return 0;
    const struct column_block *block = block_reader_reach(cursor, &cursor->base, flat->first_row);
    if (block->shape == SHAPE_EMPTY)
        return UINT64_MAX;
    return (flip ? block->greatest.number : block->least.number) ^ flip;
}

static void lower_by_base(struct column_cursor *cursor, uint64_t flip, uint64_t *floors)
{
    for (uint32_t index = 0; index < row_blocks_of(cursor->source.base)->count; index++) {
        struct flat_block block;
        uint64_t floor = floor_of_block(cursor, index, flip, &block);
        if (block.rows - 1 >= COLUMN_BLOCK_ROWS ||
            (uint64_t)block.first_row + block.rows > cursor->source.rows) {
            cursor->damaged = cursor->source.base;
            return;
        }
        uint64_t *first = &floors[block.first_row / WINDOW_ROWS];
        uint64_t *last = &floors[(block.first_row + block.rows - 1) / WINDOW_ROWS];
        *first = LESSER(*first, floor);
        *last = LESSER(*last, floor);
    }
}

static void lower_by_overlay(struct column_cursor *cursor, struct overlay_reader *overlay,
                             uint64_t flip, uint64_t *floors)
{
    struct row_stream *stream = &overlay->rows;
    for (row_stream_seek(stream, 0); row_stream_reach(stream, cursor->source.rows);) {
        decode_batch(cursor, overlay);
        for (uint32_t i = stream->next; i < stream->count; i++) {
            uint64_t *floor = &floors[stream->rows[i] / WINDOW_ROWS];
            *floor = overlay->is_set[i] ? LESSER(*floor, overlay->numbers[i] ^ flip) : *floor;
        }
        row_stream_pass(stream, stream->count);
    }
}

void column_cursor_find_floors(struct column_cursor *cursor, uint64_t flip, uint64_t *floors)
{
    memset(floors, 0xFF, divide_up(cursor->source.rows, WINDOW_ROWS) * sizeof *floors);
    if (cursor->source.base)
        lower_by_base(cursor, flip, floors);
    for (uint32_t i = 0; i < cursor->source.overlay_count; i++)
        lower_by_overlay(cursor, &cursor->overlays[i], flip, floors);
}
