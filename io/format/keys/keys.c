#include "io/format/keys/keys.h"

#include <unistr.h>

#include "io/base/bitmap.h"

#define FOOTER_BYTES (3 * sizeof(uint32_t))

static bool keys_apply(const struct schema *schema, const struct field *field)
{
    return field->number == schema->key;
}

static bool keys_open(const struct section *section)
{
    struct key_table *table = section->decoded;
    struct cursor in = cursor_over(section->bytes);
    struct cursor footer = cursor_over(cursor_tail(&in, FOOTER_BYTES));
    table->shape.bloom_words = cursor_u32(&footer);
    table->shape.home_count = cursor_u32(&footer);
    table->slot_count = cursor_u32(&footer);
    table->shape.row_mask = key_row_mask(section->rows);
    table->slots = cursor_tail(&in, table->slot_count * sizeof(uint32_t)).data;
    table->bloom = cursor_tail(&in, table->shape.bloom_words * sizeof(uint64_t)).data;
    table->group_offsets =
        cursor_tail(&in, divide_up(section->rows, KEY_GROUP_ROWS) * sizeof(uint64_t)).data;
    table->entries = cursor_rest(&in);
    return !in.failed && table->shape.bloom_words > 0 && table->shape.home_count > 0 &&
           table->shape.home_count < table->slot_count;
}

/* `read` gets all the entries that it has passed over, too. */
static inline varve_status read_entry(const struct section *section, uint32_t row,
                                      struct key_entry *entry, struct bytes *read, varve_error *err)
{
    const struct key_table *table = section->decoded;
    if (row >= section->rows)
        return fail_section(err, section);
    uint64_t offset = u64_at(table->group_offsets, row / KEY_GROUP_ROWS);
    struct cursor in = cursor_between(table->entries, offset, table->entries.size);
    const uint8_t *start = in.at;
    for (uint32_t i = 0; i < row % KEY_GROUP_ROWS; i++)
        key_entry_decode(&in);
    *entry = key_entry_decode(&in);
    *read = bytes_at(start, (size_t)(in.at - start));
    return in.failed ? fail_section(err, section) : VARVE_OK;
}

varve_status keys_get(const struct section *section, uint32_t row, struct key_entry *entry,
                      varve_error *err)
{
    return read_entry(section, row, entry, &(struct bytes){0}, err);
}

static varve_status check_item(const struct section *section, const uint8_t *array, size_t size,
                               uint64_t place, varve_error *err)
{
    return section_check(section, bytes_at(array + place * size, size), err);
}

/* The tables were found through the footer. */
static varve_status check_footer(const struct section *section, varve_error *err)
{
    return section_check(section, bytes_from(section->bytes, section->bytes.size - FOOTER_BYTES),
                         err);
}

varve_status keys_get_checked(const struct section *section, uint32_t row, struct key_entry *entry,
                              varve_error *err)
{
    const struct key_table *table = section->decoded;
    struct bytes read;
    TRY(read_entry(section, row, entry, &read, err));
    TRY(check_footer(section, err));
    TRY(check_item(section, table->group_offsets, sizeof(uint64_t), row / KEY_GROUP_ROWS, err));
    return section_check(section, read, err);
}

static bool bloom_passes(const struct key_table *table, uint64_t hash)
{
    return bloom_may_have(table->bloom, table->shape.bloom_words, hash);
}

