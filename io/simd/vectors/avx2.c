/* The vector kernels for AVX2 with F16C. */
#include <immintrin.h>

#define LANES 8
#include "io/simd/vectors/arithmetic.h"
#include "io/simd/vectors/assign.h"

/* Each word adds four bytes to a sum of 16 bits. */
#define WORDS_BEFORE_OVERFLOW 64

INLINE floats load_halves(const uint8_t *at)
{
    return _mm256_cvtph_ps(_mm_loadu_si128((const void *)at));
}

INLINE floats load_bytes(const uint8_t *at)
{
    return to_floats((ints)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)at)));
}

INLINE ints add_products(ints sums, ints unsigned_bytes, ints signed_bytes)
{
    __m256i pairs = _mm256_maddubs_epi16((__m256i)unsigned_bytes, (__m256i)signed_bytes);
    return sums + (ints)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
}

INLINE ints look_up(const uint8_t table[16], ints bytes)
{
    __m256i both = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table));
    return (ints)_mm256_shuffle_epi8(both, (__m256i)bytes);
}

INLINE ints count_lane_bits(ints words)
{
    static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    ints bytes = look_up(counts, words & LOW_HALVES) + look_up(counts, words >> 4 & LOW_HALVES);
    return add_products((ints){0}, bytes, (ints)_mm256_set1_epi8(1));
}

INLINE uint32_t lanes_above(floats values, float floor)
{
    return (uint32_t)_mm256_movemask_ps((floats)(values > floor));
}

INLINE floats butterflies(floats values)
{
    values = values * (floats){1, -1, 1, -1, 1, -1, 1, -1} + _mm256_permute_ps(values, 0xB1);
    values = values * (floats){1, 1, -1, -1, 1, 1, -1, -1} + _mm256_permute_ps(values, 0x4E);
    return values * (floats){1, 1, 1, 1, -1, -1, -1, -1} +
           _mm256_permute2f128_ps(values, values, 1);
}

INLINE int32_t least_lane(const ints values[PARTS])
{
    __m256i eight = _mm256_min_epi32((__m256i)values[0], (__m256i)values[1]);
    __m128i least =
        _mm_min_epi32(_mm256_castsi256_si128(eight), _mm256_extracti128_si256(eight, 1));
    least = _mm_min_epi32(least, _mm_shuffle_epi32(least, 0x4E));
    return _mm_cvtsi128_si32(_mm_min_epi32(least, _mm_shuffle_epi32(least, 0xB1)));
}

/* A shuffle has one table for each half of a register. So each half of `bytes` gets the same byte
 * of all sixteen entries' words. */
INLINE void transpose_words(const uint8_t *words, __m256i bytes[2])
{
    static const uint8_t by_byte[16] = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    __m256i within = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)by_byte));
    __m256i across = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    __m256i first = _mm256_shuffle_epi8((__m256i)load_ints(words), within);
    __m256i second = _mm256_shuffle_epi8((__m256i)load_ints(words + sizeof(ints)), within);
    bytes[0] = _mm256_permutevar8x32_epi32(_mm256_unpacklo_epi32(first, second), across);
    bytes[1] = _mm256_permutevar8x32_epi32(_mm256_unpackhi_epi32(first, second), across);
}

/* Sums of 16 bits: of neighbouring entries' values taken as one number, and of the odd ones
 * alone. */
struct pair_sums {
    __m256i both;
    __m256i odd;
};

INLINE void add_choices(struct pair_sums *sums, const int8_t *values, ints choices)
{
    __m256i unsigned_values =
        _mm256_xor_si256((__m256i)load_ints(values), _mm256_set1_epi8(INT8_MIN));
    __m256i found = _mm256_shuffle_epi8(unsigned_values, (__m256i)(choices & LOW_HALVES));
    sums->both = _mm256_add_epi16(sums->both, found);
    sums->odd = _mm256_add_epi16(sums->odd, _mm256_srli_epi16(found, 8));
}

INLINE ints add_halves(__m256i sums)
{
    return (ints)_mm256_cvtepu16_epi32(_mm256_castsi256_si128(sums)) +
           (ints)_mm256_cvtepu16_epi32(_mm256_extracti128_si256(sums, 1));
}

INLINE void sum_choices(const struct scan_table *table, const uint8_t *codes, size_t stride,
                        ints sums[PARTS])
{
    sums[0] = sums[1] = (ints){0} - (int32_t)table->code_words * 8 * BYTE_ZERO;
    for (size_t word = 0; word < table->code_words;) {
        struct pair_sums pairs = {0};
        for (size_t end = LESSER(word + WORDS_BEFORE_OVERFLOW, table->code_words); word < end;
             word++) {
            __m256i bytes[2];
            transpose_words(codes + word * stride, bytes);
            for (size_t i = 0; i < 2; i++) {
                const int8_t *values = table->first.values + (8 * word + 2 * i) * CENTRES;
                add_choices(&pairs, values, (ints)bytes[i]);
                add_choices(&pairs, values + 4 * CENTRES, (ints)bytes[i] >> 4);
            }
        }
        __m256i even = _mm256_sub_epi16(pairs.both, _mm256_slli_epi16(pairs.odd, 8));
        sums[0] += add_halves(_mm256_unpacklo_epi16(even, pairs.odd));
        sums[1] += add_halves(_mm256_unpackhi_epi16(even, pairs.odd));
    }
}

/* For one vector at a time, the scalar instruction is as quick as a table. */
static void score_bits(size_t bytes, const uint8_t *query, const uint8_t *values,
                       const uint32_t *numbers, uint32_t count, float *scores)
{
    score_bits_by_words(bytes, query, values, numbers, count, scores);
}

const struct vector_kernels avx2_vector_kernels = VECTOR_KERNELS("avx2");
