#include "io/format/document/encode_vectors.h"

#include "io/base/base64.h"
#include "io/format/document/document.h"
#include "io/json/sparse.h"
#include "io/json/tree.h"

static varve_status convert_dense(const struct vector_type *type, const struct json *json,
                                  struct arena *arena, struct bytes *encoded, varve_error *err)
{
    if (json->type != JSON_ARRAY)
        return fail(err, VARVE_INVALID, "expected an array of numbers for type dense, found %s",
                    json_type_name(json->type));
    float *values = ARENA_ARRAY(arena, float, json->count);
    if (!values)
        return fail_memory(err);
    TRY(json_to_floats(json, values, err));
    TRY(vector_check(type, values, json->count, err));
    *encoded = bytes_at(values, vector_bytes(type));
    if (type->encoding == ENCODING_F32)
        return VARVE_OK;
    uint8_t *narrower = arena_alloc(arena, encoded->size);
    if (!narrower)
        return fail_memory(err);
    vector_encode(type, values, narrower);
    encoded->data = narrower;
    return VARVE_OK;
}

/* As NumPy's packbits gives them: a number for each byte. */
static varve_status convert_packed(const struct vector_type *type, const struct json *json,
                                   struct arena *arena, struct bytes *encoded, varve_error *err)
{
    size_t size = vector_bytes(type);
    if (json->count != size)
        return fail(err, VARVE_INVALID,
                    "the vector has %u values, but %u bits are a base64 string, or %zu numbers of "
                    "eight bits each",
                    json->count, type->dim, size);
    return convert_dense(&(struct vector_type){json->count, METRIC_L2, .encoding = ENCODING_U8},
                         json, arena, encoded, err);
}

static varve_status convert_binary(const struct vector_type *type, const struct json *json,
                                   struct arena *arena, struct bytes *encoded, varve_error *err)
{
    if (json->type == JSON_ARRAY)
        return convert_packed(type, json, arena, encoded, err);
    if (json->type != JSON_STRING)
        return fail(err, VARVE_INVALID, "expected a base64 string for type binary, found %s",
                    json_type_name(json->type));
    SCOPED(buffer) bits = {0};
    if (!base64_read(json->text, &bits))
        return fail(err, VARVE_INVALID, "%s is not base64", QUOTED(json->text));
    TRY(buffer_check(&bits, err));
    TRY(vector_check_bits(type, bits.size, err));
    *encoded = arena_copy(arena, buffer_contents(&bits));
    return encoded->data ? VARVE_OK : fail_memory(err);
}

static varve_status convert_sparse(const struct vector_type *type, const struct json *json,
                                   struct arena *arena, struct bytes *encoded, varve_error *err)
{
    if (json->type != JSON_OBJECT)
        return fail(err, VARVE_INVALID,
                    "expected an object such as {\"17\": 0.4} for type sparse, found %s",
                    json_type_name(json->type));
    if (json->count > MAX_SPARSE_DIMENSIONS)
        return fail(err, VARVE_LIMIT, "the vector has %u dimensions, but the limit is %d",
                    json->count, MAX_SPARSE_DIMENSIONS);
    struct sparse_vector given;
    struct sparse_vector sorted;
    TRY(sparse_from_json(json, arena, &given, err));
    TRY(sparse_sort(&given, type->encoding, arena, &sorted, err));
    SCOPED(buffer) bytes = {0};
    sparse_encode(&sorted, &bytes);
    TRY(buffer_check(&bytes, err));
    *encoded = arena_copy(arena, buffer_contents(&bytes));
    return encoded->data ? VARVE_OK : fail_memory(err);
}

typedef varve_status vector_converter(const struct vector_type *type, const struct json *json,
                                      struct arena *arena, struct bytes *encoded, varve_error *err);

static vector_converter *const converters[FIELD_TYPE_COUNT] = {
    [FIELD_DENSE] = convert_dense,
    [FIELD_BINARY] = convert_binary,
    [FIELD_SPARSE] = convert_sparse,
};

