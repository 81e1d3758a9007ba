/* Bitmaps of 64-bit words: bit `row % 64` of word `row / 64`. */
#pragma once

#include "io/base/bytes.h"

static inline size_t bitmap_words(uint64_t bits)
{
    return divide_up(bits, 64);
}

static inline bool bitmap_get(const uint64_t *words, uint32_t bit)
{
    return words[bit / 64] >> (bit % 64) & 1;
}

static inline void bitmap_set(uint64_t *words, uint32_t bit)
{
    words[bit / 64] |= UINT64_C(1) << (bit % 64);
}

static inline void bitmap_unset(uint64_t *words, uint32_t bit)
{
    words[bit / 64] &= ~(UINT64_C(1) << (bit % 64));
}

/* Sets the first `bits` bits, and clears the rest of the last word. */
static inline void bitmap_fill(uint64_t *words, uint32_t bits)
{
    memset(words, 0xFF, bitmap_words(bits) * sizeof *words);
    if (bits % 64 != 0)
        words[bits / 64] = (UINT64_C(1) << (bits % 64)) - 1;
}

static inline uint32_t count_bits(uint64_t word)
{
    return (uint32_t)__builtin_popcountll(word);
}

/* Clears the lowest set bit of a word that has one, and returns its place. */
static inline uint32_t take_lowest_bit(uint64_t *word)
{
    uint32_t place = (uint32_t)__builtin_ctzll(*word);
    *word &= *word - 1;
    return place;
}

/* Sets the bit of each row, counting from the row `first`. Neighbours share words, and each store
 * would wait for the one before; so four parts go in turn. */
static inline void bitmap_set_each(uint64_t *words, uint32_t first, const uint32_t *rows,
                                   uint32_t count)
{
    enum {
        PARTS = 4
    };
    uint32_t part = count / PARTS;
    for (uint32_t i = 0; i < part; i++)
        for (uint32_t which = 0; which < PARTS; which++)
            bitmap_set(words, rows[which * part + i] - first);
    for (uint32_t i = PARTS * part; i < count; i++)
        bitmap_set(words, rows[i] - first);
}

/* The functions below read stored words, which need not be aligned. */

static inline bool bitmap_has(const void *words, uint32_t bit)
{
    return u64_at(words, bit / 64) >> (bit % 64) & 1;
}

static inline void bitmap_or(uint64_t *restrict words, const void *other, size_t word_count)
{
    for (size_t i = 0; i < word_count; i++)
        words[i] |= u64_at(other, i);
}

/* Whether the last word is clear past the first `bits`. */
static inline bool bitmap_ends_at(const void *words, uint32_t bits)
{
    return bits % 64 == 0 || u64_at(words, bits / 64) >> (bits % 64) == 0;
}

/* How many bits are set from `first` up to `end`, which is a bit of the bitmap too. */
static inline uint32_t bitmap_count_between(const void *words, uint32_t first, uint32_t end)
{
    uint32_t count = count_bits(u64_at(words, end / 64) & ~(UINT64_MAX << (end % 64))) -
                     count_bits(u64_at(words, first / 64) & ~(UINT64_MAX << (first % 64)));
    for (uint32_t word = first / 64; word < end / 64; word++)
        count += count_bits(u64_at(words, word));
    return count;
}
