/* The kernels for AVX-512 with VBMI, whose byte permutation unpacks sixteen values at once. */
#include "io/simd/kernels.h"

/* The tests supply emulated intrinsics instead, so that this file is checked on any processor. */
#ifndef EMULATED_INTRINSICS
#include <immintrin.h>
#endif

#define LANES 16
/* A wider value, at its worst alignment, does not fit in four bytes. */
#define WIDEST_PERMUTED 25

struct unpacker {
    __m512i permutation;
    __m512i shifts;
    __m512i mask;
};

static inline __m512i splat(uint32_t value)
{
    return _mm512_set1_epi32((int)value);
}

static inline __m512i lane_numbers(void)
{
    return _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
}

static inline struct unpacker unpacker_for(unsigned width)
{
    __m512i bits = _mm512_mullo_epi32(lane_numbers(), splat(width));
    __m512i repeated = _mm512_mullo_epi32(_mm512_srli_epi32(bits, 3), splat(0x01010101));
    return (struct unpacker){
        .permutation = _mm512_add_epi32(repeated, splat(0x03020100)),
        .shifts = _mm512_and_si512(bits, splat(7)),
        .mask = splat((UINT32_C(1) << width) - 1),
    };
}

static inline __m512i unpack_group(const struct unpacker *unpacker, const uint8_t *in)
{
    __m512i placed = _mm512_permutexvar_epi8(unpacker->permutation, _mm512_loadu_si512(in));
    return _mm512_and_si512(_mm512_srlv_epi32(placed, unpacker->shifts), unpacker->mask);
}

static void unpack(const uint8_t *in, unsigned width, uint32_t count, uint32_t *out)
{
    if (width > WIDEST_PERMUTED) {
        portable_kernels.unpack(in, width, count, out);
        return;
    }
    struct unpacker unpacker = unpacker_for(width);
    for (uint32_t i = 0; i < count; i += LANES, in += (size_t)2 * width)
        _mm512_storeu_si512(out + i, unpack_group(&unpacker, in));
}

static inline __m512i running_sums(__m512i values)
{
#pragma GCC unroll 4
    for (uint32_t distance = 1; distance < LANES; distance *= 2) {
        __m512i sources = _mm512_sub_epi32(lane_numbers(), splat(distance));
        __mmask16 lanes = (__mmask16)(0xFFFF << distance);
        values = _mm512_add_epi32(values, _mm512_maskz_permutexvar_epi32(lanes, sources, values));
    }
    return values;
}

static void unpack_ascending(const uint8_t *in, unsigned width, uint32_t count, uint32_t before,
                             uint32_t *out)
{
    if (width > WIDEST_PERMUTED) {
        portable_kernels.unpack_ascending(in, width, count, before, out);
        return;
    }
    struct unpacker unpacker = unpacker_for(width);
    __m512i carry = splat(before);
    for (uint32_t i = 0; i < count; i += LANES, in += (size_t)2 * width) {
        __m512i sums = running_sums(_mm512_add_epi32(unpack_group(&unpacker, in), splat(1)));
        _mm512_storeu_si512(out + i, _mm512_add_epi32(sums, carry));
        carry = _mm512_add_epi32(carry, _mm512_permutexvar_epi32(splat(LANES - 1), sums));
    }
}

/* Scoring waits on scattered loads of lengths, so wider arithmetic has nothing to give it. */
static void score(const struct bm25 *bm25, struct length_table lengths, const uint32_t *rows,
                  const uint32_t *extras, uint32_t count, float *scores)
{
    avx2_kernels.score(bm25, lengths, rows, extras, count, scores);
}

