/* Numbers the distinct words of a batch, as they are written. Each is then analysed only once. */
#pragma once

#include "io/base/buffer.h"

struct word_slot {
    /* The word's first eight bytes, so that a short word is matched without leaving the slot. */
    uint64_t head;
    uint32_t size;
    uint32_t number;
};

struct word_table {
    struct word_slot *slots;
    size_t slot_count;
    uint64_t seed;
    /* Of struct bytes, by number. The text that they point into outlives the table. */
    struct buffer words;
};

/* `seed` keeps anyone from choosing words that collide. */
varve_status word_table_open(struct word_table *table, size_t text_bytes, uint64_t seed,
                             varve_error *err);
void word_table_clear(struct word_table *table);

static inline uint32_t word_table_count(const struct word_table *table)
{
    return (uint32_t)BUFFER_COUNT(&table->words, struct bytes);
}

/* Numbers `count` words, none empty, that lie in text which ends at `text_end`. */
varve_status word_table_number(struct word_table *table, const struct bytes *words, size_t count,
                               const uint8_t *text_end, uint32_t *numbers, varve_error *err);
