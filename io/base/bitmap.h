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
