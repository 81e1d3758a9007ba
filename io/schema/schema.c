#include "io/schema/schema.h"

#include "io/base/limits.h"
#include "io/json/write.h"
#include "io/schema/sparse.h"

const struct field_type_info field_types[FIELD_TYPE_COUNT] = {
    [FIELD_TEXT] = {"text", COLUMN_NONE},     [FIELD_KEYWORD] = {"keyword", COLUMN_STRINGS},
    [FIELD_I64] = {"i64", COLUMN_NUMBERS},    [FIELD_U64] = {"u64", COLUMN_NUMBERS},
    [FIELD_F64] = {"f64", COLUMN_NUMBERS},    [FIELD_BOOL] = {"bool", COLUMN_NUMBERS},
    [FIELD_DATE] = {"date", COLUMN_NUMBERS},  [FIELD_BYTES] = {"bytes", COLUMN_STRINGS},
    [FIELD_JSON] = {"json", COLUMN_NONE},     [FIELD_DENSE] = {"dense", COLUMN_NONE},
    [FIELD_BINARY] = {"binary", COLUMN_NONE}, [FIELD_SPARSE] = {"sparse", COLUMN_NONE},
};

varve_status schema_new(uint32_t field_count, struct schema **out, varve_error *err)
{
    if (field_count > MAX_FIELDS)
        return fail(err, VARVE_LIMIT, "schema: %u fields, but the limit is %d", field_count,
                    MAX_FIELDS);
    AUTO(schema) *schema = calloc(1, sizeof *schema);
    if (!schema)
        return fail_memory(err);
    schema->refs = 1;
    schema->content_hash = NO_FIELD;
    schema->field_count = field_count;
    schema->retention_seconds = DEFAULT_RETENTION_SECONDS;
    schema->soft_delete = (struct field){.name = bytes_of("(soft delete)"),
                                         .number = SOFT_DELETE_FIELD,
                                         .type = FIELD_DATE,
                                         .max_overlays = DEFAULT_MAX_OVERLAYS};
    schema->fields = arena_zeroed(&schema->arena, field_count * sizeof(struct field));
    schema->by_name = ARENA_ARRAY(&schema->arena, const struct field *, field_count);
    if (!schema->fields || !schema->by_name)
        return fail_memory(err);
    for (uint32_t i = 0; i < field_count; i++) {
        schema->fields[i].number = i;
        schema->by_name[i] = &schema->fields[i];
    }
    *out = TAKE(schema);
    return VARVE_OK;
}

void schema_unref(struct schema *schema)
{
    if (!schema || atomic_fetch_sub(&schema->refs, 1) > 1)
        return;
    arena_clear(&schema->arena);
    free(schema);
}

static int compare_names(const void *a, const void *b)
{
    return bytes_compare((*(const struct field *const *)a)->name,
                         (*(const struct field *const *)b)->name);
}

static varve_status check_names(const struct schema *schema, varve_error *err)
{
    for (uint32_t i = 0; i < schema->field_count; i++) {
        struct bytes name = schema->by_name[i]->name;
        if (name.size == 0 || name.size > MAX_FIELD_NAME_BYTES || memchr(name.data, 0, name.size))
            return fail(err, VARVE_INVALID,
                        "schema: field %s: a name has 1 to %d bytes, and no NUL", QUOTED(name),
                        MAX_FIELD_NAME_BYTES);
        if (i > 0 && bytes_equal(name, schema->by_name[i - 1]->name))
            return fail(err, VARVE_INVALID, "schema: field %s is given twice", QUOTED(name));
    }
    return VARVE_OK;
}

/* A member that is not stored takes everything inside it along. */
static varve_status check_stored(const struct schema *schema, const struct field *field,
                                 varve_error *err)
{
    for (size_t size = 0; field->stored && size < field->name.size; size++) {
        const struct field *outer = field->name.data[size] == '.'
                                        ? schema_find(schema, bytes_at(field->name.data, size))
                                        : NULL;
        if (outer && outer->type == FIELD_JSON && !outer->stored)
            return fail(err, VARVE_INVALID,
                        "schema: field %s is stored, but lies inside %s, which is not",
                        QUOTED(field->name), QUOTED(outer->name));
    }
    return VARVE_OK;
}

static varve_status check_chunked(const struct field *field, varve_error *err)
{
    if (!field->chunked || (field->type == FIELD_TEXT && field->multi && !field->column))
        return VARVE_OK;
    return fail(err, VARVE_INVALID, "schema: field %s: a chunked field is multi, and has no column",
                QUOTED(field->name));
}

static varve_status check_sparse(const struct field *field, varve_error *err)
{
    bool is_bmp = field->vector.method == METHOD_BMP;
    if (is_bmp && field->vector.encoding != ENCODING_U8)
        return fail(err, VARVE_INVALID, "schema: field %s: the method bmp has only u8 \"weights\"",
                    QUOTED(field->name));
    if (field->reorder && !is_bmp)
        return fail(err, VARVE_INVALID, "schema: field %s: \"reorder\" needs the method bmp",
                    QUOTED(field->name));
    return VARVE_OK;
}

