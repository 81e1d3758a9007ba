/* The kernels that score stored vectors. */
#pragma once

#include "io/simd/vectors/lanes.h"

/* How far ahead of the vector at hand another is fetched. */
#define EXACT_AHEAD_BYTES 3072
/* A core reads memory half as fast again from several places at once as from one. So many vectors
 * are scored side by side, from as many stretches of the list. */
#define STREAMS (LANES / 2)
/* A smaller sum of squares has lost digits to underflow. */
#define LEAST_SQUARES 1e-28F

typedef float four_floats __attribute__((vector_size(16)));

INLINE float add_lanes(const floats sums[PARTS])
{
    four_floats quarters[4];
    memcpy(quarters, sums, sizeof quarters);
    four_floats sum = (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

INLINE size_t value_bytes(enum vector_encoding encoding)
{
    return encoding == ENCODING_F32 ? 4 : encoding == ENCODING_F16 ? 2 : 1;
}

INLINE floats load_values(enum vector_encoding encoding, const uint8_t *vector, size_t first)
{
    const uint8_t *at = vector + first * value_bytes(encoding);
    if (encoding == ENCODING_F32)
        return load_floats(at);
    return encoding == ENCODING_F16 ? load_halves(at) : load_bytes(at);
}

INLINE void add_terms(enum vector_metric metric, floats query, floats values, floats *products,
                      floats *squares)
{
    if (metric == METRIC_L2)
        values -= query;
    if (metric != METRIC_L2)
        *products += query * values;
    if (metric != METRIC_DOT)
        *squares += values * values;
}

INLINE float finish_score(enum vector_metric metric, const floats products[PARTS],
                          const floats squares[PARTS])
{
    if (metric == METRIC_DOT)
        return add_lanes(products);
    float sum = add_lanes(squares);
    if (sum < LEAST_SQUARES || isinf(sum))
        return NAN;
    if (metric == METRIC_L2)
        return -sqrtf(sum);
    float cosine = add_lanes(products) / sqrtf(sum);
    return cosine > 1 ? 1 : cosine < -1 ? -1 : cosine;
}

/* One vector of each stream, and what is to be fetched meanwhile. */
struct abreast {
    const uint8_t *vectors[STREAMS];
    const uint8_t *ahead[STREAMS];
};

INLINE void score_abreast(enum vector_encoding encoding, enum vector_metric metric, uint32_t dim,
                          const float *query, const struct abreast *group, size_t streams,
                          float *scores)
{
    floats products[STREAMS][PARTS] = {0};
    floats squares[STREAMS][PARTS] = {0};
    size_t at = 0;
    for (; at + VECTOR_LANES <= dim; at += VECTOR_LANES) {
#pragma GCC unroll 8
        for (size_t i = 0; i < streams; i++) {
            prefetch_past(group->ahead[i], at * value_bytes(encoding));
            for (size_t part = 0; part < PARTS; part++)
                add_terms(metric, load_floats(query + at + part * LANES),
                          load_values(encoding, group->vectors[i], at + part * LANES),
                          &products[i][part], &squares[i][part]);
        }
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < streams; i++) {
        prefetch_past(group->ahead[i], dim * value_bytes(encoding) - 1);
        for (size_t part = 0; at < dim && part < PARTS; part++) {
            ints values = (ints)load_values(encoding, group->vectors[i], at + part * LANES);
            add_terms(metric, load_floats(query + at + part * LANES),
                      (floats)(values & first_lanes(dim - at, part)), &products[i][part],
                      &squares[i][part]);
        }
        scores[i] = finish_score(metric, products[i], squares[i]);
    }
}

/* Scores `streams` times `each` vectors. */
INLINE void score_streams(enum vector_encoding encoding, enum vector_metric metric, uint32_t dim,
                          const float *query, const uint8_t *values, const uint32_t *numbers,
                          size_t streams, size_t each, float *scores)
{
    size_t bytes = dim * value_bytes(encoding);
    size_t lead = EXACT_AHEAD_BYTES / streams / bytes + 1;
    for (size_t step = 0; step < each; step++) {
        struct abreast group;
        float found[STREAMS];
        for (size_t i = 0; i < streams; i++) {
            group.vectors[i] = values + numbers[i * each + step] * bytes;
            group.ahead[i] = values + numbers[i * each + LESSER(step + lead, each - 1)] * bytes;
        }
        score_abreast(encoding, metric, dim, query, &group, streams, found);
        for (size_t i = 0; i < streams; i++)
            scores[i * each + step] = found[i];
    }
}

INLINE void score_all(enum vector_encoding encoding, enum vector_metric metric, uint32_t dim,
                      const float *query, const uint8_t *values, const uint32_t *numbers,
                      uint32_t count, float *scores)
{
    size_t most = count - count % STREAMS;
    score_streams(encoding, metric, dim, query, values, numbers, STREAMS, count / STREAMS, scores);
    score_streams(encoding, metric, dim, query, values, numbers + most, 1, count - most,
                  scores + most);
}

INLINE void score_encoded(enum vector_encoding encoding, const struct vector_type *type,
                          const float *query, const uint8_t *values, const uint32_t *numbers,
                          uint32_t count, float *scores)
{
    if (type->metric == METRIC_COSINE)
        score_all(encoding, METRIC_COSINE, type->dim, query, values, numbers, count, scores);
    else if (type->metric == METRIC_DOT)
        score_all(encoding, METRIC_DOT, type->dim, query, values, numbers, count, scores);
    else
        score_all(encoding, METRIC_L2, type->dim, query, values, numbers, count, scores);
}

static bool score(const struct vector_type *type, const float *query, const uint8_t *values,
                  const uint32_t *numbers, uint32_t count, float *scores)
{
    if (type->encoding == ENCODING_F32)
        score_encoded(ENCODING_F32, type, query, values, numbers, count, scores);
    else if (type->encoding == ENCODING_F16)
        score_encoded(ENCODING_F16, type, query, values, numbers, count, scores);
    else
        score_encoded(ENCODING_U8, type, query, values, numbers, count, scores);
    int is_enough = 1;
    for (uint32_t i = 0; i < count; i++) {
        is_enough &= isfinite(scores[i]) != 0;
        scores[i] = isfinite(scores[i]) ? scores[i] : NAN;
    }
    return is_enough;
}

INLINE void score_words(size_t bytes, const uint8_t *query, const uint8_t *values,
                        const uint32_t *numbers, uint32_t count, float *scores)
{
    size_t words = bytes / 8;
    uint64_t last_mask = (UINT64_C(1) << (bytes % 8 * 8)) - 1;
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t *vector = values + numbers[i] * bytes;
        prefetch_past(vector, EXACT_AHEAD_BYTES);
        int distance =
            __builtin_popcountll((u64_at(vector, words) ^ u64_at(query, words)) & last_mask);
        for (size_t word = 0; word < words; word++)
            distance += __builtin_popcountll(u64_at(vector, word) ^ u64_at(query, word));
        scores[i] = (float)-distance;
    }
}

/* The usual sizes get loops of their own, which the compiler unrolls. */
INLINE void score_bits_by_words(size_t bytes, const uint8_t *query, const uint8_t *values,
                                const uint32_t *numbers, uint32_t count, float *scores)
{
    if (bytes == 8)
        score_words(8, query, values, numbers, count, scores);
    else if (bytes == 16)
        score_words(16, query, values, numbers, count, scores);
    else if (bytes == 32)
        score_words(32, query, values, numbers, count, scores);
    else if (bytes == 48)
        score_words(48, query, values, numbers, count, scores);
    else
        score_words(bytes, query, values, numbers, count, scores);
}
