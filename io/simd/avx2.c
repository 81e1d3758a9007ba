/* The kernels for AVX2. Eight packed values take exactly `width` bytes, so one shuffle and one
 * shift, chosen by the width, unpack every group of eight. */
#include <immintrin.h>

#include "io/base/bitmap.h"
#include "io/simd/kernels.h"

#define LANES 8
#define WIDE_LANES 4
/* A wider value, at its worst alignment, does not fit in four bytes. */
#define WIDEST_SHUFFLED 25

struct unpacker {
    __m256i shuffle;
    __m256i shifts;
    __m256i mask;
    size_t upper_offset;
};

static inline __m256i load(const void *at)
{
    return _mm256_loadu_si256((const __m256i *)at);
}

static inline void store(void *at, __m256i values)
{
    _mm256_storeu_si256((__m256i *)at, values);
}

static inline __m256i splat(uint32_t value)
{
    return _mm256_set1_epi32((int)value);
}

static inline __m256i lane_numbers(void)
{
    return _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
}

/* A shuffle cannot cross halves, so the upper four values get a load of their own. */
#define FIRST_BYTE(width, lane) ((lane) * (width) / 8 - ((lane) < LANES / 2 ? 0 : (width) / 2))
#define SHUFFLE(width, lane) (FIRST_BYTE(width, lane) * 0x01010101U + 0x03020100U)
#define SHIFT(width, lane) ((lane) * (width) % 8)
#define EACH_LANE(of, width)                                                                \
    {                                                                                       \
        of(width, 0), of(width, 1), of(width, 2), of(width, 3), of(width, 4), of(width, 5), \
            of(width, 6), of(width, 7)                                                      \
    }
#define LAYOUT(width)                                      \
    {                                                      \
        EACH_LANE(SHUFFLE, width), EACH_LANE(SHIFT, width) \
    }
#define FIVE_LAYOUTS(first)                                                       \
    LAYOUT(first), LAYOUT((first) + 1), LAYOUT((first) + 2), LAYOUT((first) + 3), \
        LAYOUT((first) + 4)

/* By width. Grouped postings need another for every eight values, too often to work them out. */
static const struct layout {
    _Alignas(CACHE_LINE_BYTES) uint32_t shuffle[LANES];
    uint32_t shifts[LANES];
} layouts[WIDEST_SHUFFLED + 1] = {LAYOUT(0),        FIVE_LAYOUTS(1),  FIVE_LAYOUTS(6),
                                  FIVE_LAYOUTS(11), FIVE_LAYOUTS(16), FIVE_LAYOUTS(21)};

static inline struct unpacker unpacker_for(unsigned width)
{
    return (struct unpacker){
        .shuffle = load(layouts[width].shuffle),
        .shifts = load(layouts[width].shifts),
        .mask = splat((UINT32_C(1) << width) - 1),
        .upper_offset = width / 2,
    };
}

static inline __m256i unpack_group(const struct unpacker *unpacker, const uint8_t *in)
{
    __m256i raw =
        _mm256_loadu2_m128i((const void *)(in + unpacker->upper_offset), (const void *)in);
    __m256i placed = _mm256_shuffle_epi8(raw, unpacker->shuffle);
    return _mm256_and_si256(_mm256_srlv_epi32(placed, unpacker->shifts), unpacker->mask);
}

static void unpack(const uint8_t *in, unsigned width, uint32_t count, uint32_t *out)
{
    if (width > WIDEST_SHUFFLED) {
        portable_kernels.unpack(in, width, count, out);
        return;
    }
    struct unpacker unpacker = unpacker_for(width);
    for (uint32_t i = 0; i < count; i += LANES, in += width)
        store(out + i, unpack_group(&unpacker, in));
}

