#include "io/schema/vector.h"

#include "io/base/base64.h"
#include "io/json/write.h"

#include <math.h>

#define HALF_INFINITY 0x7C00
#define FLOAT_INFINITY 0x7F800000
/* Up to here, a number rounds to half precision's zero. */
#define HALF_UNDERFLOW 0x1p-25F
#define HALF_LEAST_EXPONENT (-13)

const char *const metric_names[] = {"cosine", "dot", "l2", NULL};
const char *const encoding_names[] = {"f32", "f16", "u8", NULL};
const char *const dense_method_names[] = {"flat", "ivf_tq", "scann", "tq", NULL};
const char *const binary_method_names[] = {"flat", "ivf", "scann", NULL};
const char *const sparse_method_names[] = {"maxscore", "bmp", NULL};

uint16_t half_of(float value)
{
    int exponent = HALF_LEAST_EXPONENT;
    if (value != 0)
        frexpf(value, &exponent);
    exponent = GREATER(exponent, HALF_LEAST_EXPONENT);
    /* The leading one of the significand, and any carry from rounding, add to the exponent. */
    long significand = lrintf(ldexpf(fabsf(value), 11 - exponent));
    long magnitude = ((long)(exponent - HALF_LEAST_EXPONENT) << 10) + significand;
    return (uint16_t)(magnitude | (signbit(value) ? 0x8000 : 0));
}

/* NULL if the encoding can hold it. */
static const char *fault_of(enum vector_encoding encoding, float value)
{
    if (encoding == ENCODING_U8)
        return value >= 0 && value <= UINT8_MAX && value == (float)(int)value
                   ? NULL
                   : "is not a whole number from 0 to 255, as the encoding u8 needs";
    if (isnan(value))
        return "is not a number";
    if (encoding == ENCODING_F16 && fabsf(value) >= HALF_OVERFLOW)
        return "is out of range for the encoding f16 (-65504 to 65504)";
    return isinf(value) ? "is out of range for the encoding f32 (-3.4e38 to 3.4e38)" : NULL;
}

varve_status vector_check(const struct vector_type *type, const float *values, size_t count,
                          varve_error *err)
{
    if (count != type->dim)
        return fail(err, VARVE_INVALID, "the vector has %zu values, but \"dim\" is %u", count,
                    type->dim);
    float zero_up_to = type->encoding == ENCODING_F16 ? HALF_UNDERFLOW : 0;
    bool has_direction = false;
    for (size_t i = 0; i < count; i++) {
        const char *fault = fault_of(type->encoding, values[i]);
        if (fault)
            return fail(err, VARVE_INVALID, "the vector's value at index %zu %s", i, fault);
        has_direction |= fabsf(values[i]) > zero_up_to;
    }
    if (type->metric == METRIC_COSINE && !has_direction)
        return fail(err, VARVE_INVALID, "the vector is all zeros in %s, so it has no cosine",
                    encoding_names[type->encoding]);
    return VARVE_OK;
}

varve_status vector_check_bits(const struct vector_type *type, size_t byte_count, varve_error *err)
{
    if (byte_count == vector_bytes(type))
        return VARVE_OK;
    return fail(err, VARVE_INVALID, "the vector has %zu bits, but \"dim\" is %u", 8 * byte_count,
                type->dim);
}

void vector_encode(const struct vector_type *type, const float *values, uint8_t *encoded)
{
    if (type->encoding == ENCODING_F32)
        memcpy(encoded, values, vector_bytes(type));
    for (size_t i = 0; type->encoding == ENCODING_F16 && i < type->dim; i++)
        store_u16(encoded + 2 * i, half_of(values[i]));
    for (size_t i = 0; type->encoding == ENCODING_U8 && i < type->dim; i++)
        encoded[i] = (uint8_t)values[i];
}

void vector_decode(const struct vector_type *type, const uint8_t *encoded, float *values)
{
    size_t dim = type->dim;
    switch (type->encoding) {
    case ENCODING_F32:
        memcpy(values, encoded, dim * sizeof *values);
        break;
    case ENCODING_F16:
        for (size_t i = 0; i < dim; i++)
            values[i] = half_to_float(load_u16(encoded + 2 * i));
        break;
    case ENCODING_U8:
        for (size_t i = 0; i < dim; i++)
            values[i] = encoded[i];
        break;
    case ENCODING_BITS:
        for (size_t i = 0; i < dim; i++)
            values[i] = (float)(2 * (encoded[i / 8] >> (i % 8) & 1) - 1);
        break;
    case ENCODING_U4:
        break;
    }
}

bool vector_is_sound(const struct vector_type *type, const uint8_t *encoded)
{
    bool is_finite = true;
    uint32_t any = 0;
    for (size_t i = 0; type->encoding == ENCODING_F32 && i < type->dim; i++) {
        is_finite &= (u32_at(encoded, i) & FLOAT_INFINITY) != FLOAT_INFINITY;
        any |= u32_at(encoded, i) & INT32_MAX;
    }
    for (size_t i = 0; type->encoding == ENCODING_F16 && i < type->dim; i++) {
        is_finite &= (load_u16(encoded + 2 * i) & HALF_INFINITY) != HALF_INFINITY;
        any |= load_u16(encoded + 2 * i) & INT16_MAX;
    }
    for (size_t i = 0; type->encoding == ENCODING_U8 && i < type->dim; i++)
        any |= encoded[i];
    return is_finite && (any != 0 || type->metric != METRIC_COSINE);
}

void vector_write_json(const struct vector_type *type, const uint8_t *encoded, struct buffer *out)
{
    if (vector_is_binary(type)) {
        buffer_u8(out, '"');
        base64_write(bytes_at(encoded, vector_bytes(type)), out);
        buffer_u8(out, '"');
        return;
    }
    for (size_t i = 0; i < type->dim; i++) {
        buffer_u8(out, i == 0 ? '[' : ',');
        json_write_float(out, vector_value(type, encoded, i));
    }
    buffer_u8(out, ']');
}

void vector_normalise(float *values, uint32_t dim)
{
    /* Four sums, so that an addition need not wait for the last. */
    double sums[4] = {0};
    for (size_t i = 0; i < dim; i++)
        sums[i % 4] += (double)values[i] * values[i];
    double length = sqrt((sums[0] + sums[1]) + (sums[2] + sums[3]));
    double factor = length > 0 ? 1 / length : 0;
    for (size_t i = 0; i < dim; i++)
        values[i] = (float)(values[i] * factor);
}
