#include "io/format/codes/encoder.h"

#include "io/base/bitmap.h"
#include "io/format/model/points.h"
#include "io/format/model/rotation.h"

#include <math.h>

/* One standard deviation, in the units of LEVEL_BYTES. */
#define LEVEL_DEVIATION 29.27F
#define LEVEL_COUNT 8
#define SIGN_CODE 8
/* The reciprocal of a shorter length could overflow. */
#define LEAST_LENGTH 1e-18F

varve_status code_encoder_open(struct code_encoder *encoder, const struct model *model,
                               varve_error *err)
{
    *encoder = (struct code_encoder){.model = model};
    float **arrays[] = {&encoder->centroid, &encoder->centroid_once, &encoder->centroid_twice,
                        &encoder->residual, &encoder->work[0],       &encoder->work[1],
                        &encoder->work[2]};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        *arrays[i] = ARENA_ARRAY(&encoder->arena, float, model->width);
        if (!*arrays[i])
            return fail_memory(err);
    }
    encoder->scratch = ARENA_ARRAY(&encoder->arena, float, (size_t)model->subspaces * 2 * CENTRES);
    encoder->codes = arena_alloc(&encoder->arena, model->width);
    encoder->centroid_entry =
        arena_zeroed(&encoder->arena, model_centroid_entry_words(model) * sizeof(uint32_t));
    return encoder->scratch && encoder->codes && encoder->centroid_entry ? VARVE_OK
                                                                         : fail_memory(err);
}

void code_encoder_enter_leaf(struct code_encoder *encoder, uint32_t leaf)
{
    const struct model *model = encoder->model;
    if (model->kind == CODE_BITS)
        run_read(model->leaves, leaf, encoder->centroid_entry);
    else
        centroid_decode(model, model->leaves, leaf, encoder->centroid);
    if (model->kind != CODE_LEVELS)
        return;
    rotate(ROTATION_LEVELS, encoder->centroid, model->width, encoder->work[0],
           encoder->centroid_once);
    rotate(ROTATION_SIGNS, encoder->centroid_once, model->width, encoder->work[0],
           encoder->centroid_twice);
}

/* Returns the length that the values had; a negligible one counts as 0, and leaves zeros. */
static float scale_to_unit(const float *values, uint32_t width, float *unit)
{
    float length = sqrtf(vector_kernels->dot(values, values, width));
    memset(unit, 0, width * sizeof *unit);
    if (!(length >= LEAST_LENGTH))
        return 0;
    vector_kernels->add_scaled(unit, values, 1 / length, width);
    return length;
}

float code_encoder_find_residual(struct code_encoder *encoder, const uint8_t *encoded)
{
    const struct model *model = encoder->model;
    model_point_of(model, encoded, encoder->work[0]);
    encoder->point_length =
        sqrtf(vector_kernels->dot(encoder->work[0], encoder->work[0], model->width));
    vector_kernels->add_scaled(encoder->work[0], encoder->centroid, -1, model->width);
    return scale_to_unit(encoder->work[0], model->width, encoder->residual);
}

/* What an entry says of a residual of unit length. */
struct scales {
    float scale;
    float sign_scale;
    /* The product of the centroid with what the code stands for. */
    float along_centroid;
};

/* Rounds each value to the nearest level, and leaves in its place what is left over. */
static void choose_levels(float *restrict values, uint32_t width, float factor,
                          float *restrict levels, uint8_t *restrict codes)
{
    static const int level_bytes[LEVEL_COUNT] = {LEVEL_BYTES};
    for (size_t group = 0; group < width; group += VECTOR_LANES) {
        for (size_t i = group; i < group + VECTOR_LANES; i++) {
            float value = values[i] * factor;
            int code = 0;
            int level = level_bytes[0] - LEVEL_ZERO;
#pragma GCC unroll 8
            for (int next = 1; next < LEVEL_COUNT; next++) {
                int passes =
                    -(value > (float)(level_bytes[next - 1] + level_bytes[next]) / 2 - LEVEL_ZERO);
                code -= passes;
                level += passes & (level_bytes[next] - level_bytes[next - 1]);
            }
            codes[i] = (uint8_t)code;
            levels[i] = (float)level;
            values[i] = value - (float)level;
        }
    }
}

static void take_signs(float *restrict values, uint32_t width, uint8_t *restrict codes)
{
    for (size_t group = 0; group < width; group += VECTOR_LANES) {
        for (size_t i = group; i < group + VECTOR_LANES; i++) {
            int is_positive = values[i] > 0;
            codes[i] |= (uint8_t)(is_positive * SIGN_CODE);
            values[i] = (float)(2 * is_positive - 1);
        }
    }
}