static inline __m256i running_sums(__m256i values)
{
    values = _mm256_add_epi32(values, _mm256_slli_si256(values, 4));
    values = _mm256_add_epi32(values, _mm256_slli_si256(values, 8));
    __m256i half_totals = _mm256_shuffle_epi32(values, 0xFF);
    return _mm256_add_epi32(values, _mm256_permute2x128_si256(half_totals, half_totals, 0x08));
}

static void unpack_ascending(const uint8_t *in, unsigned width, uint32_t count, uint32_t before,
                             uint32_t *out)
{
    if (width > WIDEST_SHUFFLED) {
        portable_kernels.unpack_ascending(in, width, count, before, out);
        return;
    }
    struct unpacker unpacker = unpacker_for(width);
    __m256i carry = splat(before);
    for (uint32_t i = 0; i < count; i += LANES, in += width) {
        __m256i sums = running_sums(_mm256_add_epi32(unpack_group(&unpacker, in), splat(1)));
        store(out + i, _mm256_add_epi32(sums, carry));
        carry = _mm256_add_epi32(carry, _mm256_permutevar8x32_epi32(sums, splat(LANES - 1)));
    }
}

static void unpack_groups(const uint8_t *in, const uint32_t *widths, uint32_t groups,
                          const uint32_t *before, uint32_t *out)
{
    const uint8_t *next = in;
    __m256i carry = splat(before ? *before : 0);
    for (size_t group = 0; group < groups; next += widths[group++]) {
        if (widths[group] > WIDEST_SHUFFLED) {
            portable_kernels.unpack_groups(in, widths, groups, before, out);
            return;
        }
        struct unpacker unpacker = unpacker_for(widths[group]);
        __m256i values = unpack_group(&unpacker, next);
        if (before) {
            __m256i sums = running_sums(_mm256_add_epi32(values, splat(1)));
            values = _mm256_add_epi32(sums, carry);
            carry = _mm256_add_epi32(carry, _mm256_permutevar8x32_epi32(sums, splat(LANES - 1)));
        }
        store(out + group * KERNEL_GROUP, values);
    }
}

/* Plain loads, since the gather instruction is slower on AMD, and on Intel since Downfall. */
static inline __m256i gather_lengths(struct length_table lengths, const uint32_t *rows)
{
#define ENTRY(lane) (int)load_u32(lengths.data + ((size_t)rows[lane] << lengths.shift))
    return _mm256_setr_epi32(ENTRY(0), ENTRY(1), ENTRY(2), ENTRY(3), ENTRY(4), ENTRY(5), ENTRY(6),
                             ENTRY(7));
#undef ENTRY
}

static void score(const struct bm25 *bm25, struct length_table lengths, const uint32_t *rows,
                  const uint32_t *extras, uint32_t count, float *scores)
{
    __m256 weight = _mm256_set1_ps(bm25->weight);
    __m256 base = _mm256_set1_ps(bm25->base);
    __m256 slope = _mm256_set1_ps(bm25->slope);
    __m256i mask = splat(length_mask(lengths));
    __m256i one = splat(1);
    uint32_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        __m256i entries = _mm256_and_si256(gather_lengths(lengths, rows + i), mask);
        __m256 length = _mm256_cvtepi32_ps(_mm256_sub_epi32(_mm256_max_epi32(entries, one), one));
        __m256 frequency = _mm256_cvtepi32_ps(_mm256_add_epi32(load(extras + i), one));
        __m256 norm = _mm256_add_ps(base, _mm256_mul_ps(slope, length));
        __m256 weighted = _mm256_mul_ps(weight, frequency);
        _mm256_storeu_ps(scores + i, _mm256_div_ps(weighted, _mm256_add_ps(frequency, norm)));
    }
    for (; i < count; i++)
        scores[i] = bm25_score(bm25, (float)(extras[i] + 1), length_of(lengths, rows[i]));
}

