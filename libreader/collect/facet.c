#include "libreader/collect/facet.h"

#include "io/format/values/values.h"

#define FEWEST_SLOTS 256
#define FEWEST_ROWS_PER_TOTAL 8
#define MOST_SORTED_BY_INSERTION 32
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

varve_status facet_enter(struct facet *facet, const struct pass *pass, varve_error *err)
{
    TRY(pass_open_column(pass, facet->field, &facet->cursor, err));
    const struct string_table *shared = column_cursor_shared(facet->cursor);
    size_t size = (shared ? shared->count : 0) * sizeof(uint32_t);
    facet->tallies = arena_zeroed(pass->context.arena, size);
    facet->last_rows = arena_zeroed(pass->context.arena, facet->field->multi ? size : 0);
    facet->step = 1;
    facet->own_table = NULL;
    facet->own_entries = ARENA_ARRAY(pass->context.arena, uint32_t, MOST_OWN_CODES);
    return facet->tallies && facet->last_rows && facet->own_entries ? VARVE_OK : fail_memory(err);
}

varve_status facet_leave(struct facet *facet, varve_error *err)
{
    const struct string_table *shared = column_cursor_shared(facet->cursor);
    bool damaged = false;
    for (uint32_t code = 0; shared && code < shared->count; code++) {
        if (facet->tallies[code] == 0)
            continue;
        struct column_value value = {.string = string_table_get(shared, code, &damaged)};
        uint32_t found = find_or_add(facet, value);
        if (found == 0)
            return fail_memory(err);
        ENTRIES(facet)[found - 1].count += (uint64_t)(facet->step * facet->tallies[code]);
    }
    return damaged ? fail_section(err, facet->cursor->source.base)
                   : column_cursor_check(facet->cursor, err);
}

/* Where a block's strings repeat, each is looked up once. */
static uint32_t find_entry(struct facet *facet, struct row_values values, uint32_t index)
{
    struct column_block *block = values.block;
    if (!block->has_codes)
        return find_or_add(facet, row_value(values, index));
    if (facet->own_table != block->strings.bytes.data)
        memset(facet->own_entries, 0, block->strings.count * sizeof *facet->own_entries);
    facet->own_table = block->strings.bytes.data;
    uint32_t *entry = &facet->own_entries[column_block_code(block, values.first + index)];
    if (*entry == 0)
        *entry = find_or_add(facet, row_value(values, index));
    return *entry;
}

static void tally_row(struct facet *facet, uint32_t row, struct row_values values)
{
    for (uint32_t i = 0; i < values.count; i++) {
        uint32_t code = column_block_code(values.block, values.first + i);
        facet->tallies[code] += values.count == 1 || facet->last_rows[code] != row + 1;
        if (values.count > 1)
            facet->last_rows[code] = row + 1;
    }
}

/* The functions that count are false if memory ran out. */
static bool count_row(struct facet *facet, uint32_t row)
{
    struct row_values values = column_cursor_get(facet->cursor, row);
    if (values.block->shares_strings) {
        tally_row(facet, row, values);
        return true;
    }
    uint64_t document = ++facet->documents;
    for (uint32_t i = 0; i < values.count; i++) {
        uint32_t found = find_entry(facet, values, i);
        if (found == 0)
            return false;
        struct facet_entry *entry = &ENTRIES(facet)[found - 1];
        entry->count += entry->document != document ? (uint64_t)facet->step : 0;
        entry->document = document;
    }
    return true;
}

static bool count_numbers(struct facet *facet, const struct picked *picked, uint32_t count)
{
    uint64_t is_other[MOST_PICKED_ROWS / 64] = {0};
    for (uint32_t i = 0; i < picked->other_count; i++)
        bitmap_set(is_other, picked->others[i]);
    for (uint32_t i = 0; i < count; i++) {
        if (bitmap_get(is_other, i))
            continue;
        uint32_t found = find_or_add(facet, (struct column_value){.number = picked->numbers[i]});
        if (found == 0)
            return false;
        ENTRIES(facet)[found - 1].count++;
    }
    return true;
}

static bool count_codes(struct facet *facet, const struct picked *picked, uint32_t count)
{
    uint32_t code_count = column_cursor_shared(facet->cursor)->count;
    uint32_t *tallies = facet->tallies;
    for (uint32_t i = 0; i < count; i++) {
        if (picked->numbers[i] < code_count)
            tallies[picked->numbers[i]]++;
        else
            facet->cursor->damaged = facet->cursor->source.base;
    }
    tallies[0] -= picked->other_count;
    return true;
}

