/* The kernels in plain C: the definition that the others are tested against. */
#include "io/base/bitmap.h"
#include "io/simd/kernels.h"

static void unpack(const uint8_t *in, unsigned width, uint32_t count, uint32_t *out)
{
    for (uint32_t i = 0; i < count; i++)
        out[i] = packed_get(in, width, i);
}

static void unpack_ascending(const uint8_t *in, unsigned width, uint32_t count, uint32_t before,
                             uint32_t *out)
{
    for (uint32_t i = 0; i < count; i++) {
        before += packed_get(in, width, i) + 1;
        out[i] = before;
    }
}

static void unpack_groups(const uint8_t *in, const uint32_t *widths, uint32_t groups,
                          const uint32_t *before, uint32_t *out)
{
    for (uint32_t group = 0; group < groups; in += widths[group++], out += KERNEL_GROUP) {
        if (before)
            unpack_ascending(in, widths[group], KERNEL_GROUP, group > 0 ? out[-1] : *before, out);
        else
            unpack(in, widths[group], KERNEL_GROUP, out);
    }
}

static void score(const struct bm25 *bm25, struct length_table lengths, const uint32_t *rows,
                  const uint32_t *extras, uint32_t count, float *scores)
{
    for (uint32_t i = 0; i < count; i++)
        scores[i] = bm25_score(bm25, (float)(extras[i] + 1), length_of(lengths, rows[i]));
}

static uint32_t select_above(const uint32_t *rows, const float *scores, uint32_t count, float floor,
                             uint32_t *kept_rows, float *kept_scores)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        kept_rows[kept] = rows[i];
        kept_scores[kept] = scores[i];
        kept += scores[i] > floor;
    }
    return kept;
}

static void locate(const uint32_t *table, const uint32_t *rows, uint32_t count, uint32_t *places)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = 0;
        for (uint32_t step = KERNEL_LOCATE_ROWS / 2; step > 0; step /= 2)
            place += table[place + step - 1] < rows[i] ? step : 0;
        places[i] = place;
    }
}

static uint32_t find_cheaper(const struct bm25 *bm25, const uint8_t *lines, uint32_t count,
                             float limit)
{
    uint32_t i = 0;
    while (i < count && !(line_cost(bm25, u32_at(lines, i)) < limit))
        i++;
    return i;
}

static void mark_within(const uint8_t *in, unsigned width, uint32_t count, uint32_t least,
                        uint32_t span, uint64_t *bits)
{
    memset(bits, 0, bitmap_words(count) * sizeof *bits);
    for (uint32_t i = 0; i < count; i++)
        bits[i / 64] |= (uint64_t)(packed_get(in, width, i) - least <= span) << (i % 64);
}

static uint32_t list_bits(const uint64_t *words, uint32_t word_count, uint32_t first,
                          uint32_t *rows)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < word_count; i++, first += 64)
        for (uint64_t word = words[i]; word != 0;)
            rows[count++] = first + take_lowest_bit(&word);
    return count;
}

static bool sum_within(const uint64_t *numbers, uint32_t count, uint64_t least, uint64_t greatest,
                       unsigned __int128 *sum)
{
    unsigned __int128 total = *sum;
    bool are_within = true;
    for (uint32_t i = 0; i < count; i++) {
        total += numbers[i];
        are_within &= numbers[i] - least <= greatest - least;
    }
    *sum = total;
    return are_within;
}

static void add_levels(const uint8_t *words, const uint8_t *places, uint32_t count, float step,
                       float *sums)
{
    for (size_t i = 0; i < count; i++) {
        float *eight = sums + 8 * (places ? places[i] : i);
        uint32_t word = u32_at(words, i);
        for (unsigned level = 0; level < 8; level++)
            eight[level] += step * (float)(int)(word >> 4 * level & 15);
    }
}

const struct kernels portable_kernels = {
    "portable", unpack,       unpack_ascending, unpack_groups, score,      select_above,
    locate,     find_cheaper, mark_within,      list_bits,     sum_within, add_levels,
};