static varve_status add_vector(struct document_encoder *encoder, const struct field *field,
                               const struct json *json, varve_error *err)
{
    TRY(encoder_count_value(encoder, field, err));
    struct field_value value = {.field = field->number};
    varve_error cause;
    varve_status status =
        converters[field->type](&field->vector, json, &encoder->arena, &value.bytes, &cause);
    if (status == VARVE_OK)
        BUFFER_PUSH(&encoder->values, value);
    if (status != VARVE_INVALID && status != VARVE_LIMIT)
        return status == VARVE_OK ? VARVE_OK : error_copy(err, &cause);
    varve_error placed = cause;
    if (field->multi)
        error_set(&placed, status, "vector %u: %s", encoder->counts[field->number] - 1,
                  cause.message);
    return encoder_reject(encoder, status == VARVE_LIMIT ? REJECT_TOO_LARGE : REJECT_WRONG_TYPE,
                          field, placed.message, err);
}

static bool is_list_of_vectors(const struct field *field, const struct json *json)
{
    if (json->type != JSON_ARRAY)
        return false;
    if (!json->first)
        return field->multi;
    enum json_type first = json->first->type;
    if (field->type == FIELD_SPARSE)
        return first == JSON_OBJECT || field->multi;
    return first == JSON_ARRAY || (field->type == FIELD_BINARY && first == JSON_STRING) ||
           (field->multi && first != JSON_NUMBER);
}

varve_status encode_vectors(struct document_encoder *encoder, const struct field *field,
                            const struct json *json, varve_error *err)
{
    struct vector_mark mark = {field->number, encoder->counts[field->number], 1,
                               is_list_of_vectors(field, json)};
    if (mark.is_list && !field->multi)
        return encoder_reject(encoder, REJECT_WRONG_TYPE, field,
                              "it is a list of vectors; that needs \"multi\": true", err);
    if (mark.is_list) {
        mark.count = json->count;
        JSON_EACH (item, json)
            TRY(add_vector(encoder, field, item, err));
    } else {
        TRY(add_vector(encoder, field, json, err));
    }
    document_write_mark(&encoder->stored, &mark);
    if (field->chunks_of.size > 0 && mark.first == 0)
        buffer_u32(&encoder->chunked_vectors, field->number);
    return VARVE_OK;
}

varve_status check_chunk_counts(struct document_encoder *encoder, varve_error *err)
{
    const struct buffer *given = &encoder->chunked_vectors;
    for (size_t i = 0; i < BUFFER_COUNT(given, uint32_t); i++) {
        const struct field *field = &encoder->schema->fields[BUFFER_ITEMS(given, uint32_t)[i]];
        uint32_t vectors = encoder->counts[field->number];
        uint32_t chunks = encoder->counts[schema_find(encoder->schema, field->chunks_of)->number];
        if (vectors == chunks)
            continue;
        varve_error cause;
        error_set(&cause, VARVE_INVALID, "it has %u vector%s, but %s has %u chunk%s", vectors,
                  vectors == 1 ? "" : "s", QUOTED(field->chunks_of), chunks,
                  chunks == 1 ? "" : "s");
        return encoder_reject(encoder, REJECT_WRONG_TYPE, field, cause.message, err);
    }
    return buffer_check(given, err);
}

varve_status refuse_lone_dimension(struct document_encoder *encoder, struct bytes path,
                                   varve_error *err)
{
    size_t end = path.size;
    while (end > 0 && path.data[end - 1] >= '0' && path.data[end - 1] <= '9')
        end--;
    if (end == 0 || end == path.size || path.data[end - 1] != '.')
        return VARVE_OK;
    const struct field *field = schema_find(encoder->schema, bytes_at(path.data, end - 1));
    if (!field || field->type != FIELD_SPARSE)
        return VARVE_OK;
    varve_error cause;
    error_set(&cause, VARVE_INVALID,
              "%s names one dimension, but a sparse vector is given whole, as in {\"17\": 0.4}",
              QUOTED(path));
    return encoder_reject(encoder, REJECT_WRONG_TYPE, field, cause.message, err);
}