varve_status facet_visit(struct facet *facet, const struct matches *matches, varve_error *err)
{
    struct picked picked;
    column_cursor_pick(facet->cursor, matches->rows, matches->count, &picked);
    bool has_numbers = field_column(facet->field) == COLUMN_NUMBERS;
    bool has_room = picked.other_count == matches->count ||
                    (has_numbers ? count_numbers : count_codes)(facet, &picked, matches->count);
    for (uint32_t i = 0; has_room && i < picked.other_count; i++)
        has_room = count_row(facet, matches->rows[picked.others[i]]);
    return has_room ? VARVE_OK : fail_memory(err);
}

/* Shared strings are short enough. */
static bool block_has_postings(const struct section *section, uint32_t index)
{
    struct row_block stored;
    if (row_blocks_get(section, index, &stored, NULL) != VARVE_OK || stored.bytes.size == 0)
        return false;
    if (stored.bytes.data[0] > SHARES_STRINGS)
        return true;
    struct column_block block;
    if (column_block_open(section, &stored, &block, NULL) != VARVE_OK)
        return false;
    for (uint32_t code = 0; code < block.strings.count; code++)
        if (!value_has_postings(column_block_string(&block, code)))
            return false;
    return !block.damaged;
}

bool facet_knows_totals(const struct facet *facet)
{
    const struct column_source *source = &facet->cursor->source;
    if (!source->postings || !source->base || source->overlay_count > 0)
        return false;
    const struct text_footer *footer = &text_section_of(source->postings)->footer;
    if ((uint64_t)footer->run_count * footer->run_terms > source->rows / FEWEST_ROWS_PER_TOTAL)
        return false;
    for (uint32_t index = 0; index < row_blocks_of(source->base)->count; index++)
        if (!block_has_postings(source->base, index))
            return false;
    return true;
}

varve_status facet_add_totals(struct facet *facet, struct arena *arena, varve_error *err)
{
    const struct section *postings = facet->cursor->source.postings;
    struct term_cursor cursor;
    for (term_cursor_seek(&cursor, postings, bytes_of("")); !cursor.at_end;
         term_cursor_next(&cursor)) {
        struct column_value value = {.string = arena_copy(arena, term_cursor_term(&cursor))};
        uint32_t found = value.string.data ? find_or_add(facet, value) : 0;
        if (found == 0)
            return fail_memory(err);
        ENTRIES(facet)[found - 1].count += cursor.info.rows;
    }
    facet->step = -1;
    return cursor.damaged ? fail_section(err, postings) : VARVE_OK;
}

static inline int compare_entries(const void *left, const void *right)
{
    const struct facet_entry *a = left;
    const struct facet_entry *b = right;
    return a->count != b->count ? ORDER(b->count, a->count)
                                : column_value_compare(&a->value, &b->value);
}

/* These two leave the best at the front, in order, and return how many. */

static size_t keep_few(struct facet_entry *entries, size_t count, size_t limit)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct facet_entry entry = entries[i];
        if (kept == limit && compare_entries(&entry, &entries[limit - 1]) > 0)
            continue;
        kept += kept < limit;
        size_t at = kept - 1;
        for (; at > 0 && compare_entries(&entry, &entries[at - 1]) < 0; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
    return kept;
}

/* They are cut back whenever there are twice too many, so that a column of distinct values is not
 * sorted whole. */
static size_t keep_many(struct facet_entry *entries, size_t count, size_t limit)
{
    size_t kept = 0;
    bool has_cut = false;
    for (size_t i = 0; i < count; i++) {
        if (!has_cut || compare_entries(&entries[i], &entries[limit - 1]) < 0)
            entries[kept++] = entries[i];
        if (kept < 2 * limit && i + 1 < count)
            continue;
        qsort(entries, kept, sizeof *entries, compare_entries);
        kept = LESSER(kept, limit);
        has_cut = true;
    }
    return kept;
}

void facet_finish(struct facet *facet, size_t limit)
{
    size_t kept = (limit <= MOST_SORTED_BY_INSERTION ? keep_few : keep_many)(
        ENTRIES(facet), ENTRY_COUNT(facet), limit);
    while (kept > 0 && ENTRIES(facet)[kept - 1].count == 0)
        kept--;
    facet->entries.size = kept * sizeof(struct facet_entry);
}

void facet_clear(struct facet *facet)
{
    buffer_clear(&facet->entries);
    free(facet->slots);
}
