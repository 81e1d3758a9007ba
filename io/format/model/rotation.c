#include "io/format/model/rotation.h"

#include "io/base/scramble.h"
#include "io/simd/vectors.h"

#include <math.h>

#define ROUNDS 3

/* Each is prime and above any width, so stepping by it visits every place once. */
static const uint32_t strides[2 * ROUNDS] = {1000003,  1299709,  15485863,
                                             32452843, 49979687, 67867967};

static void shuffle(unsigned round, const float *values, uint32_t width, float *out)
{
    uint32_t stride = strides[round] % width;
    for (uint32_t to = 0, from = 0; to < width; to++) {
        from += stride;
        from -= from >= width ? width : 0;
        out[to] = values[from];
    }
}

static void flip_and_transform(float *values, uint32_t size, uint64_t *seed)
{
    static const uint32_t lane_bits[VECTOR_LANES] = {0x1,    0x2,    0x4,    0x8,   0x10,  0x20,
                                                     0x40,   0x80,   0x100,  0x200, 0x400, 0x800,
                                                     0x1000, 0x2000, 0x4000, 0x8000};
    for (float *group = values; group < values + size; group += VECTOR_LANES) {
        uint32_t flips = (uint32_t)scramble_next(seed);
#pragma GCC unroll 1
        for (size_t i = 0; i < VECTOR_LANES; i++)
            store_u32(group + i, load_u32(group + i) ^ (uint32_t)((flips & lane_bits[i]) != 0)
                                                           << 31);
    }
    vector_kernels->hadamard(values, size, 1 / sqrtf((float)size));
}

/* Where the width is no power of two, two transforms overlap, so that nothing need be padded. Each
 * has flips of its own, or the second would largely undo the first. */
static void run_round(unsigned round, const float *values, uint32_t width, float *out)
{
    uint64_t seed = round;
    uint32_t size = UINT32_C(1) << (bit_width(width | 1) - 1);
    shuffle(round, values, width, out);
    flip_and_transform(out, size, &seed);
    if (size < width)
        flip_and_transform(out + width - size, size, &seed);
}

void rotate(enum rotation rotation, const float *values, uint32_t width, float *work,
            float *rotated)
{
    run_round(ROUNDS * rotation, values, width, rotated);
    run_round(ROUNDS * rotation + 1, rotated, width, work);
    run_round(ROUNDS * rotation + 2, work, width, rotated);
}