static varve_status check_vector(const struct schema *schema, const struct field *field,
                                 varve_error *err)
{
    if (!field_is_vector(field))
        return VARVE_OK;
    uint32_t dim = field->vector.dim;
    if (field->type == FIELD_SPARSE)
        TRY(check_sparse(field, err));
    else if (dim == 0 || dim > MAX_VECTOR_DIM || (field->type == FIELD_BINARY && dim % 8 != 0))
        return fail(err, VARVE_INVALID, "schema: field %s: \"dim\" must be %s to %d",
                    QUOTED(field->name),
                    field->type == FIELD_BINARY ? "a multiple of 8, up" : "from 1", MAX_VECTOR_DIM);
    if (field->chunks_of.size == 0)
        return VARVE_OK;
    const struct field *chunked = schema_find(schema, field->chunks_of);
    if (!chunked || !chunked->chunked)
        return fail(err, VARVE_INVALID,
                    "schema: field %s: \"chunks_of\" names %s, which is not a text field with "
                    "\"chunked\": true",
                    QUOTED(field->name), QUOTED(field->chunks_of));
    if (!field->multi)
        return fail(err, VARVE_INVALID, "schema: field %s: a field with \"chunks_of\" is multi",
                    QUOTED(field->name));
    return VARVE_OK;
}

varve_status schema_finish(struct schema *schema, varve_error *err)
{
    qsort(schema->by_name, schema->field_count, sizeof(const struct field *), compare_names);
    TRY(check_names(schema, err));
    for (uint32_t i = 0; i < schema->field_count; i++) {
        TRY(check_stored(schema, &schema->fields[i], err));
        TRY(check_chunked(&schema->fields[i], err));
        TRY(check_vector(schema, &schema->fields[i], err));
    }
    const struct field *key = &schema->fields[schema->key];
    if (key->type != FIELD_KEYWORD || key->multi || !key->stored)
        return fail(err, VARVE_INVALID,
                    "schema: the key, %s, must be a stored keyword that is not multi "
                    "(a keyword key also takes JSON integers)",
                    QUOTED(key->name));
    if (schema->content_hash == NO_FIELD)
        return VARVE_OK;
    const struct field *hash = &schema->fields[schema->content_hash];
    if (hash == key || hash->multi || field_types[hash->type].column == COLUMN_NONE)
        return fail(
            err, VARVE_INVALID,
            "schema: the content hash, %s, must be a column other than the key, and not multi",
            QUOTED(hash->name));
    return VARVE_OK;
}

/* The first field, by name, that does not sort before `name`; NULL if there is none. */
static const struct field *first_from(const struct schema *schema, struct bytes name)
{
    uint32_t low = 0;
    uint32_t high = schema->field_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (bytes_compare(schema->by_name[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < schema->field_count ? schema->by_name[low] : NULL;
}

const struct field *schema_find(const struct schema *schema, struct bytes name)
{
    const struct field *field = first_from(schema, name);
    return field && bytes_equal(field->name, name) ? field : NULL;
}

bool field_takes_overlays(const struct schema *schema, const struct field *field)
{
    return field_types[field->type].column != COLUMN_NONE && field->number != schema->key &&
           field->number != schema->content_hash;
}

bool schema_has_name_starting(const struct schema *schema, struct bytes prefix)
{
    const struct field *field = first_from(schema, prefix);
    return field && bytes_start_with(field->name, prefix);
}

static void write_vector_json(const struct field *field, struct buffer *out)
{
    const struct vector_type *type = &field->vector;
    if (field->type == FIELD_SPARSE)
        json_write_text_member(out, "weights", weights_name(type->encoding));
    else
        json_write_number_member(out, "dim", type->dim);
    if (field->type == FIELD_DENSE) {
        json_write_text_member(out, "metric", metric_names[type->metric]);
        json_write_text_member(out, "encoding", encoding_names[type->encoding]);
    }
    json_write_text_member(out, "method", vector_method_name(type));
    if (vector_needs_training(type)) {
        json_write_number_member(out, "leaves", type->leaves);
        json_write_number_member(out, "train_after", type->train_after);
    }
    if (field->chunks_of.size > 0)
        json_write_text_member(out, "chunks_of", (const char *)field->chunks_of.data);
}

static void write_field_json(const struct field *field, struct buffer *out)
{
    json_write_name(out, field->name);
    buffer_u8(out, '{');
    json_write_text_member(out, "type", field_types[field->type].name);
    json_write_bool_member(out, "stored", field->stored);
    json_write_bool_member(out, "multi", field->multi);
    if (field->type == FIELD_TEXT) {
        json_write_text_member(out, "stemmer", field->stemmer ? field->stemmer : "none");
        json_write_bool_member(out, "positions", field->positions);
        json_write_bool_member(out, "chunked", field->chunked);
        json_write_bool_member(out, "column", field->column);
        json_write_name(out, bytes_of("boost"));
        json_write_float(out, field->boost);
    }
    if (field_is_vector(field))
        write_vector_json(field, out);
    if (field->type == FIELD_TEXT || field->type == FIELD_SPARSE)
        json_write_bool_member(out, "reorder", field->reorder);
    if (field_types[field->type].column != COLUMN_NONE)
        json_write_number_member(out, "max_overlays", field->max_overlays);
    buffer_u8(out, '}');
}

void schema_write_json(const struct schema *schema, struct buffer *out)
{
    buffer_u8(out, '{');
    json_write_text_member(out, "key", field_name(&schema->fields[schema->key]));
    if (schema->content_hash != NO_FIELD)
        json_write_text_member(out, "content_hash",
                               field_name(&schema->fields[schema->content_hash]));
    json_write_number_member(out, "soft_delete_retention_seconds", schema->retention_seconds);
    buffer_text(out, ",\"fields\":{");
    for (uint32_t i = 0; i < schema->field_count; i++)
        write_field_json(&schema->fields[i], out);
    buffer_text(out, "}}");
}