varve_status keys_find(const struct section *section, struct bytes key, uint64_t hash,
                       struct key_match *match, varve_error *err)
{
    const struct key_table *table = section->decoded;
    const struct key_table_shape *shape = &table->shape;
    match->found = false;
    TRY(check_footer(section, err));
    TRY(check_item(section, table->bloom, sizeof(uint64_t), bloom_word(shape->bloom_words, hash),
                   err));
    if (!bloom_passes(table, hash))
        return VARVE_OK;
    for (uint32_t slot = key_first_slot(shape, hash); slot < table->slot_count; slot++) {
        TRY(check_item(section, table->slots, sizeof(uint32_t), slot, err));
        uint32_t held = u32_at(table->slots, slot);
        if (held == 0)
            return VARVE_OK;
        if ((held & ~shape->row_mask) != key_fingerprint(shape, hash))
            continue;
        match->row = (held & shape->row_mask) - 1;
        TRY(keys_get_checked(section, match->row, &match->entry, err));
        match->found = bytes_equal(match->entry.key, key);
        if (match->found)
            return VARVE_OK;
    }
    /* A sound table ends with an empty slot. */
    return fail_section(err, section);
}

/* The first row whose slot has the hash's fingerprint; past the last row if there is none. */
static uint32_t likely_row(const struct key_table *table, uint64_t hash)
{
    const struct key_table_shape *shape = &table->shape;
    for (uint32_t slot = key_first_slot(shape, hash); slot < table->slot_count; slot++) {
        uint32_t held = u32_at(table->slots, slot);
        if (held == 0 || (held & ~shape->row_mask) == key_fingerprint(shape, hash))
            return (held & shape->row_mask) - 1;
    }
    return UINT32_MAX;
}

void keys_prefetch(const struct section *section, const uint64_t *hashes, size_t count)
{
    const struct key_table *table = section->decoded;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(table->bloom +
                           bloom_word(table->shape.bloom_words, hashes[i]) * sizeof(uint64_t));

    uint64_t passed[KEY_PREFETCH_GROUP];
    size_t passed_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!bloom_passes(table, hashes[i]))
            continue;
        passed[passed_count++] = hashes[i];
        __builtin_prefetch(table->slots +
                           key_first_slot(&table->shape, hashes[i]) * sizeof(uint32_t));
    }

    uint32_t groups[KEY_PREFETCH_GROUP];
    for (size_t i = 0; i < passed_count; i++) {
        uint32_t row = likely_row(table, passed[i]);
        groups[i] = row < section->rows ? row / KEY_GROUP_ROWS : 0;
        __builtin_prefetch(table->group_offsets + groups[i] * sizeof(uint64_t));
    }
    for (size_t i = 0; i < passed_count; i++) {
        uint64_t offset = u64_at(table->group_offsets, groups[i]);
        /* A group of short keys often lies across two lines of the cache. */
        prefetch_past(table->entries.data, offset);
        prefetch_past(table->entries.data, offset + CACHE_LINE_BYTES * 3 / 4);
    }
}

static varve_status verify_entry(const struct section *section, uint32_t row, struct bytes key,
                                 bool is_live, varve_error *err)
{
    if (key.size == 0 || key.size > MAX_KEY_BYTES || u8_check(key.data, key.size))
        return fail_section(err, section);
    if (!is_live)
        return VARVE_OK;
    struct index_id index = artifact_index(section->artifact);
    struct key_match match;
    TRY(keys_find(section, key, key_hash(&index, key), &match, err));
    return match.found && match.row == row ? VARVE_OK : fail_section(err, section);
}

static varve_status keys_verify(const struct section *section, const uint64_t *live,
                                varve_error *err)
{
    const struct key_table *table = section->decoded;
    struct cursor in = cursor_over(table->entries);
    for (uint32_t row = 0; row < section->rows; row++) {
        uint64_t offset = (uint64_t)(in.at - table->entries.data);
        if (row % KEY_GROUP_ROWS == 0 &&
            u64_at(table->group_offsets, row / KEY_GROUP_ROWS) != offset)
            return fail_section(err, section);
        TRY(verify_entry(section, row, key_entry_decode(&in).key, !live || bitmap_get(live, row),
                         err));
    }
    return cursor_finished(&in) ? VARVE_OK : fail_section(err, section);
}

const struct representation_ops keys_representation = {
    .name = "keys",
    .applies = keys_apply,
    .decoded_size = sizeof(struct key_table),
    .open = keys_open,
    .verify = keys_verify,
};
