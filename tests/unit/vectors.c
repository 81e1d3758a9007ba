/* Rounding to half precision, scaling to unit length, and TurboQuant's rotations. */
#include <float.h>
#include <math.h>

#include "io/format/model/rotation.h"
#include "tests/unit/vector_support.h"

#define GREATEST_HALF 0x7BFF
#define HALF_SIGN 0x8000
#define MOST_WIDTH 1536

static const struct vector_type one_half = {
    .dim = 1, .metric = METRIC_L2, .encoding = ENCODING_F16};

/* From the definition of the format. */
static float value_of_half(unsigned half)
{
    int exponent = (int)(half >> 10);
    unsigned significand = half % 1024 + (exponent > 0 ? 1024 : 0);
    return ldexpf((float)significand, GREATER(exponent, 1) - 25);
}

static void expect_half(float value, unsigned expected)
{
    for (unsigned sign = 0; sign <= HALF_SIGN; sign += HALF_SIGN) {
        float given = sign ? -value : value;
        uint8_t encoded[2];
        float decoded = 0;
        EXPECT_OK(vector_check(&one_half, &given, 1, &error));
        vector_encode(&one_half, &given, encoded);
        vector_decode(&one_half, encoded, &decoded);
        EXPECT(load_u16(encoded) == (expected | sign) &&
                   decoded == copysignf(value_of_half(expected), given),
               "%a became %04x and then %a", given, load_u16(encoded), decoded);
    }
}

START_TEST(halves_are_the_nearest_and_ties_are_even)
{
    for (unsigned half = 0; half < GREATEST_HALF; half++) {
        float middle = (value_of_half(half) + value_of_half(half + 1)) / 2;
        expect_half(value_of_half(half), half);
        expect_half(nextafterf(middle, 0), half);
        expect_half(middle, half + half % 2);
        expect_half(nextafterf(middle, FLT_MAX), half + 1);
    }
    expect_half(FLT_TRUE_MIN, 0);
    expect_half(nextafterf(65520, 0), GREATEST_HALF);
    EXPECT_FAILURE(vector_check(&one_half, &(float){65520}, 1, &error), VARVE_INVALID, "f16");
}
END_TEST

START_TEST(any_size_scales_to_unit_length)
{
    static const float sizes[] = {FLT_TRUE_MIN, 0x1p-100F, 1, 0x1p125F};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        float values[] = {3 * sizes[i], 0, 0, 0, -4 * sizes[i]};
        vector_normalise(values, COUNT_OF(values));
        ck_assert(values[0] == 0.6F && values[1] == 0 && values[4] == -0.8F);
    }
}
END_TEST

static const uint32_t widths[] = {16, 32, 48, 80, 128, 144, 304, 384, 768, 1008, MOST_WIDTH};

static double product(const float *a, const float *b, uint32_t width)
{
    double sum = 0;
    for (uint32_t i = 0; i < width; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

static void check_products(enum rotation rotation, uint32_t width)
{
    float given[2][MOST_WIDTH] = {0};
    float rotated[2][MOST_WIDTH];
    float work[MOST_WIDTH];
    for (size_t which = 0; which < 2; which++) {
        for (uint32_t i = 0; i < width; i++)
            given[which][i] = random_normal();
        rotate(rotation, given[which], width, work, rotated[which]);
    }
    for (size_t which = 0; which < 2; which++)
        EXPECT(fabs(product(given[0], given[which], width) -
                    product(rotated[0], rotated[which], width)) < 1e-5 * width,
               "rotation %d of width %u changed a product", rotation, width);
}

START_TEST(rotations_preserve_products)
{
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        for (int round = 0; round < 5; round++)
            check_products(_i, widths[i]);
}
END_TEST

/* The levels suit a normal variable, whose fourth moment is 3. An axis starts with `width`. */
START_TEST(rotations_spread_every_axis)
{
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        uint32_t width = widths[i];
        double moment = 0;
        for (uint32_t axis = 0; axis < width; axis += width / VECTOR_LANES) {
            float given[MOST_WIDTH] = {0};
            float rotated[MOST_WIDTH];
            float work[MOST_WIDTH];
            given[axis] = 1;
            rotate(_i, given, width, work, rotated);
            for (uint32_t place = 0; place < width; place++)
                moment += pow(rotated[place], 4) * width / VECTOR_LANES;
        }
        EXPECT(moment < 4, "width %u: the fourth moment is %g", width, moment);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, halves_are_the_nearest_and_ties_are_even);
    tcase_add_test(tests, any_size_scales_to_unit_length);
    tcase_add_loop_test(tests, rotations_preserve_products, ROTATION_LEVELS, ROTATION_SIGNS + 1);
    tcase_add_loop_test(tests, rotations_spread_every_axis, ROTATION_LEVELS, ROTATION_SIGNS + 1);
}