static uint32_t select_above(const uint32_t *rows, const float *scores, uint32_t count, float floor,
                             uint32_t *kept_rows, float *kept_scores)
{
    __m512 floors = _mm512_set1_ps(floor);
    uint32_t kept = 0;
    uint32_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        __m512 group = _mm512_loadu_ps(scores + i);
        __mmask16 lanes = _mm512_cmp_ps_mask(group, floors, _CMP_GT_OQ);
        /* Compressing in a register and then storing is far faster on AMD than compress-store. */
        __m512i group_rows = _mm512_maskz_compress_epi32(lanes, _mm512_loadu_si512(rows + i));
        _mm512_storeu_si512(kept_rows + kept, group_rows);
        _mm512_storeu_ps(kept_scores + kept, _mm512_maskz_compress_ps(lanes, group));
        kept += (uint32_t)__builtin_popcount(lanes);
    }
    return kept + portable_kernels.select_above(rows + i, scores + i, count - i, floor,
                                                kept_rows + kept, kept_scores + kept);
}

static inline uint32_t count_below(__m512i values, __m512i row)
{
    return (uint32_t)__builtin_popcount(_mm512_cmpgt_epi32_mask(row, values));
}

/* Two steps without a branch: which sixteen entries, then which of them. */
static void locate(const uint32_t *table, const uint32_t *rows, uint32_t count, uint32_t *places)
{
    const int *entries = (const int *)table;
    const int none = INT32_MAX;
    __m512i pivots = _mm512_set_epi32(none, none, none, none, none, none, none, none, none,
                                      entries[111], entries[95], entries[79], entries[63],
                                      entries[47], entries[31], entries[15]);
    for (uint32_t i = 0; i < count; i++) {
        __m512i row = splat(rows[i]);
        uint32_t start = LANES * count_below(pivots, row);
        places[i] = start + count_below(_mm512_loadu_si512(table + start), row);
    }
}

/* Most searches end within a few lines. */
static uint32_t find_cheaper(const struct bm25 *bm25, const uint8_t *lines, uint32_t count,
                             float limit)
{
    return avx2_kernels.find_cheaper(bm25, lines, count, limit);
}

static void mark_within(const uint8_t *in, unsigned width, uint32_t count, uint32_t least,
                        uint32_t span, uint64_t *bits)
{
    if (width > WIDEST_PERMUTED) {
        portable_kernels.mark_within(in, width, count, least, span, bits);
        return;
    }
    struct unpacker unpacker = unpacker_for(width);
    for (uint32_t i = 0; i < count; i += LANES, in += (size_t)2 * width) {
        __m512i above = _mm512_sub_epi32(unpack_group(&unpacker, in), splat(least));
        __mmask16 within = _mm512_cmpeq_epi32_mask(_mm512_min_epu32(above, splat(span)), above);
        store_u16((uint8_t *)bits + i / 8, within);
    }
}

static uint32_t list_bits(const uint64_t *words, uint32_t word_count, uint32_t first,
                          uint32_t *rows)
{
    __m512i numbers = _mm512_add_epi32(lane_numbers(), splat(first));
    uint32_t count = 0;
    for (size_t i = 0; i < word_count * (64 / LANES); i++) {
        __mmask16 lanes = load_u16((const uint8_t *)words + i * sizeof lanes);
        _mm512_storeu_si512(rows + count, _mm512_maskz_compress_epi32(lanes, numbers));
        count += (uint32_t)__builtin_popcount(lanes);
        numbers = _mm512_add_epi32(numbers, splat(LANES));
    }
    return count;
}

/* With AVX2 it is already quicker than the memory that feeds it. */
static bool sum_within(const uint64_t *numbers, uint32_t count, uint64_t least, uint64_t greatest,
                       unsigned __int128 *sum)
{
    return avx2_kernels.sum_within(numbers, count, least, greatest, sum);
}

/* A group fills only half of a register. */
static void unpack_groups(const uint8_t *in, const uint32_t *widths, uint32_t groups,
                          const uint32_t *before, uint32_t *out)
{
    avx2_kernels.unpack_groups(in, widths, groups, before, out);
}

/* One word's sums lie apart from the next one's, so wider registers would gain nothing. */
static void add_levels(const uint8_t *words, const uint8_t *places, uint32_t count, float step,
                       float *sums)
{
    avx2_kernels.add_levels(words, places, count, step, sums);
}

const struct kernels avx512_kernels = {
    "avx512", unpack,       unpack_ascending, unpack_groups, score,      select_above,
    locate,   find_cheaper, mark_within,      list_bits,     sum_within, add_levels,
};
