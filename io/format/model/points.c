#include "io/format/model/points.h"

#include <math.h>

/* How many binary centroids are scanned between two rises of the floor. */
#define ASSIGNED_AT_ONCE 128
/* How much a second residual's part along the first counts, beyond its share of the length. */
#define PARALLEL_WEIGHT 2.0F

static void pack_bits(const struct model *model, const float *values, uint8_t *bits)
{
    memset(bits, 0, point_bytes(model));
    for (uint32_t i = 0; i < model->type.dim; i++)
        bits[i / 8] |= (uint8_t)((values[i] > 0) << (i % 8));
}

struct narrowed point_from_values(const struct model *model, const float *values, int8_t *memory)
{
    if (model->kind == CODE_BITS) {
        pack_bits(model, values, (uint8_t *)memory);
        return (struct narrowed){.values = memory};
    }
    /* The nearest centroid c has the greatest 2 p.c - |c|^2, so the point is doubled. */
    struct narrowed point = vector_kernels->narrow(values, model->width, MOST_POINT_VALUE, memory);
    return (struct narrowed){memory, point.offset * BYTE_ZERO, 2 * point.step};
}

struct narrowed point_from_stored(const struct model *model, const uint8_t *encoded, float *values,
                                  int8_t *memory)
{
    if (model->kind == CODE_BITS) {
        memset(memory, 0, point_bytes(model));
        return (struct narrowed){.values = memcpy(memory, encoded, vector_bytes(&model->type))};
    }
    model_point_of(model, encoded, values);
    return point_from_values(model, values, memory);
}

void point_add_to(const struct model *model, const struct narrowed *point, float *restrict values)
{
    const int8_t *restrict digits = point->values;
    if (model->kind == CODE_BITS) {
        for (uint32_t i = 0; i < model->type.dim; i++)
            values[i] += (float)(2 * ((uint8_t)digits[i / 8] >> (i % 8) & 1) - 1);
        return;
    }
    float step = point->step / 2;
    for (size_t group = 0; group < model->width; group += VECTOR_LANES)
        for (size_t i = 0; i < VECTOR_LANES; i++)
            values[group + i] += step * (float)digits[group + i];
}

void centroid_encode(const struct model *model, const float *values, uint32_t label,
                     uint32_t *entry)
{
    uint8_t *code = (uint8_t *)(entry + code_header_words(model->centroid_kind));
    entry[ENTRY_LABEL] = label;
    if (model->kind == CODE_BITS) {
        pack_bits(model, values, code);
        return;
    }
    int8_t digits[MAX_VECTOR_DIM + MOST_SUBSPACE_DIMS * CODES_IN_WORD];
    float scale = vector_kernels->narrow(values, model->width, INT8_MAX, digits).step;
    int32_t squares = 0;
    for (size_t i = 0; i < model->centroid_words * sizeof *entry; i++) {
        code[i] = (uint8_t)(digits[i] + BYTE_ZERO);
        squares += digits[i] * digits[i];
    }
    float bias = -(float)squares * scale * scale;
    entry[ENTRY_BIAS] = load_u32(&bias);
    entry[ENTRY_SCALE] = load_u32(&scale);
}

void centroid_decode(const struct model *model, struct run centroids, uint32_t place, float *values)
{
    memset(values, 0, model->width * sizeof *values);
    if (centroids.count == 0)
        return;
    uint32_t entry[ENTRY_SIGN_SCALE + MAX_VECTOR_DIM / sizeof(uint32_t)] = {0};
    run_read(centroids, place, entry);
    const uint8_t *code = (const uint8_t *)(entry + code_header_words(model->centroid_kind));
    if (model->kind == CODE_BITS) {
        vector_decode(&model->type, code, values);
        return;
    }
    for (uint32_t i = 0; i < model->type.dim; i++)
        values[i] = f32_at(entry, ENTRY_SCALE) * (float)(code[i] - BYTE_ZERO);
}

