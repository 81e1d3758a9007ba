/* The vector kernels for any processor. */
#define LANES 4
#include "io/simd/vectors/arithmetic.h"
#include "io/simd/vectors/assign.h"

INLINE floats load_halves(const uint8_t *at)
{
    return (floats){half_to_float(load_u16(at)), half_to_float(load_u16(at + 2)),
                    half_to_float(load_u16(at + 4)), half_to_float(load_u16(at + 6))};
}

INLINE floats load_bytes(const uint8_t *at)
{
    return to_floats((ints){at[0], at[1], at[2], at[3]});
}

INLINE ints add_products(ints sums, ints unsigned_bytes, ints signed_bytes)
{
    typedef uint16_t unsigned_pairs __attribute__((vector_size(sizeof(ints))));
    typedef int16_t signed_pairs __attribute__((vector_size(sizeof(ints))));
    typedef uint32_t words __attribute__((vector_size(sizeof(ints))));
    unsigned_pairs left = (unsigned_pairs)unsigned_bytes;
    unsigned_pairs even = (unsigned_pairs)((signed_pairs)((unsigned_pairs)signed_bytes << 8) >> 8);
    unsigned_pairs odd = (unsigned_pairs)((signed_pairs)signed_bytes >> 8);
    words pairs = (words)((left & 0xFF) * even + (left >> 8) * odd);
    return sums + ((ints)(pairs << 16) >> 16) + ((ints)pairs >> 16);
}

INLINE ints look_up(const uint8_t table[16], ints bytes)
{
    uint8_t found[sizeof bytes];
    memcpy(found, &bytes, sizeof found);
    for (size_t i = 0; i < sizeof found; i++)
        found[i] = table[found[i]];
    return load_ints(found);
}

INLINE ints count_lane_bits(ints words)
{
    for (size_t lane = 0; lane < LANES; lane++)
        words[lane] = __builtin_popcount((uint32_t)words[lane]);
    return words;
}

INLINE uint32_t lanes_above(floats values, float floor)
{
    ints bits = (values > floor) & (ints){1, 2, 4, 8};
    return (uint32_t)(bits[0] | bits[1] | bits[2] | bits[3]);
}

INLINE floats butterflies(floats values)
{
    floats pairs = {values[0] + values[1], values[0] - values[1], values[2] + values[3],
                    values[2] - values[3]};
    return (floats){pairs[0] + pairs[2], pairs[1] + pairs[3], pairs[0] - pairs[2],
                    pairs[1] - pairs[3]};
}

INLINE int32_t least_lane(const ints values[PARTS])
{
    int32_t least = INT32_MAX;
    for (size_t lane = 0; lane < VECTOR_LANES; lane++)
        least = LESSER(least, values[lane / LANES][lane % LANES]);
    return least;
}

INLINE void sum_choices(const struct scan_table *table, const uint8_t *codes, size_t stride,
                        ints sums[PARTS])
{
    int32_t found[BLOCK_ENTRIES] = {0};
    for (size_t word = 0; word < table->code_words; word++) {
        const int8_t *values = table->first.values + word * 8 * CENTRES;
        for (size_t entry = 0; entry < stride / sizeof(uint32_t); entry++) {
            const uint8_t *bytes = codes + word * stride + entry * sizeof(uint32_t);
            for (size_t i = 0; i < 4; i++)
                found[entry] += values[i * CENTRES + bytes[i] % CENTRES] +
                                values[(4 + i) * CENTRES + bytes[i] / CENTRES];
        }
    }
    memcpy(sums, found, sizeof found);
}

static void score_bits(size_t bytes, const uint8_t *query, const uint8_t *values,
                       const uint32_t *numbers, uint32_t count, float *scores)
{
    score_bits_by_words(bytes, query, values, numbers, count, scores);
}

const struct vector_kernels portable_vector_kernels = VECTOR_KERNELS("portable");