/* For each set of four lanes, the byte shuffle that packs those lanes together. */
#define LANE(number) (0x03020100 + 0x04040404 * (number))
static const uint32_t compress_shuffles[16][4] = {
    {0},
    {LANE(0)},
    {LANE(1)},
    {LANE(0), LANE(1)},
    {LANE(2)},
    {LANE(0), LANE(2)},
    {LANE(1), LANE(2)},
    {LANE(0), LANE(1), LANE(2)},
    {LANE(3)},
    {LANE(0), LANE(3)},
    {LANE(1), LANE(3)},
    {LANE(0), LANE(1), LANE(3)},
    {LANE(2), LANE(3)},
    {LANE(0), LANE(2), LANE(3)},
    {LANE(1), LANE(2), LANE(3)},
    {LANE(0), LANE(1), LANE(2), LANE(3)},
};

static inline void compress_four(const void *in, unsigned lanes, void *out)
{
    __m128i shuffle = _mm_loadu_si128((const void *)compress_shuffles[lanes]);
    _mm_storeu_si128(out, _mm_shuffle_epi8(_mm_loadu_si128(in), shuffle));
}

static uint32_t select_above(const uint32_t *rows, const float *scores, uint32_t count, float floor,
                             uint32_t *kept_rows, float *kept_scores)
{
    __m128 floors = _mm_set1_ps(floor);
    uint32_t kept = 0;
    uint32_t i = 0;
    for (; i + 4 <= count; i += 4) {
        unsigned lanes = (unsigned)_mm_movemask_ps(_mm_cmpgt_ps(_mm_loadu_ps(scores + i), floors));
        compress_four(rows + i, lanes, kept_rows + kept);
        compress_four(scores + i, lanes, kept_scores + kept);
        kept += (uint32_t)__builtin_popcount(lanes);
    }
    return kept + portable_kernels.select_above(rows + i, scores + i, count - i, floor,
                                                kept_rows + kept, kept_scores + kept);
}

static inline uint32_t count_below(__m256i values, __m256i row)
{
    __m256 below = _mm256_castsi256_ps(_mm256_cmpgt_epi32(row, values));
    return (uint32_t)__builtin_popcount((unsigned)_mm256_movemask_ps(below));
}

/* Two steps without a branch: which sixteen entries, then which of them. */
static void locate(const uint32_t *table, const uint32_t *rows, uint32_t count, uint32_t *places)
{
    const int *entries = (const int *)table;
    __m256i pivots = _mm256_setr_epi32(entries[15], entries[31], entries[47], entries[63],
                                       entries[79], entries[95], entries[111], INT32_MAX);
    for (uint32_t i = 0; i < count; i++) {
        __m256i row = splat(rows[i]);
        uint32_t start = 2 * LANES * count_below(pivots, row);
        places[i] = start + count_below(load(table + start), row) +
                    count_below(load(table + start + LANES), row);
    }
}

static uint32_t find_cheaper(const struct bm25 *bm25, const uint8_t *lines, uint32_t count,
                             float limit)
{
    __m256 base = _mm256_set1_ps(bm25->base);
    __m256 slope = _mm256_set1_ps(bm25->slope);
    __m256i mask = splat(LINE_FACTOR_MASK);
    for (uint32_t i = 0; i < count; i += LANES) {
        __m256i group = load(lines + i * sizeof(uint32_t));
        __m256 lower = _mm256_castsi256_ps(_mm256_and_si256(_mm256_slli_epi32(group, 16), mask));
        __m256 upper = _mm256_castsi256_ps(_mm256_and_si256(group, mask));
        __m256 costs = _mm256_add_ps(_mm256_mul_ps(base, lower), _mm256_mul_ps(slope, upper));
        int lanes = _mm256_movemask_ps(_mm256_cmp_ps(costs, _mm256_set1_ps(limit), _CMP_LT_OQ));
        if (lanes != 0)
            return LESSER(i + _tzcnt_u32((unsigned)lanes), count);
    }
    return count;
}

