/* The register types of the vector kernels. Each instruction set's file defines LANES, includes
 * this, supplies the steps that are declared below, and then includes the kernels themselves.
 * Sixteen lanes are always worked on, in however many registers, so that floats are added in one
 * order. */
#pragma once

#include <math.h>

#include "io/base/limits.h"
#include "io/simd/vectors.h"

#define PARTS (VECTOR_LANES / LANES)
#define INLINE static inline __attribute__((always_inline))

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));

INLINE floats load_floats(const void *at)
{
    floats value;
    memcpy(&value, at, sizeof value);
    return value;
}

INLINE void store_floats(void *at, floats value)
{
    memcpy(at, &value, sizeof value);
}

INLINE ints load_ints(const void *at)
{
    ints value;
    memcpy(&value, at, sizeof value);
    return value;
}

/* Word `index` in every lane. */
INLINE ints spread_word(const void *words, size_t index)
{
    return (ints){0} + (int32_t)u32_at(words, index);
}

INLINE floats to_floats(ints value)
{
    return __builtin_convertvector(value, floats);
}

/* All ones in the first `count` of the sixteen lanes. */
INLINE ints first_lanes(uint32_t count, unsigned part)
{
    static const int32_t window[2 * VECTOR_LANES] = {-1, -1, -1, -1, -1, -1, -1, -1,
                                                     -1, -1, -1, -1, -1, -1, -1, -1};
    return load_ints(window + VECTOR_LANES - count + part * LANES);
}

INLINE floats load_halves(const uint8_t *at);
INLINE floats load_bytes(const uint8_t *at);
/* Adds to each lane the products of its four unsigned bytes and its four signed ones. No two
 * neighbouring products overflow 16 bits together. */
INLINE ints add_products(ints sums, ints unsigned_bytes, ints signed_bytes);
/* Replaces each byte, which is below 16, by that entry of the table. */
INLINE ints look_up(const uint8_t table[16], ints bytes);
INLINE ints count_lane_bits(ints words);
/* A bit for each lane that is above the floor. */
INLINE uint32_t lanes_above(floats values, float floor);
/* The stages of a Walsh-Hadamard transform that lie within one register, nearest lanes first. */
INLINE floats butterflies(floats values);
/* The least of sixteen that are not negative. */
INLINE int32_t least_lane(const ints values[PARTS]);
/* For each of a block's entries, the sum of its choices' values in the table. */
INLINE void sum_choices(const struct scan_table *table, const uint8_t *codes, size_t stride,
                        ints sums[PARTS]);
