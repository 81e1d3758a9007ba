/* An upper bound on the BM25 score of a block of postings, valid whatever the average length is.
 *
 * A score is weight / (1 + cost), where cost = base / tf + slope * length / tf, and only the slope
 * depends on the average length. A block's least cost is a concave function of the slope, so it
 * lies above two straight lines that meet it at the slope the block was written with. The bound
 * stores those lines: exact at that slope, and safe at any other. */
#pragma once

#include <math.h>

#include "io/simd/kernels.h"

#define BM25_K1 1.2F
#define BM25_B 0.75F
#define BM25_BASE (BM25_K1 * (1 - BM25_B))

/* Covers the rounding in a score's own arithmetic. */
#define BOUND_SLACK (1 + 0x1p-19F)

/* The top halves of four floats: each line's factor for the base, then for the slope. */
struct score_bound {
    uint16_t factors[4];
};

_Static_assert(sizeof(struct score_bound) == 8, "stored layout");

#define LINES_IN_BOUND 2

static inline float bm25_slope(uint64_t tokens, uint64_t rows)
{
    return tokens > 0 ? (float)(BM25_K1 * BM25_B * (double)rows / (double)tokens) : 1;
}

static inline float bound_factor(const uint8_t *bound, size_t index)
{
    uint32_t bits = (uint32_t)(load_u16(bound + index * sizeof(uint16_t)) & 0x7FFF) << 16;
    float factor;
    memcpy(&factor, &bits, sizeof factor);
    return factor;
}

/* `bound` is a stored struct score_bound. */
static inline float bound_cost(const uint8_t *bound, const struct bm25 *bm25)
{
    float first = line_cost(bm25, u32_at(bound, 0));
    float second = line_cost(bm25, u32_at(bound, 1));
    return LESSER(first, second);
}

static inline float bound_score(float cost, const struct bm25 *bm25)
{
    return bm25->weight / (1 + cost) * BOUND_SLACK;
}

/* Only under a lower cost than this can a score be above `floor`, which is not negative. */
static inline float cost_limit(float floor, const struct bm25 *bm25)
{
    return floor > 0 ? bm25->weight / floor * (BOUND_SLACK * BOUND_SLACK) - 1
                     : (bm25->weight > 0 ? INFINITY : 0);
}
