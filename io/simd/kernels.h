/* The inner loops of decoding and scoring, chosen once for this processor. Every version gives
 * exactly the portable one's results, floats included. */
#pragma once

#include "io/base/bytes.h"

/* Kernels may read this far past packed input or a table of lengths. In a segment, the section
 * directory and the envelope follow every section, and are longer than this. */
#define KERNEL_READ_SLACK_BYTES 64
/* Kernels may write this many values past the end of their output. */
#define KERNEL_WRITE_SLACK 16
/* The size of the table that `locate` searches. */
#define KERNEL_LOCATE_ROWS 128
/* So many values fill as many bytes as each has bits. */
#define KERNEL_GROUP 8

/* Each row's token count plus one, in 1 << shift bytes; zero where the field is missing. */
struct length_table {
    const uint8_t *data;
    uint32_t shift;
};

/* A score is weight * tf / (tf + base + slope * length). */
struct bm25 {
    float weight;
    float base;
    float slope;
};

struct kernels {
    const char *name;
    /* Reads `count` values of `width` bits, 0 to 32, packed from the lowest bit up. */
    void (*unpack)(const uint8_t *in, unsigned width, uint32_t count, uint32_t *out);
    /* The same values as gaps: out[i] = out[i - 1] + value + 1, starting from `before`. */
    void (*unpack_ascending)(const uint8_t *in, unsigned width, uint32_t count, uint32_t before,
                             uint32_t *out);
    /* Reads groups of KERNEL_GROUP values, end to end, each of its own width. Unless `before` is
     * NULL they are gaps, as above. */
    void (*unpack_groups)(const uint8_t *in, const uint32_t *widths, uint32_t groups,
                          const uint32_t *before, uint32_t *out);
    /* Scores rows whose term frequencies are one more than `extras`. */
    void (*score)(const struct bm25 *bm25, struct length_table lengths, const uint32_t *rows,
                  const uint32_t *extras, uint32_t count, float *scores);
    /* Copies the rows that score above `floor`, and returns how many. */
    uint32_t (*select_above)(const uint32_t *rows, const float *scores, uint32_t count, float floor,
                             uint32_t *kept_rows, float *kept_scores);
    /* For each row, the place of the first entry of `table` that is not below it. The table
     * ascends, is padded with INT32_MAX, and ends at or above every row. */
    void (*locate)(const uint32_t *table, const uint32_t *rows, uint32_t count, uint32_t *places);
    /* The place of the first line whose `line_cost` is below `limit`; `count` if there is none. */
    uint32_t (*find_cheaper)(const struct bm25 *bm25, const uint8_t *lines, uint32_t count,
                             float limit);
    /* Sets a word of `bits` for each 64 of the packed values, and one for any rest: whether each is
     * at most `span` above `least`. Past `count`, the last word may hold anything. */
    void (*mark_within)(const uint8_t *in, unsigned width, uint32_t count, uint32_t least,
                        uint32_t span, uint64_t *bits);
    /* Gives `first` plus the place of each set bit, and returns how many there are. */
    uint32_t (*list_bits)(const uint64_t *words, uint32_t word_count, uint32_t first,
                          uint32_t *rows);
    /* Adds the numbers to `*sum`, and returns whether each is from `least` to `greatest`. */
    bool (*sum_within)(const uint64_t *numbers, uint32_t count, uint64_t least, uint64_t greatest,
                       unsigned __int128 *sum);
    /* Each u32 of `words` has eight levels of four bits, lowest first. Adds them, times `step`, to
     * the eight sums at 8 * places[i]; or at 8 * i, if `places` is NULL. */
    void (*add_levels)(const uint8_t *words, const uint8_t *places, uint32_t count, float step,
                       float *sums);
};

/* Set before main, or as the library loads, to the best that the processor runs. */
extern const struct kernels *kernels;

extern const struct kernels portable_kernels;
extern const struct kernels avx2_kernels;
extern const struct kernels avx512_kernels;

/* Those that this processor runs, best first; NULL past the end. */
const struct kernels *kernels_supported(unsigned index);

static inline size_t packed_bytes(uint64_t count, unsigned width)
{
    return (count * width + 7) / 8;
}

/* One value from the middle of packed input. */
static inline uint32_t packed_get(const uint8_t *in, unsigned width, size_t index)
{
    size_t bit = index * width;
    return (uint32_t)(load_u64(in + bit / 8) >> (bit % 8) & ((UINT64_C(1) << width) - 1));
}

static inline uint32_t length_mask(struct length_table lengths)
{
    return (uint32_t)((UINT64_C(1) << (8U << lengths.shift)) - 1) & INT32_MAX;
}

static inline uint32_t length_entry(struct length_table lengths, uint32_t row)
{
    return load_u32(lengths.data + ((size_t)row << lengths.shift)) & length_mask(lengths);
}

static inline uint32_t length_of(struct length_table lengths, uint32_t row)
{
    uint32_t entry = length_entry(lengths, row);
    return entry - (entry != 0);
}

static inline float bm25_score(const struct bm25 *bm25, float frequency, uint32_t length)
{
    return bm25->weight * frequency / (frequency + (bm25->base + bm25->slope * (float)length));
}

/* A line is a u32 with the top halves of two floats: a factor for the base, and above it one for
 * the slope. Their signs are ignored. */
#define LINE_FACTOR_MASK UINT32_C(0x7FFF0000)

static inline float line_cost(const struct bm25 *bm25, uint32_t line)
{
    uint32_t factors[] = {line << 16 & LINE_FACTOR_MASK, line & LINE_FACTOR_MASK};
    return bm25->base * f32_at(factors, 0) + bm25->slope * f32_at(factors, 1);
}
