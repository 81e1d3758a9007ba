/* What a field says of its vectors, and how a dense or a binary one is encoded. */
#pragma once

#include "io/base/buffer.h"

#define DEFAULT_TRAIN_AFTER 10000
/* From here up, a number rounds to half precision's infinity. */
#define HALF_OVERFLOW 65520.0F

/* The numbers of these three are stored. */
enum vector_metric {
    METRIC_COSINE,
    METRIC_DOT,
    METRIC_L2,
    METRIC_HAMMING,
};

enum vector_encoding {
    ENCODING_F32,
    ENCODING_F16,
    ENCODING_U8,
    ENCODING_BITS,
    /* Sparse only. */
    ENCODING_U4,
};

enum vector_method {
    METHOD_FLAT,
    METHOD_IVF,
    METHOD_SCANN,
    /* Dense only. */
    METHOD_TQ,
    /* A field is sparse if it has one of these. */
    METHOD_MAXSCORE,
    METHOD_BMP,
};

/* By number. Each ends with NULL, and only the last applies to bits. */
extern const char *const metric_names[];
extern const char *const encoding_names[];
extern const char *const dense_method_names[];
extern const char *const binary_method_names[];
/* From METHOD_MAXSCORE on. */
extern const char *const sparse_method_names[];

struct vector_type {
    uint32_t dim;
    enum vector_metric metric;
    enum vector_encoding encoding;
    enum vector_method method;
    /* How many centroids a model is to have; with 0, training chooses. */
    uint32_t leaves;
    /* How many vectors make the daemon train; with 0, it never does unasked. */
    uint32_t train_after;
};

static inline bool vector_is_binary(const struct vector_type *type)
{
    return type->encoding == ENCODING_BITS;
}

static inline bool vector_is_sparse(const struct vector_type *type)
{
    return type->method >= METHOD_MAXSCORE;
}

static inline bool vector_needs_training(const struct vector_type *type)
{
    return type->method == METHOD_IVF || type->method == METHOD_SCANN;
}

static inline const char *vector_method_name(const struct vector_type *type)
{
    if (vector_is_sparse(type))
        return sparse_method_names[type->method - METHOD_MAXSCORE];
    return (vector_is_binary(type) ? binary_method_names : dense_method_names)[type->method];
}

/* Of one vector; 0 if they are sparse. */
static inline size_t vector_bytes(const struct vector_type *type)
{
    static const uint8_t bits[] = {[ENCODING_F32] = 32,
                                   [ENCODING_F16] = 16,
                                   [ENCODING_U8] = 8,
                                   [ENCODING_BITS] = 1,
                                   [ENCODING_U4] = 4};
    return (size_t)type->dim * bits[type->encoding] / 8;
}

/* Rounds to the nearest. The value is below HALF_OVERFLOW. */
uint16_t half_of(float value);

/* A finite half-precision number. */
static inline float half_to_float(uint16_t half)
{
    uint32_t bits = (uint32_t)(half & 0x8000) << 16 | (uint32_t)(half & 0x7FFF) << 13;
    float unscaled;
    memcpy(&unscaled, &bits, sizeof unscaled);
    /* The two exponents' biases differ by 112. Multiplying also gets the subnormals right. */
    return unscaled * 0x1p112F;
}

/* VARVE_INVALID, with the cause, unless a dense field can hold the values. */
varve_status vector_check(const struct vector_type *type, const float *values, size_t count,
                          varve_error *err);
/* The same for a binary field. */
varve_status vector_check_bits(const struct vector_type *type, size_t byte_count, varve_error *err);

/* The values have passed vector_check. */
void vector_encode(const struct vector_type *type, const float *values, uint8_t *encoded);
/* A bit becomes 1 or -1. */
void vector_decode(const struct vector_type *type, const uint8_t *encoded, float *values);

/* Whether it is what vector_encode could have written. */
bool vector_is_sound(const struct vector_type *type, const uint8_t *encoded);

void vector_write_json(const struct vector_type *type, const uint8_t *encoded, struct buffer *out);

/* One value of a dense vector. */
static inline float vector_value(const struct vector_type *type, const uint8_t *encoded,
                                 size_t index)
{
    if (type->encoding == ENCODING_F16)
        return half_to_float(load_u16(encoded + 2 * index));
    return type->encoding == ENCODING_U8 ? (float)encoded[index] : f32_at(encoded, index);
}

/* Scales the values to unit length, however large or small they are. */
void vector_normalise(float *values, uint32_t dim);
