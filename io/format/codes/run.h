/* Single entries of a run, whose layout io/simd/vectors.h describes. */
#pragma once

#include "io/simd/vectors.h"

struct run {
    const uint8_t *data;
    uint32_t count;
    uint32_t entry_words;
};

static inline struct bytes run_bytes(struct run run)
{
    return bytes_at(run.data, (size_t)run.count * run.entry_words * sizeof(uint32_t));
}

/* At most `most` entries, from the start of a block. Unless they end the run, so do whole
 * blocks. */
static inline struct run run_part(struct run run, uint32_t start, uint32_t most)
{
    return (struct run){run.data + (size_t)start * run.entry_words * sizeof(uint32_t),
                        LESSER(run.count - start, most), run.entry_words};
}

static inline uint32_t run_word(struct run run, uint32_t place, uint32_t word)
{
    struct run block = run_part(run, place - place % BLOCK_ENTRIES, BLOCK_ENTRIES);
    return u32_at(block.data, (size_t)word * block.count + place % BLOCK_ENTRIES);
}

static inline void run_read(struct run run, uint32_t place, uint32_t *entry)
{
    struct run block = run_part(run, place - place % BLOCK_ENTRIES, BLOCK_ENTRIES);
    for (size_t word = 0; word < run.entry_words; word++)
        entry[word] = u32_at(block.data, word * block.count + place % BLOCK_ENTRIES);
}

/* `data` has room for a run of `count` entries. */
static inline void run_write(uint8_t *data, uint32_t count, uint32_t entry_words, uint32_t place,
                             const uint32_t *entry)
{
    size_t start = place - place % BLOCK_ENTRIES;
    size_t width = LESSER(count - start, BLOCK_ENTRIES);
    uint8_t *first = data + (start * entry_words + place - start) * sizeof *entry;
    for (size_t word = 0; word < entry_words; word++)
        store_u32(first + word * width * sizeof *entry, entry[word]);
}
