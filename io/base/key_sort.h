/* Sorts 64-bit keys whose upper half is what they are sorted by, and whose lower half is a load. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline uint64_t key_of(uint32_t upper, uint32_t lower)
{
    return (uint64_t)upper << 32 | lower;
}

static inline uint32_t upper_half(uint64_t key)
{
    return (uint32_t)(key >> 32);
}

/* Equal ones keep their order. `spare` has room for as many keys. */
void sort_by_upper_half(uint64_t *keys, uint64_t *spare, size_t count);
