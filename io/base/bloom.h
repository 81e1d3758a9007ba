/* A Bloom filter in which a hash sets five bits of one word, so that a test reads memory once.
 * Stored filters depend on these functions. */
#pragma once

#include "io/base/bytes.h"

static inline size_t bloom_word(uint32_t word_count, uint64_t hash)
{
    return (hash >> 32) * word_count >> 32;
}

static inline uint64_t bloom_bits(uint64_t hash)
{
    uint64_t bits = 0;
    for (unsigned shift = 0; shift < 30; shift += 6)
        bits |= UINT64_C(1) << (hash >> shift & 63);
    return bits;
}

static inline bool bloom_may_have(const void *words, uint32_t word_count, uint64_t hash)
{
    uint64_t bits = bloom_bits(hash);
    return (u64_at(words, bloom_word(word_count, hash)) & bits) == bits;
}
