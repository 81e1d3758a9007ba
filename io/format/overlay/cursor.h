/* Reads a column through its overlays, a window of rows at a time: the base is decoded, and then
 * each overlay, oldest first, patches the rows that it has there. No row is looked for in any
 * overlay, so the cost of overlays follows their size, not their number. */
#pragma once

#include "io/format/overlay/overlay.h"
#include "io/format/overlay/row_stream.h"

#define WINDOW_ROWS COLUMN_BLOCK_ROWS
#define WINDOW_WORDS COLUMN_BLOCK_WORDS

/* One field of one segment, as a generation has it. */
struct column_source {
    const struct field *field;
    uint32_t rows;
    /* A column, or for the key the key table. Each of the three sections may be NULL. */
    const struct section *base;
    /* The base's rows by value. */
    const struct section *postings;
    /* The rows of the base that differ from their stored documents. */
    const struct section *updated;
    /* Oldest first. */
    struct column_overlay *const *overlays;
    uint32_t overlay_count;
};

/* As the segment was written. */
struct column_source column_source_of(const struct segment *segment, const struct field *field);

/* Whether an update has changed the row since its stored document was written. */
bool column_source_is_updated(const struct column_source *source, uint32_t row);
/* Sets the bit of each row that an overlay has; with `folded_too`, of each updated row. */
varve_status column_source_mark_rows(const struct column_source *source, bool folded_too,
                                     uint64_t *bitmap, varve_error *err);

/* Checks the checksums of all that reading the column can reach. */
varve_status column_source_verify(const struct column_source *source, varve_error *err);

struct block_reader {
    const struct section *section;
    uint32_t next_index;
    struct column_block block;
};

struct overlay_reader {
    struct block_reader values;
    struct row_stream rows;
    /* For a field with one number: the values of a batch of `rows`, if this is the batch. */
    uint32_t decoded_first;
    uint32_t decoded_count;
    bool has_unsets;
    bool is_set[MOST_STREAM_ROWS];
    uint64_t numbers[MOST_STREAM_ROWS];
};

/* Damage is remembered, and reads as rows with no value: see column_cursor_check. */
struct column_cursor {
    struct column_source source;
    const struct section *damaged;
    struct block_reader base;
    /* Where the last pick ended. */
    uint32_t picked_block;
    /* For each row of this window that an overlay has, the newest such, and the row's place in it.
     */
    uint32_t window;
    uint64_t patched[WINDOW_WORDS];
    struct patch {
        uint32_t overlay;
        uint32_t index;
    } * patches;
    struct overlay_reader overlays[];
};

/* It lies in the arena; NULL on failure. */
struct column_cursor *column_cursor_new(struct arena *arena, const struct column_source *source);

varve_status column_cursor_check(const struct column_cursor *cursor, varve_error *err);

void block_reader_load(struct column_cursor *cursor, struct block_reader *reader, uint32_t row);

static inline struct column_block *block_reader_reach(struct column_cursor *cursor,
                                                      struct block_reader *reader, uint32_t row)
{
    if (row - reader->block.first_row >= reader->block.rows)
        block_reader_load(cursor, reader, row);
    return &reader->block;
}

static inline struct row_values block_reader_row(struct column_cursor *cursor,
                                                 struct block_reader *reader, uint32_t row)
{
    struct column_block *block = block_reader_reach(cursor, reader, row);
    return column_block_row(block, row - block->first_row);
}

/* The places [first, end) of a window, which one block of the base holds. A place plus `shift` is a
 * row of the block. */
struct piece {
    struct column_block *block;
    uint32_t first;
    uint32_t end;
    uint32_t shift;
};

/* `*piece` is zeroed for the first. False after the last. Blocks with no wanted place are passed
 * over; with NULL, all are wanted. */
bool column_cursor_next_piece(struct column_cursor *cursor, uint32_t window, const uint64_t *wanted,
                              struct piece *piece);

/* Fills in `patched` and `patches`. */
void column_cursor_enter(struct column_cursor *cursor, uint32_t window);

/* The first row from `row` on that any overlay has; NO_MORE_ROWS if none. */
uint32_t column_cursor_next_patched(struct column_cursor *cursor, uint32_t row);

static inline struct row_values column_cursor_patch(struct column_cursor *cursor, uint32_t place)
{
    struct patch patch = cursor->patches[place];
    return block_reader_row(cursor, &cursor->overlays[patch.overlay].values, patch.index);
}

