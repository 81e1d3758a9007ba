#include "io/format/model/rotation.h"

#include "io/base/scramble.h"
#include "io/simd/vectors.h"

#include <math.h>

#define ROUNDS 3

/* Each is prime and above any width, so stepping by it visits every place once. */
static const uint32_t strides[2 * ROUNDS] = {1000003,  1299709,  15485863,
                                             32452843, 49979687, 67867967};

static void shuffle_and_flip(unsigned round, const float *values, uint32_t width, float *out)
{
    uint64_t seed = round;
    uint64_t flips = 0;
    uint32_t stride = strides[round] % width;
    for (uint32_t to = 0, from = 0; to < width; to++, flips >>= 1) {
        if (to % 64 == 0)
            flips = scramble_next(&seed);
        from += stride;
        from -= from >= width ? width : 0;
        store_u32(out + to, load_u32(values + from) ^ (uint32_t)(flips << 31));
    }
}

/* Where the width is no power of two, two transforms overlap, so that nothing need be padded. */
static void run_round(unsigned round, const float *values, uint32_t width, float *out)
{
    shuffle_and_flip(round, values, width, out);
    uint32_t size = UINT32_C(1) << (bit_width(width | 1) - 1);
    float factor = 1 / sqrtf((float)size);
    vector_kernels->hadamard(out, size, factor);
    if (size < width)
        vector_kernels->hadamard(out + width - size, size, factor);
}

void rotate(enum rotation rotation, const float *values, uint32_t width, float *work,
            float *rotated)
{
    run_round(ROUNDS * rotation, values, width, rotated);
    run_round(ROUNDS * rotation + 1, rotated, width, work);
    run_round(ROUNDS * rotation + 2, work, width, rotated);
}
