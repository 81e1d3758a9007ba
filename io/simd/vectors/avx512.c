/* The vector kernels for AVX-512 with VBMI, VNNI and VPOPCNTDQ. */
#include <immintrin.h>

#define LANES 16
#include "io/simd/vectors/arithmetic.h"
#include "io/simd/vectors/assign.h"

/* Of a ternary-logic instruction: (a & b) | c. */
#define AND_THEN_OR 0xEA
/* So many distances share a 64-bit sum, 16 bits each. */
#define PACKED_DISTANCES 4
#define NEIGHBOURS 8

_Static_assert(MAX_VECTOR_DIM <= UINT16_MAX, "a Hamming distance fits in 16 bits");

INLINE floats load_halves(const uint8_t *at)
{
    return _mm512_cvtph_ps(_mm256_loadu_si256((const void *)at));
}

INLINE floats load_bytes(const uint8_t *at)
{
    return to_floats((ints)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)at)));
}

INLINE ints add_products(ints sums, ints unsigned_bytes, ints signed_bytes)
{
    return (ints)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)unsigned_bytes, (__m512i)signed_bytes);
}

INLINE ints look_up(const uint8_t table[16], ints bytes)
{
    __m512i all = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)table));
    return (ints)_mm512_shuffle_epi8(all, (__m512i)bytes);
}

INLINE ints count_lane_bits(ints words)
{
    return (ints)_mm512_popcnt_epi32((__m512i)words);
}

INLINE uint32_t lanes_above(floats values, float floor)
{
    return _mm512_cmp_ps_mask(values, _mm512_set1_ps(floor), _CMP_GT_OQ);
}

/* The later lane of each pair is in `later`, and gets the difference. */
INLINE floats butterfly(floats values, floats partners, __mmask16 later)
{
    return _mm512_mask_sub_ps(values + partners, later, partners, values);
}

INLINE floats butterflies(floats values)
{
    values = butterfly(values, _mm512_permute_ps(values, 0xB1), 0xAAAA);
    values = butterfly(values, _mm512_permute_ps(values, 0x4E), 0xCCCC);
    values = butterfly(values, _mm512_shuffle_f32x4(values, values, 0xB1), 0xF0F0);
    return butterfly(values, _mm512_shuffle_f32x4(values, values, 0x4E), 0xFF00);
}

INLINE int32_t least_lane(const ints values[PARTS])
{
    return _mm512_reduce_min_epi32((__m512i)values[0]);
}

/* One permutation looks in four tables: a byte's place in its word chooses among them. */
INLINE ints add_choices(ints sums, const int8_t *values, ints choices)
{
    __m512i places = _mm512_ternarylogic_epi32((__m512i)choices, _mm512_set1_epi32(LOW_HALVES),
                                               _mm512_set1_epi32(0x30201000), AND_THEN_OR);
    __m512i found = _mm512_permutexvar_epi8(places, (__m512i)load_ints(values));
    return add_products(sums, (ints)_mm512_set1_epi8(1), (ints)found);
}

INLINE void sum_choices(const struct scan_table *table, const uint8_t *codes, size_t stride,
                        ints sums[PARTS])
{
    ints low = {0};
    ints high = {0};
    for (size_t word = 0; word < table->code_words; word++) {
        const int8_t *values = table->first.values + word * 8 * CENTRES;
        ints choices = load_ints(codes + word * stride);
        low = add_choices(low, values, choices);
        high = add_choices(high, values + 4 * CENTRES, choices >> 4);
    }
    sums[0] = low + high;
}

INLINE __m512i count_differences(size_t bytes, const uint8_t *query, const uint8_t *vector)
{
    __m512i counts = _mm512_setzero_si512();
    size_t at = 0;
    for (; at + sizeof counts < bytes; at += sizeof counts) {
        prefetch_past(vector, at + EXACT_AHEAD_BYTES);
        counts += _mm512_popcnt_epi64((__m512i)(load_ints(vector + at) ^ load_ints(query + at)));
    }
    prefetch_past(vector, at + EXACT_AHEAD_BYTES);
    __m512i last = _mm512_maskz_loadu_epi8(UINT64_MAX >> (at + sizeof counts - bytes), vector + at);
    return counts + _mm512_popcnt_epi64(last ^ (__m512i)load_ints(query + at));
}

