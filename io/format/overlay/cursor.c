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
        arena_zeroed(arena, sizeof *cursor + source->overlay_count * sizeof(struct overlay_reader));
    struct patch *patches =
        ARENA_ARRAY(arena, struct patch, source->overlay_count > 0 ? WINDOW_ROWS : 0);
    if (!cursor || !patches)
        return NULL;
    cursor->source = *source;
    cursor->base.section = source->base;
    cursor->window = NO_WINDOW;
    cursor->patches = patches;
    for (uint32_t i = 0; i < source->overlay_count; i++) {
        cursor->overlays[i].rows = row_list_start(&source->overlays[i]->rows);
        cursor->overlays[i].values.section = &source->overlays[i]->values;
    }
    return cursor;
}

varve_status column_cursor_check(const struct column_cursor *cursor, varve_error *err)
{
    const struct section *damaged =
        cursor->base.block.damaged ? cursor->base.section : cursor->damaged;
    for (const struct overlay_reader *overlay = cursor->overlays;
         overlay < cursor->overlays + cursor->source.overlay_count; overlay++)
        if (overlay->rows.damaged || overlay->values.block.damaged)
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
    cursor->base_loads += reader == &cursor->base;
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
    uint32_t start = window * WINDOW_ROWS;
    cursor->window = window;
    memset(cursor->patched, 0, sizeof cursor->patched);
    for (uint32_t number = 0; number < cursor->source.overlay_count; number++) {
        struct row_list_cursor *kept = &cursor->overlays[number].rows;
        row_list_seek(kept, start);
        struct row_list_cursor rows = *kept;
        for (; rows.row < start + WINDOW_ROWS; row_list_next(&rows)) {
            bitmap_set(cursor->patched, rows.row - start);
            cursor->patches[rows.row - start] = (struct patch){number, rows.index};
        }
        *kept = rows;
    }
}

uint32_t column_cursor_next_patched(struct column_cursor *cursor, uint32_t row)
{
    uint32_t next = NO_MORE_ROWS;
    for (uint32_t i = 0; i < cursor->source.overlay_count && row < cursor->source.rows; i++) {
        row_list_seek(&cursor->overlays[i].rows, row);
        next = LESSER(next, cursor->overlays[i].rows.row);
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

/* Reads the places [first, end) of the window that starts at the row `start`, all from one block.
 */
static void read_piece(struct column_block *block, uint32_t start, uint32_t first, uint32_t end,
                       const uint64_t *wanted, bool is_dense, struct number_window *out)
{
    uint32_t shift = start - block->first_row;
    bool decodes_all = is_dense && block->shape == SHAPE_ONE_EACH;
    if (decodes_all)
        decode_all(block, first + shift, end - first, out->numbers + first);
    for (uint32_t word = first / 64; word * 64 < end; word++) {
        uint64_t bits = wanted[word] & window_span(word, first, end);
        uint64_t present = bits;
        while (!decodes_all && bits != 0) {
            uint32_t bit = take_lowest_bit(&bits);
            struct row_values values = column_block_row(block, word * 64 + bit + shift);
            if (values.count > 0)
                out->numbers[word * 64 + bit] = column_block_number(block, values.first);
            else
                present ^= UINT64_C(1) << bit;
        }
        out->present[word] |= present;
    }
}

static void patch_numbers(struct column_cursor *cursor, struct overlay_reader *overlay,
                          uint32_t start, const uint64_t *wanted,
                          struct number_window *restrict out)
{
    row_list_seek(&overlay->rows, start);
    struct row_list_cursor rows = overlay->rows;
    for (; rows.row < start + WINDOW_ROWS; row_list_next(&rows)) {
        uint32_t place = rows.row - start;
        if (!bitmap_get(wanted, place))
            continue;
        struct row_values values = block_reader_row(cursor, &overlay->values, rows.index);
        if (values.count > 0) {
            out->numbers[place] = column_block_number(values.block, values.first);
            bitmap_set(out->present, place);
        } else {
            bitmap_unset(out->present, place);
        }
    }
    overlay->rows = rows;
}

void column_cursor_numbers(struct column_cursor *cursor, uint32_t window, const uint64_t *wanted,
                           struct number_window *out)
{
    uint32_t start = window * WINDOW_ROWS;
    uint32_t rows = LESSER(cursor->source.rows - start, WINDOW_ROWS);
    bool is_dense = window_count(wanted) >= DECODE_ALL_FROM;
    memset(out->present, 0, sizeof out->present);
    for (uint32_t place = 0; place < rows;) {
        struct column_block *block = block_reader_reach(cursor, &cursor->base, start + place);
        uint32_t end = LESSER(block->first_row + block->rows - start, rows);
        if (block->shape != SHAPE_EMPTY)
            read_piece(block, start, place, end, wanted, is_dense, out);
        place = end;
    }
    for (uint32_t i = 0; i < cursor->source.overlay_count; i++)
        patch_numbers(cursor, &cursor->overlays[i], start, wanted, out);
}
