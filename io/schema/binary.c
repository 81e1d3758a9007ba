/* A schema's stored form, which a reader takes in without a JSON parser. */
#include "io/analysis/analyzer.h"
#include "io/base/cursor.h"
#include "io/base/limits.h"
#include "io/schema/schema.h"

enum {
    FLAG_STORED = 1,
    FLAG_MULTI = 2,
    FLAG_POSITIONS = 4,
    FLAG_COLUMN = 8,
    FLAG_ADDED = 16,
    FLAG_CHUNKED = 32,
    FLAG_REORDER = 64,
    ALL_FLAGS = 127,
};

static void encode_vector_type(const struct field *field, struct buffer *out)
{
    const struct vector_type *type = &field->vector;
    buffer_varint(out, type->dim);
    buffer_varint(out, type->metric);
    buffer_varint(out, type->encoding);
    buffer_varint(out, type->method);
    buffer_varint(out, type->leaves);
    buffer_varint(out, type->train_after);
    buffer_sized(out, field->chunks_of);
}

void field_encode(const struct field *field, struct buffer *out)
{
    buffer_sized(out, field->name);
    buffer_varint(out, field->type);
    buffer_varint(out, (field->stored ? FLAG_STORED : 0) | (field->multi ? FLAG_MULTI : 0) |
                           (field->positions ? FLAG_POSITIONS : 0) |
                           (field->column ? FLAG_COLUMN : 0) | (field->was_added ? FLAG_ADDED : 0) |
                           (field->chunked ? FLAG_CHUNKED : 0) |
                           (field->reorder ? FLAG_REORDER : 0));
    buffer_varint(out, field->max_overlays);
    if (field_is_vector(field))
        encode_vector_type(field, out);
    if (field->type != FIELD_TEXT)
        return;
    buffer_varint(out, field->analyzer_version);
    buffer_sized(out, bytes_of(field->stemmer ? field->stemmer : ""));
    BUFFER_PUSH(out, field->boost);
}

void schema_encode(const struct schema *schema, struct buffer *out)
{
    buffer_varint(out, schema->field_count);
    buffer_varint(out, schema->key);
    buffer_varint(out, schema->content_hash == NO_FIELD ? 0 : schema->content_hash + 1);
    buffer_varint(out, schema->retention_seconds);
    for (uint32_t i = 0; i < schema->field_count; i++)
        field_encode(&schema->fields[i], out);
}

static varve_status decode_vector_type(struct cursor *in, struct arena *arena, struct field *field,
                                       varve_error *err)
{
    struct vector_type *type = &field->vector;
    bool is_binary = field->type == FIELD_BINARY;
    bool is_sparse = field->type == FIELD_SPARSE;
    type->dim = cursor_count(in, is_sparse ? 0 : MAX_VECTOR_DIM);
    type->metric = (enum vector_metric)cursor_count(in, METRIC_HAMMING);
    type->encoding =
        (enum vector_encoding)cursor_count(in, is_sparse ? ENCODING_U4 : ENCODING_BITS);
    type->method = (enum vector_method)cursor_count(in, is_binary ? METHOD_SCANN : METHOD_BMP);
    type->leaves = cursor_count(in, MAX_MODEL_LEAVES);
    type->train_after = cursor_count(in, UINT32_MAX);
    if (is_binary != (type->metric == METRIC_HAMMING) || is_binary != vector_is_binary(type) ||
        is_sparse != vector_is_sparse(type))
        cursor_fail(in);
    field->chunks_of = arena_copy(arena, cursor_sized(in));
    return field->chunks_of.data ? VARVE_OK : fail_memory(err);
}

static uint32_t flags_allowed_for(enum field_type type)
{
    if (type == FIELD_TEXT)
        return ALL_FLAGS;
    return FLAG_STORED | FLAG_MULTI | FLAG_ADDED | (type == FIELD_SPARSE ? FLAG_REORDER : 0);
}

static varve_status decode_field(struct cursor *in, struct arena *arena, struct field *field,
                                 varve_error *err)
{
    field->name = arena_copy(arena, cursor_sized(in));
    if (!field->name.data)
        return fail_memory(err);
    field->type = (enum field_type)cursor_count(in, FIELD_TYPE_COUNT - 1);
    uint32_t flags = cursor_count(in, ALL_FLAGS);
    if (flags & ~flags_allowed_for(field->type))
        cursor_fail(in);
    field->stored = flags & FLAG_STORED;
    field->multi = flags & FLAG_MULTI;
    field->positions = flags & FLAG_POSITIONS;
    field->column = flags & FLAG_COLUMN;
    field->was_added = flags & FLAG_ADDED;
    field->chunked = flags & FLAG_CHUNKED;
    field->reorder = flags & FLAG_REORDER;
    field->max_overlays = cursor_count(in, UINT32_MAX);
    if (field_is_vector(field))
        return decode_vector_type(in, arena, field, err);
    if (field->type != FIELD_TEXT)
        return VARVE_OK;
    field->analyzer_version = cursor_count(in, UINT32_MAX);
    if (field->analyzer_version > ANALYZER_VERSION)
        return fail(err, VARVE_TOO_NEW,
                    "field %s uses analyzer %u, but this build has up to %d; upgrade varve",
                    QUOTED(field->name), field->analyzer_version, ANALYZER_VERSION);
    struct bytes stemmer = arena_copy(arena, cursor_sized(in));
    field->stemmer = stemmer.size > 0 ? (const char *)stemmer.data : NULL;
    cursor_copy(in, &field->boost, sizeof field->boost);
    return stemmer.data ? VARVE_OK : fail_memory(err);
}

varve_status schema_decode(struct bytes bytes, struct schema **out, varve_error *err)
{
    struct cursor in = cursor_over(bytes);
    uint32_t field_count = cursor_count(&in, MAX_FIELDS);
    AUTO(schema) *schema = NULL;
    TRY(schema_new(field_count, &schema, err));
    schema->key = cursor_count(&in, MAX_FIELDS);
    schema->content_hash = cursor_count(&in, field_count) - 1;
    schema->retention_seconds = cursor_count(&in, UINT32_MAX);
    for (uint32_t i = 0; i < field_count; i++)
        TRY(decode_field(&in, &schema->arena, &schema->fields[i], err));
    if (!cursor_finished(&in) || schema->key >= field_count)
        return fail(err, VARVE_INVALID, "the schema is malformed");
    TRY(schema_finish(schema, err));
    *out = TAKE(schema);
    return VARVE_OK;
}
