#include "io/format/text/word_table.h"

#include "io/base/hash.h"

#define FEWEST_SLOTS 64
#define MOST_FIRST_SLOTS 65536
#define HEAD_BYTES sizeof(uint64_t)
#define PREFETCHED_WORDS 32

static inline uint64_t head_of(struct bytes word, const uint8_t *text_end)
{
    uint64_t head = 0;
    if ((size_t)(text_end - word.data) >= HEAD_BYTES)
        head = load_u64(word.data);
    else
        memcpy(&head, word.data, word.size);
    return head & UINT64_MAX >> (8 * (HEAD_BYTES - LESSER(word.size, HEAD_BYTES)));
}

static inline uint64_t hash_word(const struct word_table *table, struct bytes word, uint64_t head)
{
    if (word.size > 2 * HEAD_BYTES)
        return hash_bytes(word, table->seed);
    uint64_t tail = word.size > HEAD_BYTES ? load_u64(word.data + word.size - HEAD_BYTES) : 0;
    unsigned __int128 product = (unsigned __int128)(head ^ table->seed) *
                                (tail ^ ~table->seed * UINT64_C(0x9E3779B97F4A7C15));
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

static varve_status set_slot_count(struct word_table *table, size_t slot_count, varve_error *err)
{
    struct word_slot *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return fail_memory(err);
    for (size_t old = 0; old < table->slot_count; old++) {
        struct word_slot slot = table->slots[old];
        if (slot.size == 0)
            continue;
        size_t at =
            hash_word(table, BUFFER_ITEMS(&table->words, struct bytes)[slot.number], slot.head);
        while (slots[at & (slot_count - 1)].size != 0)
            at++;
        slots[at & (slot_count - 1)] = slot;
    }
    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    return VARVE_OK;
}

varve_status word_table_open(struct word_table *table, size_t text_bytes, uint64_t seed,
                             varve_error *err)
{
    *table = (struct word_table){.seed = seed};
    size_t slot_count = FEWEST_SLOTS;
    while (slot_count < MOST_FIRST_SLOTS && slot_count < text_bytes / 2)
        slot_count *= 2;
    return set_slot_count(table, slot_count, err);
}

void word_table_clear(struct word_table *table)
{
    free(TAKE(table->slots));
    buffer_clear(&table->words);
}

static inline uint32_t find_or_add(struct word_table *table, struct bytes word, uint64_t head,
                                   uint64_t hash)
{
    for (;; hash++) {
        struct word_slot *slot = &table->slots[hash & (table->slot_count - 1)];
        if (slot->head == head && slot->size == word.size &&
            (word.size <= HEAD_BYTES ||
             bytes_equal(BUFFER_ITEMS(&table->words, struct bytes)[slot->number], word)))
            return slot->number;
        if (slot->size == 0) {
            *slot = (struct word_slot){head, (uint32_t)word.size, word_table_count(table)};
            BUFFER_PUSH(&table->words, word);
            return slot->number;
        }
    }
}

/* Hashing a few words before looking any up lets their cache misses overlap. */
static varve_status number_few(struct word_table *table, const struct bytes *words, size_t count,
                               const uint8_t *text_end, uint32_t *numbers, varve_error *err)
{
    if (!buffer_reserve(&table->words, count * sizeof *words))
        return fail_memory(err);
    if (2 * (word_table_count(table) + count) > table->slot_count)
        TRY(set_slot_count(table, 2 * table->slot_count, err));
    uint64_t heads[PREFETCHED_WORDS];
    uint64_t hashes[PREFETCHED_WORDS];
    for (size_t i = 0; i < count; i++) {
        heads[i] = head_of(words[i], text_end);
        hashes[i] = hash_word(table, words[i], heads[i]);
        __builtin_prefetch(&table->slots[hashes[i] & (table->slot_count - 1)]);
    }
    for (size_t i = 0; i < count; i++)
        numbers[i] = find_or_add(table, words[i], heads[i], hashes[i]);
    return VARVE_OK;
}

varve_status word_table_number(struct word_table *table, const struct bytes *words, size_t count,
                               const uint8_t *text_end, uint32_t *numbers, varve_error *err)
{
    for (size_t done = 0; done < count; done += PREFETCHED_WORDS)
        TRY(number_few(table, words + done, LESSER(count - done, PREFETCHED_WORDS), text_end,
                       numbers + done, err));
    return VARVE_OK;
}
