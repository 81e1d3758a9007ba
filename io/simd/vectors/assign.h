/* The kernels that find the nearest centroids of several points in one pass. */
#pragma once

#include "io/simd/vectors/runs.h"

/* For one point, the best that each lane has seen, and the start of its block. */
struct leaders {
    floats scores[PARTS];
    ints starts[PARTS];
};

/* One register's worth of a block's centroids. */
struct centroid_lanes {
    ints is_entry;
    floats scale;
    floats bias;
};

INLINE void start_leaders(struct leaders *leaders, size_t count)
{
    for (size_t point = 0; point < count; point++) {
        for (size_t part = 0; part < PARTS; part++) {
            leaders[point].scores[part] = (floats){0} - INFINITY;
            leaders[point].starts[part] = (ints){0};
        }
    }
}

INLINE struct block centroid_block(const uint8_t *run, uint32_t count, uint32_t code_words,
                                   uint32_t start)
{
    size_t entry_bytes = (code_header_words(CODE_BYTES) + code_words) * sizeof(uint32_t);
    return (struct block){run + start * entry_bytes,
                          LESSER(count - start, BLOCK_ENTRIES) * sizeof(uint32_t)};
}

INLINE struct centroid_lanes multiply_part(const struct block *block, size_t part,
                                           uint32_t code_words,
                                           const int8_t *const values[POINT_GROUP],
                                           ints sums[POINT_GROUP])
{
    for (size_t word = 0; word < code_words; word++) {
        ints codes = load_ints(block_word(block, code_header_words(CODE_BYTES) + word, part));
#pragma GCC unroll 8
        for (size_t point = 0; point < POINT_GROUP; point++)
            sums[point] = add_products(sums[point], codes, spread_word(values[point], word));
    }
    ints is_entry = first_lanes(block->stride / sizeof(uint32_t), part);
    return (struct centroid_lanes){
        is_entry, (floats)(load_ints(block_word(block, ENTRY_SCALE, part)) & is_entry),
        (floats)(load_ints(block_word(block, ENTRY_BIAS, part)) & is_entry)};
}

INLINE void challenge(struct leaders *leaders, size_t part, uint32_t start, floats found,
                      ints may_lead)
{
    floats *best = &leaders->scores[part];
    ints leads = (found > *best) & may_lead;
    *best = (floats)(((ints)found & leads) | ((ints)*best & ~leads));
    leaders->starts[part] = ((int32_t)start & leads) | (leaders->starts[part] & ~leads);
}

INLINE uint32_t best_place(const struct leaders *leaders)
{
    uint32_t best = 0;
    float best_score = -INFINITY;
    for (uint32_t lane = 0; lane < BLOCK_ENTRIES; lane++) {
        float found = leaders->scores[lane / LANES][lane % LANES];
        uint32_t place = (uint32_t)leaders->starts[lane / LANES][lane % LANES] + lane;
        if (found > best_score || (found == best_score && place < best)) {
            best = place;
            best_score = found;
        }
    }
    return best;
}

static void assign(const uint8_t *run, uint32_t count, uint32_t code_words,
                   const struct narrowed *points, uint32_t *places)
{
    struct leaders leaders[POINT_GROUP];
    const int8_t *values[POINT_GROUP];
    start_leaders(leaders, POINT_GROUP);
    for (size_t point = 0; point < POINT_GROUP; point++)
        values[point] = points[point].values;
    for (uint32_t start = 0; start < count; start += BLOCK_ENTRIES) {
        struct block block = centroid_block(run, count, code_words, start);
        for (size_t part = 0; part < PARTS; part++) {
            ints sums[POINT_GROUP] = {0};
            struct centroid_lanes lanes = multiply_part(&block, part, code_words, values, sums);
#pragma GCC unroll 8
            for (size_t point = 0; point < POINT_GROUP; point++)
                challenge(&leaders[point], part, start,
                          worth_of(&points[point], sums[point]) * lanes.scale + lanes.bias,
                          lanes.is_entry);
        }
    }
    for (size_t point = 0; point < POINT_GROUP; point++)
        places[point] = best_place(&leaders[point]);
}

_Static_assert(2 * CHOICE_GROUP == POINT_GROUP, "a choice takes two products");

static void assign_again(const uint8_t *run, uint32_t count, uint32_t code_words,
                         const struct second_choice *choices, uint32_t *places)
{
    struct leaders leaders[CHOICE_GROUP];
    const int8_t *values[POINT_GROUP];
    start_leaders(leaders, CHOICE_GROUP);
    for (size_t i = 0; i < CHOICE_GROUP; i++) {
        values[2 * i] = choices[i].point.values;
        values[2 * i + 1] = choices[i].direction.values;
    }
    for (uint32_t start = 0; start < count; start += BLOCK_ENTRIES) {
        struct block block = centroid_block(run, count, code_words, start);
        for (size_t part = 0; part < PARTS; part++) {
            ints sums[POINT_GROUP] = {0};
            struct centroid_lanes lanes = multiply_part(&block, part, code_words, values, sums);
            ints labels = load_ints(block_word(&block, ENTRY_LABEL, part));
#pragma GCC unroll 4
            for (size_t i = 0; i < CHOICE_GROUP; i++) {
                floats near = worth_of(&choices[i].point, sums[2 * i]) * lanes.scale + lanes.bias;
                floats along = worth_of(&choices[i].direction, sums[2 * i + 1]) * lanes.scale -
                               choices[i].along;
                challenge(&leaders[i], part, start, near - along * along,
                          lanes.is_entry & (labels != (int32_t)choices[i].first));
            }
        }
    }
    for (size_t i = 0; i < CHOICE_GROUP; i++)
        places[i] = best_place(&leaders[i]);
}