/* TurboQuant. The levels alone shrink a product; the signs of what they leave over, under a second
 * rotation, put back what is missing on average. */
static struct scales encode_levels(struct code_encoder *encoder)
{
    uint32_t width = encoder->model->width;
    float *rest = encoder->work[1];
    float *chosen = encoder->work[2];
    float factor = LEVEL_DEVIATION * sqrtf((float)width);
    rotate(ROTATION_LEVELS, encoder->residual, width, encoder->work[0], rest);
    choose_levels(rest, width, factor, chosen, encoder->codes);
    struct scales scales = {.scale = 1 / factor};
    scales.along_centroid =
        scales.scale * vector_kernels->dot(chosen, encoder->centroid_once, width);

    rotate(ROTATION_SIGNS, rest, width, encoder->work[0], chosen);
    take_signs(chosen, width, encoder->codes);
    /* The mean size of a coordinate of a random unit vector. */
    float mean_size = sqrtf(2 / ((float)M_PI * ((float)width - 0.5F)));
    scales.sign_scale =
        scales.scale * sqrtf(vector_kernels->dot(rest, rest, width)) / ((float)width * mean_size);
    scales.along_centroid +=
        scales.sign_scale * vector_kernels->dot(chosen, encoder->centroid_twice, width);
    return scales;
}

/* The queries that a vector matters to lie its way: from zero under dot, and otherwise from the
 * centroid, since the bias cancels the error along that. */
static const float *direction_of(struct code_encoder *encoder, float length)
{
    const struct model *model = encoder->model;
    if (model->type.metric != METRIC_DOT)
        return encoder->residual;
    float *vector = memcpy(encoder->work[0], model->origin, model->width * sizeof *vector);
    vector_kernels->add_scaled(vector, encoder->centroid, 1, model->width);
    vector_kernels->add_scaled(vector, encoder->residual, length, model->width);
    scale_to_unit(vector, model->width, encoder->work[1]);
    return encoder->work[1];
}

static struct scales encode_choices(struct code_encoder *encoder, float length)
{
    const struct model *model = encoder->model;
    uint32_t dims = model->header.subspace_dims;
    struct code_choice choice = {
        .codebooks = model->codebooks,
        .subspaces = model->subspaces,
        .subspace_dims = dims,
        .target = encoder->residual,
        .direction = direction_of(encoder, length),
        .extra_weight = model->header.extra_weight,
        .scratch = encoder->scratch,
    };
    vector_kernels->choose_codes(&choice, encoder->codes);
    float *chosen = memset(encoder->work[2], 0, model->width * sizeof *chosen);
    for (size_t subspace = 0; subspace < model->subspaces; subspace++)
        for (size_t dim = subspace * dims; dim < (subspace + 1) * dims; dim++)
            chosen[dim] = model->codebooks[dim * CENTRES + encoder->codes[subspace]];
    return (struct scales){1, 0, vector_kernels->dot(chosen, encoder->centroid, model->width)};
}

static float encode_bits(const struct code_encoder *encoder, const uint8_t *bits, uint32_t *code)
{
    const struct model *model = encoder->model;
    code[model->code_words - 1] = 0;
    memcpy(code, bits, vector_bytes(&model->type));
    uint32_t distance = 0;
    for (size_t word = 0; word < model->code_words; word++)
        distance +=
            count_bits(code[word] ^ encoder->centroid_entry[code_header_words(CODE_BITS) + word]);
    return (float)distance;
}

static void store_float(uint32_t *word, float value)
{
    memcpy(word, &value, sizeof value);
}

struct distances code_encoder_encode(struct code_encoder *encoder, const uint8_t *encoded,
                                     uint32_t *entry)
{
    const struct model *model = encoder->model;
    uint32_t *code = entry + code_header_words(model->kind);
    if (model->kind == CODE_BITS)
        return (struct distances){encode_bits(encoder, encoded, code), 0};
    float length = code_encoder_find_residual(encoder, encoded);
    struct scales scales =
        model->kind == CODE_LEVELS ? encode_levels(encoder) : encode_choices(encoder, length);
    /* With the centroid's product with the code, and not with the residual, an estimate's error
     * grows with the query's distance from the centroid, and not from the origin. */
    store_float(&entry[ENTRY_BIAS], -length * (2 * scales.along_centroid + length));
    store_float(&entry[ENTRY_SCALE], length * scales.scale);
    if (model->kind == CODE_LEVELS)
        store_float(&entry[ENTRY_SIGN_SCALE], length * scales.sign_scale);
    for (size_t word = 0; word < model->code_words; word++)
        code[word] = u32_at(encoder->codes, 2 * word) | u32_at(encoder->codes, 2 * word + 1) << 4;
    return (struct distances){length, encoder->point_length};
}
