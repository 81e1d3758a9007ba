#include "libreader/collect/facet.h"

#define FEWEST_SLOTS 64
#define ENTRIES(facet) BUFFER_ITEMS(&(facet)->entries, struct facet_entry)
#define ENTRY_COUNT(facet) BUFFER_COUNT(&(facet)->entries, struct facet_entry)

varve_status facet_enter(struct facet *facet, const struct pass *pass, varve_error *err)
{
    facet->cached_load = UINT32_MAX;
    return pass_open_column(pass, facet->field, &facet->cursor, err);
}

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

static inline uint32_t entry_of(struct facet *facet, struct row_values values, uint32_t index)
{
    struct column_block *block = values.block;
    if (block != &facet->cursor->base.block || !column_block_has_repeats(block) ||
        block->string_count > FACET_CACHED_CODES)
        return find_or_add(facet, row_value(values, index));
    if (facet->cached_load != facet->cursor->base_loads) {
        facet->cached_load = facet->cursor->base_loads;
        memset(facet->by_code, 0, block->string_count * sizeof *facet->by_code);
    }
    uint32_t *known = &facet->by_code[column_block_code(block, values.first + index)];
    if (*known == 0)
        *known = find_or_add(facet, row_value(values, index));
    return *known;
}

varve_status facet_visit(struct facet *facet, const struct match_window *window, varve_error *err)
{
    EACH_PLACE (place, window->bits) {
        struct row_values values =
            column_cursor_get(facet->cursor, window->number * WINDOW_ROWS + place);
        uint64_t document = ++facet->documents;
        for (uint32_t i = 0; i < values.count; i++) {
            uint32_t found = entry_of(facet, values, i);
            if (found == 0)
                return fail_memory(err);
            struct facet_entry *entry = &ENTRIES(facet)[found - 1];
            entry->count += entry->document != document;
            entry->document = document;
        }
    }
    return column_cursor_check(facet->cursor, err);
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
