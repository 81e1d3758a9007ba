/* The kernels that score runs of codes, a block at a time. */
#pragma once

#include "io/simd/vectors/lanes.h"

#define LOW_HALVES 0x0F0F0F0F

struct block {
    const uint8_t *data;
    /* From one word of an entry to its next. */
    size_t stride;
};

INLINE const uint8_t *block_word(const struct block *block, size_t word, size_t part)
{
    return block->data + word * block->stride + part * sizeof(ints);
}

INLINE void add_code_word(enum code_kind kind, const struct scan_table *table, size_t word,
                          ints codes, ints *first, ints *second)
{
    static const uint8_t levels[16] = {LEVEL_BYTES, LEVEL_BYTES};
    static const uint8_t signs[16] = {0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 2, 2, 2, 2, 2, 2};
    if (kind == CODE_BITS) {
        *first += count_lane_bits(codes ^ spread_word(table->first.values, word));
    } else if (kind == CODE_BYTES) {
        *first = add_products(*first, codes, spread_word(table->first.values, word));
        *second = add_products(*second, codes, spread_word(table->second.values, word));
    } else {
        for (size_t half = 0; half < 2; half++) {
            ints nibbles = (half == 0 ? codes : codes >> 4) & LOW_HALVES;
            *first = add_products(*first, look_up(levels, nibbles),
                                  spread_word(table->first.values, 2 * word + half));
            *second = add_products(*second, look_up(signs, nibbles),
                                   spread_word(table->second.values, 2 * word + half));
        }
    }
}

INLINE void sum_block(enum code_kind kind, const struct scan_table *table,
                      const struct block *block, ints first[PARTS], ints second[PARTS])
{
    size_t header = code_header_words(kind);
    if (kind == CODE_CHOICES) {
        sum_choices(table, block_word(block, header, 0), block->stride, first);
        return;
    }
    for (size_t word = 0; word < table->code_words; word++) {
        for (size_t part = 0; part < PARTS; part++)
            add_code_word(kind, table, word, load_ints(block_word(block, header + word, part)),
                          &first[part], &second[part]);
    }
}

INLINE floats worth_of(const struct narrowed *narrowed, ints sums)
{
    return to_floats(sums - narrowed->offset) * narrowed->step;
}

INLINE floats score_part(enum code_kind kind, const struct scan_table *table,
                         const struct block *block, size_t part, ints first, ints second)
{
    if (kind == CODE_BITS)
        return to_floats(-first);
    floats product = worth_of(&table->first, first);
    if (kind == CODE_BYTES)
        product += worth_of(&table->second, second);
    product *= load_floats(block_word(block, ENTRY_SCALE, part));
    if (kind == CODE_LEVELS)
        product += worth_of(&table->second, second) *
                   load_floats(block_word(block, ENTRY_SIGN_SCALE, part));
    return product + load_floats(block_word(block, ENTRY_BIAS, part)) * table->bias_weight;
}

/* The lanes past a narrow block's entries hold other words, which as floats may be subnormal, and
 * so very slow to multiply. */
INLINE struct block widen_header(enum code_kind kind, const struct block *block, ints *header)
{
    for (size_t word = ENTRY_BIAS; word < code_header_words(kind); word++)
        for (size_t part = 0; part < PARTS; part++)
            header[word * PARTS + part] = load_ints(block_word(block, word, part)) &
                                          first_lanes(block->stride / sizeof(uint32_t), part);
    return (struct block){(const uint8_t *)header, PARTS * sizeof *header};
}

INLINE uint32_t scan_kind(enum code_kind kind, const struct scan_table *table,
                          const struct run_scan *scan, uint32_t *labels, float *scores)
{
    size_t entry_bytes = (code_header_words(kind) + table->code_words) * sizeof(uint32_t);
    uint32_t kept = 0;
    for (uint32_t start = 0; start < scan->count; start += BLOCK_ENTRIES) {
        uint32_t count = LESSER(scan->count - start, BLOCK_ENTRIES);
        struct block block = {scan->run + start * entry_bytes, count * sizeof(uint32_t)};
        ints first[PARTS] = {0};
        ints second[PARTS] = {0};
        sum_block(kind, table, &block, first, second);

        ints header_words[(ENTRY_SIGN_SCALE + 1) * PARTS];
        struct block header = widen_header(kind, &block, header_words);
        float found[BLOCK_ENTRIES];
        uint32_t passed = 0;
        for (size_t part = 0; part < PARTS; part++) {
            floats sums =
                score_part(kind, table, &header, part, first[part], second[part]) + scan->base;
            store_floats(found + part * LANES, sums);
            passed |= lanes_above(sums, scan->floor) << (part * LANES);
        }
        for (passed &= (1U << count) - 1; passed != 0; passed &= passed - 1) {
            labels[kept] = u32_at(block.data, (size_t)__builtin_ctz(passed));
            scores[kept++] = found[__builtin_ctz(passed)];
        }
    }
    return kept;
}

static uint32_t scan(const struct scan_table *table, const struct run_scan *run, uint32_t *labels,
                     float *scores)
{
    switch (table->kind) {
    case CODE_BITS:
        return scan_kind(CODE_BITS, table, run, labels, scores);
    case CODE_BYTES:
        return scan_kind(CODE_BYTES, table, run, labels, scores);
    case CODE_LEVELS:
        return scan_kind(CODE_LEVELS, table, run, labels, scores);
    default:
        return scan_kind(CODE_CHOICES, table, run, labels, scores);
    }
}