static void mark_within(const uint8_t *in, unsigned width, uint32_t count, uint32_t least,
                        uint32_t span, uint64_t *bits)
{
    if (width > WIDEST_SHUFFLED) {
        portable_kernels.mark_within(in, width, count, least, span, bits);
        return;
    }
    struct unpacker unpacker = unpacker_for(width);
    for (uint32_t i = 0; i < count; i += LANES, in += width) {
        __m256i above = _mm256_sub_epi32(unpack_group(&unpacker, in), splat(least));
        __m256i within = _mm256_cmpeq_epi32(_mm256_min_epu32(above, splat(span)), above);
        ((uint8_t *)bits)[i / LANES] = (uint8_t)_mm256_movemask_ps(_mm256_castsi256_ps(within));
    }
}

/* Bits are taken eight at a time, whether or not so many are left, so that a word seldom needs a
 * branch that cannot be predicted. */
static uint32_t list_bits(const uint64_t *words, uint32_t word_count, uint32_t first,
                          uint32_t *rows)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < word_count; i++, first += 64) {
        uint32_t *out = rows + count;
        count += count_bits(words[i]);
        for (uint64_t word = words[i]; word != 0; out += LANES) {
#pragma GCC unroll 8
            for (unsigned lane = 0; lane < LANES; lane++, word = _blsr_u64(word))
                out[lane] = first + (uint32_t)_tzcnt_u64(word);
        }
    }
    return count;
}

static inline uint64_t add_wide_lanes(__m256i values)
{
    uint64_t lanes[WIDE_LANES];
    store(lanes, values);
    return lanes[0] + lanes[1] + lanes[2] + lanes[3];
}

/* The upper halves are summed apart, which shows what the sum of the whole numbers lost by
 * wrapping. AVX2 compares only signed numbers, so both sides are moved by 2^63. */
static bool sum_within(const uint64_t *numbers, uint32_t count, uint64_t least, uint64_t greatest,
                       unsigned __int128 *sum)
{
    __m256i base = _mm256_set1_epi64x((int64_t)least ^ INT64_MIN);
    __m256i span = _mm256_set1_epi64x((int64_t)(greatest - least) ^ INT64_MIN);
    __m256i wholes = _mm256_setzero_si256();
    __m256i uppers = wholes;
    __m256i outside = wholes;
    uint32_t i = 0;
    for (; count - i >= WIDE_LANES; i += WIDE_LANES) {
        __m256i values = load(numbers + i);
        wholes = _mm256_add_epi64(wholes, values);
        uppers = _mm256_add_epi64(uppers, _mm256_srli_epi64(values, 32));
        outside =
            _mm256_or_si256(outside, _mm256_cmpgt_epi64(_mm256_sub_epi64(values, base), span));
    }
    unsigned __int128 upper = (unsigned __int128)add_wide_lanes(uppers) << 32;
    *sum += upper + (add_wide_lanes(wholes) - (uint64_t)upper);
    bool are_within = _mm256_testz_si256(outside, outside);
    return portable_kernels.sum_within(numbers + i, count - i, least, greatest, sum) && are_within;
}

static void add_levels(const uint8_t *words, const uint8_t *places, uint32_t count, float step,
                       float *sums)
{
    __m256i shifts = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);
    __m256i mask = _mm256_set1_epi32(15);
    __m256 steps = _mm256_set1_ps(step);
    for (size_t i = 0; i < count; i++) {
        float *eight = sums + 8 * (places ? places[i] : i);
        __m256i word = _mm256_set1_epi32((int)u32_at(words, i));
        __m256 levels = _mm256_cvtepi32_ps(_mm256_and_si256(_mm256_srlv_epi32(word, shifts), mask));
        _mm256_storeu_ps(eight,
                         _mm256_add_ps(_mm256_loadu_ps(eight), _mm256_mul_ps(steps, levels)));
    }
}

const struct kernels avx2_kernels = {
    "avx2", unpack,       unpack_ascending, unpack_groups, score,      select_above,
    locate, find_cheaper, mark_within,      list_bits,     sum_within, add_levels,
};
