/* The kernels that rotate, round and encode arrays of floats. */
#pragma once

#include "io/simd/vectors/exact.h"

/* Where nothing is larger, the factor that would narrow it could overflow. */
#define LEAST_NARROWED 1e-30F
#define MOST_DESCENTS 3

static float dot(const float *a, const float *b, uint32_t width)
{
    floats sums[PARTS] = {0};
    for (size_t at = 0; at < width; at += VECTOR_LANES)
        for (size_t part = 0; part < PARTS; part++)
            sums[part] += load_floats(a + at + part * LANES) * load_floats(b + at + part * LANES);
    return add_lanes(sums);
}

static void add_scaled(float *sums, const float *values, float factor, uint32_t width)
{
    for (size_t at = 0; at < width; at += LANES)
        store_floats(sums + at, load_floats(sums + at) + load_floats(values + at) * factor);
}

static void hadamard(float *values, uint32_t size, float factor)
{
    for (size_t at = 0; at < size; at += LANES)
        store_floats(values + at, butterflies(load_floats(values + at) * factor));
    for (size_t span = LANES; span < size; span *= 2) {
        for (float *group = values; group < values + size; group += 2 * span) {
            for (float *at = group; at < group + span; at += LANES) {
                floats low = load_floats(at);
                floats high = load_floats(at + span);
                store_floats(at, low + high);
                store_floats(at + span, low - high);
            }
        }
    }
}

static struct narrowed narrow(const float *values, uint32_t width, int most, int8_t *restrict out)
{
    /* Magnitudes sort as their bits do, and the compiler may reorder a maximum of integers. */
    int32_t largest_bits = 0;
    for (size_t i = 0; i < width; i++)
        largest_bits = GREATER(largest_bits, (int32_t)(u32_at(values, i) & INT32_MAX));
    float largest;
    memcpy(&largest, &largest_bits, sizeof largest);
    if (!isfinite(largest) || largest < LEAST_NARROWED)
        return (struct narrowed){memset(out, 0, width), 0, 0};
    float factor = (float)most / largest;
    int32_t sum = 0;
    for (size_t i = 0; i < width; i++) {
        int32_t rounded = (int32_t)(values[i] * factor + copysignf(0.5F, values[i]));
        out[i] = (int8_t)rounded;
        sum += rounded;
    }
    return (struct narrowed){out, sum, largest / (float)most};
}

static void multiply_centres(const float *codebooks, uint32_t subspaces, uint32_t subspace_dims,
                             const float *query, float *products)
{
    for (size_t subspace = 0; subspace < subspaces; subspace++) {
        for (size_t lane = 0; lane < CENTRES; lane += LANES) {
            floats sums = {0};
            for (size_t dim = subspace * subspace_dims; dim < (subspace + 1) * subspace_dims; dim++)
                sums += load_floats(codebooks + dim * CENTRES + lane) * query[dim];
            store_floats(products + subspace * CENTRES + lane, sums);
        }
    }
}

/* For each centre of a subspace, the square of its error, and then its error along the
 * direction. */
INLINE void measure_centres(const struct code_choice *choice, size_t subspace, float *errors)
{
    size_t first = subspace * choice->subspace_dims;
    for (size_t lane = 0; lane < CENTRES; lane += LANES) {
        floats squares = {0};
        floats along = {0};
        for (size_t dim = first; dim < first + choice->subspace_dims; dim++) {
            floats error =
                choice->target[dim] - load_floats(choice->codebooks + dim * CENTRES + lane);
            squares += error * error;
            along += error * choice->direction[dim];
        }
        store_floats(errors + lane, squares);
        store_floats(errors + CENTRES + lane, along);
    }
}

/* `others` is the error of the other subspaces along the direction. */
INLINE uint8_t cheapest_centre(const float *errors, float others, float weight)
{
    static const int32_t centres[CENTRES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    /* A centre's number takes the place of its cost's last bits. */
    ints costs[PARTS];
    for (size_t part = 0; part < PARTS; part++) {
        floats along = load_floats(errors + CENTRES + part * LANES) + others;
        floats cost = load_floats(errors + part * LANES) + along * along * weight;
        costs[part] =
            ((ints)cost & (INT32_MAX - (CENTRES - 1))) | load_ints(centres + part * LANES);
    }
    return (uint8_t)(least_lane(costs) % CENTRES);
}

static void choose_codes(const struct code_choice *choice, uint8_t *restrict codes)
{
    float along = 0;
    for (size_t subspace = 0; subspace < choice->subspaces; subspace++) {
        float *errors = choice->scratch + subspace * 2 * CENTRES;
        measure_centres(choice, subspace, errors);
        codes[subspace] = cheapest_centre(errors, 0, 0);
        along += errors[CENTRES + codes[subspace]];
    }
    bool has_changed = choice->extra_weight > 0;
    for (unsigned descent = 0; has_changed && descent < MOST_DESCENTS; descent++) {
        has_changed = false;
        for (size_t subspace = 0; subspace < choice->subspaces; subspace++) {
            const float *errors = choice->scratch + subspace * 2 * CENTRES;
            float others = along - errors[CENTRES + codes[subspace]];
            uint8_t code = cheapest_centre(errors, others, choice->extra_weight);
            if (__builtin_expect(code == codes[subspace], 1))
                continue;
            codes[subspace] = code;
            along = others + errors[CENTRES + code];
            has_changed = true;
        }
    }
}

#define VECTOR_KERNELS(name)                                                                    \
    {                                                                                           \
        name, score, score_bits, scan, assign, assign_again, dot, add_scaled, hadamard, narrow, \
            multiply_centres, choose_codes                                                      \
    }
