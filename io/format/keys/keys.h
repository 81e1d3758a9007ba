/* The key table: each row's key and content hash, and a hash table from key to row behind a Bloom
 * filter. A key finds at most one row of a segment. docs/format/keys.md. */
#pragma once

#include "io/base/bloom.h"
#include "io/base/hash.h"
#include "io/format/segment/segment.h"

/* Entries have no offsets of their own; one is kept for each group of rows. */
#define KEY_GROUP_ROWS 4

struct key_entry {
    struct bytes key;
    /* Its data is NULL if the document has none. */
    struct bytes content_hash;
};

static inline void key_entry_encode(const struct key_entry *entry, struct buffer *out)
{
    bool has_hash = entry->content_hash.data != NULL;
    buffer_varint(out, entry->key.size << 1 | has_hash);
    buffer_bytes(out, entry->key);
    if (has_hash)
        buffer_sized(out, entry->content_hash);
}

static inline size_t key_entry_bytes(const struct key_entry *entry)
{
    struct bytes hash = entry->content_hash;
    return varint_bytes(entry->key.size << 1) + entry->key.size +
           (hash.data ? varint_bytes(hash.size) + hash.size : 0);
}

static inline struct key_entry key_entry_decode(struct cursor *in)
{
    uint64_t header = cursor_varint(in);
    struct key_entry entry = {.key = cursor_bytes(in, header >> 1)};
    if (header & 1)
        entry.content_hash = cursor_sized(in);
    return entry;
}

/* Seeded by the index, so that nobody can choose keys that collide, and one hash serves all of
 * its segments. */
static inline uint64_t key_hash(const struct index_id *index, struct bytes key)
{
    return hash_bytes(key, load_u64(index->bytes));
}

/* What a key's hash says about where it lies in a table of a given shape. */
struct key_table_shape {
    uint32_t bloom_words;
    /* A search starts at one of the first `home_count` slots, and never wraps around. */
    uint32_t home_count;
    /* A slot holds its row plus one in these bits, and part of the hash in the rest. */
    uint32_t row_mask;
};

static inline uint32_t key_row_mask(uint32_t rows)
{
    return (UINT32_C(1) << bit_width(rows)) - 1;
}

static inline uint32_t key_first_slot(const struct key_table_shape *shape, uint64_t hash)
{
    return (uint32_t)((hash >> 32) * shape->home_count >> 32);
}

static inline uint32_t key_fingerprint(const struct key_table_shape *shape, uint64_t hash)
{
    return (uint32_t)hash & ~shape->row_mask;
}

struct key_table {
    struct key_table_shape shape;
    uint32_t slot_count;
    struct bytes entries;
    const uint8_t *group_offsets;
    const uint8_t *bloom;
    const uint8_t *slots;
};

extern const struct representation_ops keys_representation;

varve_status keys_get(const struct section *section, uint32_t row, struct key_entry *entry,
                      varve_error *err);

#define LONGEST_SHORT_KEY 63

/* The quick way to a short key with no content hash, among others like it. If its data is NULL,
 * ask keys_get. Otherwise LONGEST_SHORT_KEY bytes can be read there. */
static inline struct bytes keys_skim(const struct section *section, uint32_t row)
{
    const struct key_table *table = section->decoded;
    uint64_t offset = u64_at(table->group_offsets, row / KEY_GROUP_ROWS);
    size_t most_bytes = (size_t)KEY_GROUP_ROWS * (1 + LONGEST_SHORT_KEY);
    if (offset > table->entries.size || table->entries.size - offset < most_bytes)
        return (struct bytes){0};
    const uint8_t *at = table->entries.data + offset;
    unsigned headers = *at;
    /* No branch could predict the row's place in its group. */
    for (uint32_t i = 1; i < KEY_GROUP_ROWS; i++) {
        at += (1 + (*at >> 1 & LONGEST_SHORT_KEY)) & -(uint32_t)(i <= row % KEY_GROUP_ROWS);
        headers |= *at;
    }
    return headers & 0x81 ? (struct bytes){0} : bytes_at(at + 1, *at >> 1);
}

struct key_match {
    bool found;
    uint32_t row;
    struct key_entry entry;
};

/* The row may have died since the segment was written: the caller checks the mask. */
varve_status keys_find(const struct section *section, struct bytes key, uint64_t hash,
                       struct key_match *match, varve_error *err);

#define KEY_PREFETCH_GROUP 32

/* A lookup in a large table waits for memory four times in a row. This takes up to
 * KEY_PREFETCH_GROUP keys through those steps side by side, so that their waits overlap, and
 * keys_find then has none. */
void keys_prefetch(const struct section *section, const uint64_t *hashes, size_t count);

/* As keys_get, but it checks the pages that it reads, as keys_find does. */
varve_status keys_get_checked(const struct section *section, uint32_t row, struct key_entry *entry,
                              varve_error *err);