static uint32_t assign_bits(const struct model *model, struct run centroids, struct narrowed point)
{
    struct scan_table table = {
        .kind = CODE_BITS, .code_words = model->centroid_words, .first = point};
    uint32_t labels[ASSIGNED_AT_ONCE];
    float scores[ASSIGNED_AT_ONCE];
    uint32_t best = 0;
    float floor = -INFINITY;
    /* Everything in the first part passes the floor, so that is a short one. */
    for (uint32_t start = 0, most = BLOCK_ENTRIES; start < centroids.count;
         start += most, most = ASSIGNED_AT_ONCE) {
        struct run part = run_part(centroids, start, most);
        uint32_t count = vector_kernels->scan(
            &table, &(struct run_scan){part.data, part.count, 0, floor}, labels, scores);
        for (uint32_t i = 0; i < count; i++) {
            best = scores[i] > floor ? labels[i] : best;
            floor = GREATER(floor, scores[i]);
        }
    }
    return best;
}

static void assign_group(const struct model *model, struct run centroids,
                         const struct narrowed *points, size_t count, uint32_t *places)
{
    struct narrowed group[POINT_GROUP];
    uint32_t found[POINT_GROUP];
    for (size_t i = 0; i < POINT_GROUP; i++)
        group[i] = points[LESSER(i, count - 1)];
    vector_kernels->assign(centroids.data, centroids.count, model->centroid_words, group, found);
    memcpy(places, found, count * sizeof *places);
}

void points_assign(const struct model *model, struct run centroids, const struct narrowed *points,
                   size_t count, uint32_t *places)
{
    if (model->kind == CODE_BITS) {
        for (size_t i = 0; i < count; i++)
            places[i] = assign_bits(model, centroids, points[i]);
        return;
    }
    for (size_t start = 0; start < count; start += POINT_GROUP)
        assign_group(model, centroids, points + start, LESSER(count - start, POINT_GROUP),
                     places + start);
}

/* `work` has twice the model's width. */
static struct second_choice choice_of(const struct model *model, const struct narrowed *point,
                                      uint32_t first, float *work, int8_t *memory)
{
    float *values = memset(work, 0, model->width * sizeof *work);
    float *residual = work + model->width;
    point_add_to(model, point, values);
    centroid_decode(model, model->leaves, first, residual);
    vector_kernels->add_scaled(residual, values, -1, model->width);
    float length = sqrtf(vector_kernels->dot(residual, residual, model->width));
    struct narrowed direction =
        vector_kernels->narrow(residual, model->width, MOST_POINT_VALUE, memory);
    direction.offset *= BYTE_ZERO;
    direction.step = length > 0 ? direction.step / length * sqrtf(PARALLEL_WEIGHT) : 0;
    int32_t product = 0;
    for (uint32_t i = 0; i < model->width; i++)
        product += memory[i] * point->values[i];
    return (struct second_choice){*point, direction,
                                  (float)product * direction.step * point->step / 2, first};
}

varve_status points_assign_again(const struct model *model, const struct narrowed *points,
                                 const uint32_t *firsts, size_t count, uint32_t *seconds,
                                 varve_error *err)
{
    AUTO_FREE float *work = malloc(2 * sizeof *work * model->width);
    AUTO_FREE int8_t *memory = malloc((size_t)CHOICE_GROUP * model->width);
    if (!work || !memory)
        return fail_memory(err);
    for (size_t start = 0; start < count; start += CHOICE_GROUP) {
        struct second_choice choices[CHOICE_GROUP];
        uint32_t found[CHOICE_GROUP];
        size_t group = LESSER(count - start, CHOICE_GROUP);
        for (size_t i = 0; i < CHOICE_GROUP; i++)
            choices[i] = i < group ? choice_of(model, &points[start + i], firsts[start + i], work,
                                               memory + i * model->width)
                                   : choices[0];
        vector_kernels->assign_again(model->leaves.data, model->leaves.count, model->centroid_words,
                                     choices, found);
        memcpy(seconds + start, found, group * sizeof *seconds);
    }
    return VARVE_OK;
}
