#include "io/format/overlay/cursor.h"

#include "io/format/keys/keys.h"
#include "io/format/updated/updated.h"

#define NO_WINDOW UINT32_MAX
/* From this share of a window's rows on, decoding them all is quicker than picking some out. */
#define DECODE_ALL_FROM (WINDOW_ROWS / 3)

struct column_source column_source_of(const struct segment *segment, const struct field *field)
{
    bool is_key = field->number == segment->schema->key;
    return (struct column_source){
        .field = field,
        .rows = segment->rows,
        .base =
            segment_section(segment, field, is_key ? REPRESENTATION_KEYS : REPRESENTATION_COLUMN),
        .postings = segment_section(segment, field, REPRESENTATION_VALUES),
        .updated = segment_section(segment, field, REPRESENTATION_UPDATED),
    };
}

bool column_source_is_updated(const struct column_source *source, uint32_t row)
{
    if (source->updated && updated_has(source->updated, row))
        return true;
    for (uint32_t i = 0; i < source->overlay_count; i++) {
        struct row_list_cursor rows = row_list_start(&source->overlays[i]->rows);
        row_list_seek(&rows, row);
        /* With damage, the safe answer is the one that makes the caller look further. */
        if (rows.row == row || rows.damaged)
            return true;
    }
    return false;
}

varve_status column_source_mark_rows(const struct column_source *source, bool folded_too,
                                     uint64_t *bitmap, varve_error *err)
{
    for (size_t i = 0; folded_too && source->updated && i < bitmap_words(source->rows); i++)
        bitmap[i] |= u64_at(source->updated->bytes.data, i);
    for (uint32_t i = 0; i < source->overlay_count; i++)
        TRY(column_overlay_mark_rows(source->overlays[i], bitmap, err));
    return VARVE_OK;
}

varve_status column_source_verify(const struct column_source *source, varve_error *err)
{
    const struct section *sections[] = {source->base, source->postings, source->updated};
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (sections[i])
            TRY(artifact_verify_part(sections[i]->artifact, sections[i]->bytes, err));
    for (uint32_t i = 0; i < source->overlay_count; i++)
        TRY(column_overlay_check(source->overlays[i], err));
    return VARVE_OK;
}

struct column_cursor *column_cursor_new(struct arena *arena, const struct column_source *source)
{
    struct column_cursor *cursor =
        arena_alloc(arena, sizeof *cursor + source->overlay_count * sizeof(struct overlay_reader));
    struct patch *patches =
        ARENA_ARRAY(arena, struct patch, source->overlay_count > 0 ? WINDOW_ROWS : 0);
    if (!cursor || !patches)
        return NULL;
    *cursor = (struct column_cursor){
        .source = *source, .base.section = source->base, .window = NO_WINDOW, .patches = patches};
    for (uint32_t i = 0; i < source->overlay_count; i++) {
        row_stream_start(&cursor->overlays[i].rows, &source->overlays[i]->rows);
        cursor->overlays[i].values = (struct block_reader){.section = &source->overlays[i]->values};
    }
    return cursor;
}

varve_status column_cursor_check(const struct column_cursor *cursor, varve_error *err)
{
    const struct section *damaged =
        cursor->base.block.damaged ? cursor->base.section : cursor->damaged;
    for (const struct overlay_reader *overlay = cursor->overlays;
         overlay < cursor->overlays + cursor->source.overlay_count; overlay++)
        if (overlay->rows.list.damaged || overlay->values.block.damaged)
            damaged = overlay->values.section;
    return damaged ? fail_section(err, damaged) : VARVE_OK;
}

/* A key reads as a block of one row. */
static varve_status load_key(struct block_reader *reader, uint32_t row)
{
    struct key_entry entry;
    TRY(keys_get(reader->section, row, &entry, NULL));
    reader->block = (struct column_block){
        .kind = COLUMN_STRINGS,
        .shape = SHAPE_ONE_EACH,
        .first_row = row,
        .rows = 1,
        .value_count = 1,
        .least.string = entry.key,
        .greatest.string = entry.key,
        .string_count = 1,
        .string_size = (uint32_t)entry.key.size,
        .strings = entry.key,
    };
    return VARVE_OK;
}

static varve_status load_block(struct block_reader *reader, uint32_t row)
{
    const struct row_blocks *blocks = row_blocks_of(reader->section);
    uint32_t index = reader->next_index;
    if (row != reader->block.first_row + reader->block.rows)
        index = search_u32(blocks->row_ends, blocks->count, row + 1);
    struct row_block stored;
    TRY(row_blocks_get(reader->section, index, &stored, NULL));
    if (row - stored.first_row >= stored.rows)
        return VARVE_CORRUPT;
    reader->next_index = index + 1;
    return column_block_open(reader->section, &stored, &reader->block, NULL);
}

void block_reader_load(struct column_cursor *cursor, struct block_reader *reader, uint32_t row)
{
    const struct section *section = reader->section;
    if (section && !reader->block.damaged &&
        (section->representation == REPRESENTATION_KEYS ? load_key : load_block)(reader, row) ==
            VARVE_OK)
        return;
    if (section)
        cursor->damaged = section;
    reader->block = (struct column_block){.shape = SHAPE_EMPTY, .rows = cursor->source.rows};
}

void column_cursor_enter(struct column_cursor *cursor, uint32_t window)
{
    if (cursor->window == window)
        return;
    cursor->window = window;
    memset(cursor->patched, 0, sizeof cursor->patched);
    for (uint32_t number = 0; number < cursor->source.overlay_count; number++) {
        struct row_stream *stream = &cursor->overlays[number].rows;
        row_stream_seek(stream, window * WINDOW_ROWS);
        for (struct row_run run; row_stream_take(stream, (window + 1) * WINDOW_ROWS, &run);) {
            for (uint32_t i = 0; i < run.count; i++) {
                uint32_t place = run.rows[i] % WINDOW_ROWS;
                bitmap_set(cursor->patched, place);
                cursor->patches[place] = (struct patch){number, run.first_index + i};
            }
        }
    }
}