/* The values last until the cursor's next call. Ascending rows are the fast way. */
static inline struct row_values column_cursor_get(struct column_cursor *cursor, uint32_t row)
{
    if (cursor->source.overlay_count > 0) {
        if (cursor->window != row / WINDOW_ROWS)
            column_cursor_enter(cursor, row / WINDOW_ROWS);
        if (bitmap_get(cursor->patched, row % WINDOW_ROWS))
            return column_cursor_patch(cursor, row % WINDOW_ROWS);
    }
    return block_reader_row(cursor, &cursor->base, row);
}

struct number_window {
    /* The wanted rows that have a value. */
    uint64_t present[WINDOW_WORDS];
    uint64_t numbers[WINDOW_ROWS];
};

static inline bool field_has_one_number(const struct field *field)
{
    return field_column(field) == COLUMN_NUMBERS && !field->multi;
}

/* The quick way to read such a field. `wanted` has a bit for each row of the window to read. */
void column_cursor_numbers(struct column_cursor *cursor, uint32_t window, const uint64_t *wanted,
                           struct number_window *out);

#define MOST_PICKED_ROWS WINDOW_ROWS

struct picked {
    /* For each row: its number, or the code of its string among the base's shared ones. */
    uint64_t numbers[MOST_PICKED_ROWS];
    /* The places, ascending, of the rows that were not served. Their numbers are 0. */
    uint32_t other_count;
    uint16_t others[MOST_PICKED_ROWS];
};

/* The quick way to read some ascending rows. It serves those that lie in flat blocks, unless an
 * overlay gives them anything but one number; the others are for column_cursor_get. Codes are not
 * checked. */
void column_cursor_pick(struct column_cursor *cursor, const uint32_t *rows, uint32_t count,
                        struct picked *out);

/* For a field with one number. Gives each window a number that none of its own is below, once both
 * have had `flip` applied to their bits. A window with no value may get UINT64_MAX. */
void column_cursor_find_floors(struct column_cursor *cursor, uint64_t flip, uint64_t *floors);

/* NULL if the base is not a column. */
static inline const struct string_table *column_cursor_shared(const struct column_cursor *cursor)
{
    const struct section *base = cursor->source.base;
    return base && base->representation == REPRESENTATION_COLUMN ? &column_section_of(base)->shared
                                                                 : NULL;
}

/* Copies a window's part of a segment's bitmap; NULL stands for every row. */
void window_from_bitmap(uint64_t *bits, const uint64_t *bitmap, uint32_t window,
                        uint32_t segment_rows);

/* The bits of the places [first, end) that lie in one word of a window. Some do. */
static inline uint64_t window_span(uint32_t word, uint32_t first, uint32_t end)
{
    uint32_t start = word * 64;
    uint64_t bits = first > start ? UINT64_MAX << (first - start) : UINT64_MAX;
    return end - start < 64 ? bits & ((UINT64_C(1) << (end - start)) - 1) : bits;
}

/* The piece's wanted places that no overlay has, once the cursor has entered the window. */
static inline void piece_unpatched(const struct column_cursor *cursor, struct piece piece,
                                   const uint64_t *wanted, uint64_t *bits)
{
    memset(bits, 0, WINDOW_WORDS * sizeof *bits);
    for (uint32_t word = piece.first / 64; word * 64 < piece.end; word++)
        bits[word] =
            wanted[word] & ~cursor->patched[word] & window_span(word, piece.first, piece.end);
}

/* The wanted places that some overlay has. */
static inline void window_patched(const struct column_cursor *cursor, const uint64_t *wanted,
                                  uint64_t *bits)
{
    for (size_t word = 0; word < WINDOW_WORDS; word++)
        bits[word] = wanted[word] & cursor->patched[word];
}

static inline uint32_t window_count(const uint64_t *bits)
{
    uint32_t count = 0;
    for (size_t i = 0; i < WINDOW_WORDS; i++)
        count += count_bits(bits[i]);
    return count;
}

/* Runs its body with `place` set to that of each bit of a window, in order. `break` does not leave
 * it. */
// NOLINTBEGIN(bugprone-macro-parentheses): `place` is a name that is being declared.
#define EACH_PLACE(place, bits)                                                          \
    for (uint32_t word_start = 0, place = 0; word_start < WINDOW_ROWS; word_start += 64) \
        for (uint64_t word_left = (bits)[word_start / 64];                               \
             word_left != 0 && (place = word_start + take_lowest_bit(&word_left), true);)
// NOLINTEND(bugprone-macro-parentheses)