/* Eight neighbouring vectors of at most eight words fill as many registers as each has words. Every
 * word's count becomes a byte, the bytes are sorted by vector, and one instruction adds each
 * eight. */
INLINE uint32_t score_neighbours(size_t words, const uint8_t *query, const uint8_t *first,
                                 uint32_t count, float *scores)
{
    uint64_t repeated[NEIGHBOURS * NEIGHBOURS];
    uint8_t places[NEIGHBOURS * NEIGHBOURS];
    for (size_t word = 0; word < NEIGHBOURS * words; word++) {
        repeated[word] = u64_at(query, word % words);
        places[word / words * 8 + word % words] = (uint8_t)(word % 8 * 8 + word / 8);
    }
    __mmask64 used = UINT64_C(0x0101010101010101) * ((1U << words) - 1);
    __m512i order = _mm512_maskz_loadu_epi8(used, places);
    uint32_t done = 0;
    for (; done + NEIGHBOURS <= count; done += NEIGHBOURS) {
        __m512i counts = _mm512_setzero_si512();
        for (size_t i = 0; i < words; i++) {
            const uint8_t *at = first + (done * words + i * 8) * sizeof *repeated;
            prefetch_past(at, EXACT_AHEAD_BYTES);
            counts |= _mm512_slli_epi64(
                _mm512_popcnt_epi64((__m512i)(load_ints(at) ^ load_ints(repeated + i * 8))), 8 * i);
        }
        __m512i sums = _mm512_sad_epu8(_mm512_maskz_permutexvar_epi8(used, order, counts),
                                       _mm512_setzero_si512());
        _mm256_storeu_ps(scores + done, _mm256_cvtepi32_ps(_mm512_cvtepi64_epi32(-sums)));
    }
    return done;
}

/* Returns how many it has scored: none, unless the numbers count up and the size is a usual one. */
static uint32_t score_if_neighbours(size_t bytes, const uint8_t *query, const uint8_t *values,
                                    const uint32_t *numbers, uint32_t count, float *scores)
{
    uint32_t gaps = count < NEIGHBOURS;
    for (uint32_t i = 1; i < count; i++)
        gaps |= numbers[i] - numbers[i - 1] - 1;
    if (gaps != 0)
        return 0;
    const uint8_t *first = values + numbers[0] * bytes;
    switch (bytes) {
    case 8:
        return score_neighbours(1, query, first, count, scores);
    case 16:
        return score_neighbours(2, query, first, count, scores);
    case 32:
        return score_neighbours(4, query, first, count, scores);
    case 48:
        return score_neighbours(6, query, first, count, scores);
    case 64:
        return score_neighbours(8, query, first, count, scores);
    default:
        return 0;
    }
}

static void score_bits(size_t bytes, const uint8_t *query, const uint8_t *values,
                       const uint32_t *numbers, uint32_t count, float *scores)
{
    uint32_t done = score_if_neighbours(bytes, query, values, numbers, count, scores);
    for (; bytes > 16 && done + PACKED_DISTANCES <= count; done += PACKED_DISTANCES) {
        __m512i packed = _mm512_setzero_si512();
#pragma GCC unroll 4
        for (unsigned i = 0; i < PACKED_DISTANCES; i++)
            packed |= _mm512_slli_epi64(
                count_differences(bytes, query, values + numbers[done + i] * bytes), 16 * i);
        __m128i distances = _mm_cvtepu16_epi32(_mm_cvtsi64_si128(_mm512_reduce_add_epi64(packed)));
        _mm_storeu_ps(scores + done,
                      _mm_cvtepi32_ps(_mm_sub_epi32(_mm_setzero_si128(), distances)));
    }
    score_bits_by_words(bytes, query, values, numbers + done, count - done, scores + done);
}

const struct vector_kernels avx512_vector_kernels = VECTOR_KERNELS("avx512");
