#include "io/schema/sparse.h"

#include <inttypes.h>
#include <math.h>

#include "io/base/key_sort.h"
#include "io/json/write.h"

const char *const weight_names[] = {"f32", "f16", "u8", "u4", NULL};
const enum vector_encoding weight_encodings[] = {ENCODING_F32, ENCODING_F16, ENCODING_U8,
                                                 ENCODING_U4};

const char *weights_name(enum vector_encoding encoding)
{
    return encoding == ENCODING_U4 ? "u4" : encoding_names[encoding];
}

/* NULL if the encoding can hold it. */
static const char *fault_of(enum vector_encoding encoding, float weight)
{
    if (isnan(weight))
        return "is not a number";
    if (weight < 0)
        return "is negative";
    if (encoding == ENCODING_F16 && weight >= HALF_OVERFLOW)
        return "is too large for f16 weights (at most 65504)";
    return weight > (float)MAX_SPARSE_WEIGHT
               ? "is above the limit of " SPELLING_OF(MAX_SPARSE_WEIGHT)
               : NULL;
}

varve_status sparse_sort(const struct sparse_vector *given, enum vector_encoding encoding,
                         struct arena *arena, struct sparse_vector *sorted, varve_error *err)
{
    size_t count = given->count;
    uint64_t *keys = ARENA_ARRAY(arena, uint64_t, 2 * count);
    uint32_t *dimensions = ARENA_ARRAY(arena, uint32_t, count);
    float *weights = ARENA_ARRAY(arena, float, count);
    if (!keys || !dimensions || !weights)
        return fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        const char *fault = fault_of(encoding, given->weights[i]);
        if (fault)
            return fail(err, VARVE_INVALID, "the weight of dimension %" PRIu32 ", at index %zu, %s",
                        given->dimensions[i], i, fault);
        keys[i] = key_of(given->dimensions[i], (uint32_t)i);
    }
    sort_by_upper_half(keys, keys + count, count);
    for (size_t i = 0; i < count; i++) {
        dimensions[i] = upper_half(keys[i]);
        weights[i] = fabsf(given->weights[(uint32_t)keys[i]]);
        if (i > 0 && dimensions[i] == dimensions[i - 1])
            return fail(err, VARVE_INVALID,
                        "dimension %" PRIu32 " is given twice, at index %" PRIu32
                        " and at index %" PRIu32,
                        dimensions[i], (uint32_t)keys[i - 1], (uint32_t)keys[i]);
    }
    *sorted = (struct sparse_vector){dimensions, weights, count};
    return VARVE_OK;
}

void sparse_encode(const struct sparse_vector *sorted, struct buffer *out)
{
    buffer_varint(out, sorted->count);
    for (size_t i = 0; i < sorted->count; i++) {
        buffer_varint(out, sorted->dimensions[i] - (i > 0 ? sorted->dimensions[i - 1] : 0));
        BUFFER_PUSH(out, sorted->weights[i]);
    }
}

void sparse_skip(struct cursor *in)
{
    struct sparse_reader reader = sparse_reader_on(in);
    while (sparse_reader_next(&reader))
        continue;
}

void sparse_write_json(struct cursor *in, struct buffer *out)
{
    buffer_u8(out, '{');
    for (struct sparse_reader reader = sparse_reader_on(in); sparse_reader_next(&reader);) {
        json_write_comma(out);
        buffer_printf(out, "\"%" PRIu32 "\":", reader.dimension);
        json_write_float(out, reader.weight);
    }
    buffer_u8(out, '}');
}
