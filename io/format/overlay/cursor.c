#include "io/format/overlay/cursor.h"

#include "io/format/keys/keys.h"
#include "io/format/updated/updated.h"

#define NO_WINDOW UINT32_MAX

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
        cursor->overlays[i].decoded_count = 0;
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
        .strings = {.count = 1, .size = (uint32_t)entry.key.size, .bytes = entry.key},
    };
    return VARVE_OK;
}

static varve_status load_block(struct block_reader *reader, uint32_t row)
{
    uint32_t from = row >= reader->block.first_row ? reader->next_index : 0;
    uint32_t index = column_find_block(reader->section, from, row);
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
        uint32_t end = (window + 1) * WINDOW_ROWS;
        for (row_stream_seek(stream, window * WINDOW_ROWS); row_stream_reach(stream, end);) {
            uint32_t first_index = row_stream_first_index(stream);
            uint32_t i = stream->next;
            for (; stream->rows[i] < end; i++) {
                uint32_t place = stream->rows[i] % WINDOW_ROWS;
                bitmap_set(cursor->patched, place);
                cursor->patches[place] = (struct patch){number, first_index + i};
            }
            row_stream_pass(stream, i);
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
