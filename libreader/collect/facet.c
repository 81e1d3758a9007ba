#include "libreader/collect/facet.h"

#define FEWEST_SLOTS 64
#define MOST_COUNTED_CODES 512
#define ENTRIES(facet) BUFFER_ITEMS(&(facet)->entries, struct facet_entry)
#define ENTRY_COUNT(facet) BUFFER_COUNT(&(facet)->entries, struct facet_entry)

static uint32_t *slot_for(const struct facet *facet, const struct column_value *value)
{
    bool is_number = field_column(facet->field) == COLUMN_NUMBERS;
    for (size_t at =
             hash_bytes(is_number ? bytes_at(&value->number, sizeof value->number) : value->string,
                        facet->seed);
         ; at++) {
        uint32_t *slot = &facet->slots[at & (facet->slot_count - 1)];
        if (*slot == 0 || column_value_compare(&ENTRIES(facet)[*slot - 1].value, value) == 0)
            return slot;
    }
}

static bool grow(struct facet *facet)
{
    size_t slot_count = GREATER(facet->slot_count * 4, FEWEST_SLOTS);
    uint32_t *slots = slot_count <= UINT32_MAX ? calloc(slot_count, sizeof *slots) : NULL;
    if (!slots)
        return false;
    free(facet->slots);
    facet->slots = slots;
    facet->slot_count = slot_count;
    for (uint32_t i = 0; i < ENTRY_COUNT(facet); i++)
        *slot_for(facet, &ENTRIES(facet)[i].value) = i + 1;
    return true;
}

/* The entry's place plus one; 0 if memory ran out. */
static uint32_t find_or_add(struct facet *facet, struct column_value value)
{
    if (2 * ENTRY_COUNT(facet) >= facet->slot_count && !grow(facet))
        return 0;
    uint32_t *slot = slot_for(facet, &value);
    if (*slot == 0) {
        struct facet_entry entry = {.value = value};
        BUFFER_PUSH(&facet->entries, entry);
        *slot = facet->entries.failed ? 0 : (uint32_t)ENTRY_COUNT(facet);
    }
    return *slot;
}

/* The functions that count are false if memory ran out. */
static bool count_row(struct facet *facet, struct row_values values)
{
    uint64_t document = ++facet->documents;
    for (uint32_t i = 0; i < values.count; i++) {
        uint32_t found = find_or_add(facet, row_value(values, i));
        if (found == 0)
            return false;
        struct facet_entry *entry = &ENTRIES(facet)[found - 1];
        entry->count += entry->document != document;
        entry->document = document;
    }
    return true;
}

/* `counts` has a place for every code that the block's width can hold. */
static void tally_single_codes(struct piece piece, const uint64_t *bits, uint16_t *counts)
{
    struct packed_values packed = piece.block->codes;
    uint32_t codes[COLUMN_BLOCK_ROWS + KERNEL_WRITE_SLACK];
    kernels->unpack(packed.data, packed.width, piece.block->rows, codes);
    EACH_PLACE (place, bits)
        counts[codes[place + piece.shift]]++;
    for (uint32_t code = piece.block->string_count; code >> packed.width == 0; code++)
        piece.block->damaged |= counts[code] > 0;
}

static void tally_any_codes(struct piece piece, const uint64_t *bits, uint16_t *counts)
{
    uint16_t last_places[MOST_COUNTED_CODES];
    memset(last_places, 0xFF, sizeof last_places);
    EACH_PLACE (place, bits) {
        struct row_values values = column_block_row(piece.block, place + piece.shift);
        for (uint32_t i = 0; i < values.count; i++) {
            uint32_t code = column_block_code(piece.block, values.first + i);
            counts[code] += last_places[code] != place;
            last_places[code] = (uint16_t)place;
        }
    }
}

/* Where strings repeat, their codes are counted, and each string is looked up once. */
static bool count_codes(struct facet *facet, struct piece piece, const uint64_t *bits)
{
    struct column_block *block = piece.block;
    uint16_t counts[MOST_COUNTED_CODES] = {0};
    (block->shape == SHAPE_ONE_EACH ? tally_single_codes : tally_any_codes)(piece, bits, counts);
    for (uint32_t code = 0; code < block->string_count; code++) {
        if (counts[code] == 0)
            continue;
        uint32_t found =
            find_or_add(facet, (struct column_value){.string = column_block_string(block, code)});
        if (found == 0)
            return false;
        ENTRIES(facet)[found - 1].count += counts[code];
    }
    return true;
}

static bool count_piece(struct facet *facet, struct piece piece, const uint64_t *bits)
{
    if (column_block_has_repeats(piece.block) && piece.block->string_count <= MOST_COUNTED_CODES)
        return count_codes(facet, piece, bits);
    EACH_PLACE (place, bits)
        if (!count_row(facet, column_block_row(piece.block, place + piece.shift)))
            return false;
    return true;
}

varve_status facet_visit(struct facet *facet, const struct match_window *window, varve_error *err)
{
    struct column_cursor *cursor = facet->cursor;
    uint64_t bits[WINDOW_WORDS];
    column_cursor_enter(cursor, window->number);
    window_patched(cursor, window->bits, bits);
    EACH_PLACE (place, bits)
        if (!count_row(facet, column_cursor_patch(cursor, place)))
            return fail_memory(err);

    for (struct piece piece = {0};
         column_cursor_next_piece(cursor, window->number, window->bits, &piece);) {
        piece_unpatched(cursor, piece, window->bits, bits);
        if (!count_piece(facet, piece, bits))
            return fail_memory(err);
    }
    return column_cursor_check(cursor, err);
}

static int compare_entries(const void *left, const void *right)
{
    const struct facet_entry *a = left;
    const struct facet_entry *b = right;
    return a->count != b->count ? ORDER(b->count, a->count)
                                : column_value_compare(&a->value, &b->value);
}

/* The best gather at the front, and are cut back whenever there are twice too many, so that a
 * column of distinct values is not sorted whole. */
void facet_finish(struct facet *facet, size_t limit)
{
    struct facet_entry *entries = ENTRIES(facet);
    size_t kept = 0;
    bool has_cut = false;
    for (size_t i = 0; i < ENTRY_COUNT(facet); i++) {
        if (!has_cut || compare_entries(&entries[i], &entries[limit - 1]) < 0)
            entries[kept++] = entries[i];
        if (kept < 2 * limit && i + 1 < ENTRY_COUNT(facet))
            continue;
        qsort(entries, kept, sizeof *entries, compare_entries);
        kept = LESSER(kept, limit);
        has_cut = true;
    }
    facet->entries.size = kept * sizeof *entries;
}

void facet_clear(struct facet *facet)
{
    buffer_clear(&facet->entries);
    free(facet->slots);
}