/* The first wanted place from `place` on; WINDOW_ROWS if there is none. */
static uint32_t next_wanted(const uint64_t *wanted, uint32_t place)
{
    for (; wanted && place < WINDOW_ROWS; place = (place | 63) + 1) {
        uint64_t word = wanted[place / 64] >> (place % 64);
        if (word != 0)
            return place + take_lowest_bit(&word);
    }
    return place;
}

bool column_cursor_next_piece(struct column_cursor *cursor, uint32_t window, const uint64_t *wanted,
                              struct piece *piece)
{
    uint32_t start = window * WINDOW_ROWS;
    uint32_t rows = LESSER(cursor->source.rows - start, WINDOW_ROWS);
    uint32_t first = next_wanted(wanted, piece->end);
    if (first >= rows)
        return false;
    struct column_block *block = block_reader_reach(cursor, &cursor->base, start + first);
    *piece = (struct piece){block, first, LESSER(block->first_row + block->rows - start, rows),
                            start - block->first_row};
    return true;
}

uint32_t column_cursor_next_patched(struct column_cursor *cursor, uint32_t row)
{
    uint32_t next = NO_MORE_ROWS;
    for (uint32_t i = 0; i < cursor->source.overlay_count && row < cursor->source.rows; i++) {
        row_stream_seek(&cursor->overlays[i].rows, row);
        next = LESSER(next, row_stream_peek(&cursor->overlays[i].rows));
    }
    return next;
}

void window_from_bitmap(uint64_t *bits, const uint64_t *bitmap, uint32_t window,
                        uint32_t segment_rows)
{
    uint32_t rows = LESSER(segment_rows - window * WINDOW_ROWS, WINDOW_ROWS);
    memset(bits, 0, WINDOW_WORDS * sizeof *bits);
    if (bitmap)
        memcpy(bits, bitmap + (size_t)window * WINDOW_WORDS, bitmap_words(rows) * sizeof *bits);
    else
        bitmap_fill(bits, rows);
}

static void decode_all(const struct column_block *block, uint32_t first, uint32_t count,
                       uint64_t *restrict numbers)
{
    const uint8_t *codes = block->codes.data;
    size_t width = block->codes.width;
    uint64_t least = block->least.number;
    uint64_t step = block->step;
    if (width == 64 && step == 1) {
        for (uint32_t i = 0; i < count; i++)
            numbers[i] = least + u64_at(codes, first + i);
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

static void scatter(const struct column_block *block, uint32_t first, const uint32_t *rows,
                    uint32_t count, uint64_t *restrict numbers)
{
    const uint8_t *codes = block->codes.data;
    size_t width = block->codes.width;
    uint64_t least = block->least.number;
    uint64_t step = block->step;
    uint64_t mask = width < 64 ? (UINT64_C(1) << width) - 1 : UINT64_MAX;
    size_t bit = first * width;
    for (size_t i = 0; i < count; i++, bit += width)
        numbers[rows[i] % WINDOW_ROWS] =
            least + step * (load_u64(codes + bit / 8) >> (bit % 8) & mask);
    /* The overlays together are more streams than the processor follows by itself. */
    prefetch_past(codes, bit / 8 + 2 * CACHE_LINE_BYTES);
    prefetch_past(codes, bit / 8 + 3 * CACHE_LINE_BYTES);
}

/* Patches from one block of an overlay's values, whose row `first` belongs to the first of `rows`.
 * Rows that are not wanted are patched too: that is quicker than asking. */
static void patch_from_block(struct column_block *block, uint32_t first, const uint32_t *rows,
                             uint32_t count, bool are_all_present,
                             struct number_window *restrict out)
{
    if (block->shape == SHAPE_ONE_EACH) {
        scatter(block, first, rows, count, out->numbers);
        for (uint32_t i = 0; !are_all_present && i < count; i++)
            bitmap_set(out->present, rows[i] % WINDOW_ROWS);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        struct row_values values = column_block_row(block, first + i);
        (values.count > 0 ? bitmap_set : bitmap_unset)(out->present, rows[i] % WINDOW_ROWS);
        out->numbers[rows[i] % WINDOW_ROWS] =
            values.count > 0 ? column_block_number(block, values.first) : 0;
    }
}

/* Returns whether every wanted row is still sure to have a value. */
static bool patch_run(struct column_cursor *cursor, struct overlay_reader *overlay,
                      struct row_run run, bool are_all_present, struct number_window *out)
{
    for (uint32_t done = 0; done < run.count;) {
        struct column_block *block =
            block_reader_reach(cursor, &overlay->values, run.first_index + done);
        uint32_t first = run.first_index + done - block->first_row;
        uint32_t count = LESSER(run.count - done, block->rows - first);
        patch_from_block(block, first, run.rows + done, count, are_all_present, out);
        are_all_present &= block->shape == SHAPE_ONE_EACH;
        done += count;
    }
    return are_all_present;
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
    for (uint32_t number = 0; number < cursor->source.overlay_count; number++) {
        struct overlay_reader *overlay = &cursor->overlays[number];
        row_stream_seek(&overlay->rows, window * WINDOW_ROWS);
        for (struct row_run run; row_stream_take(&overlay->rows, (window + 1) * WINDOW_ROWS, &run);)
            are_all_present = patch_run(cursor, overlay, run, are_all_present, out);
    }
    for (size_t i = 0; i < WINDOW_WORDS; i++)
        out->present[i] &= wanted[i];
}
