#include "io/format/document/encode.h"

#include "io/format/document/document.h"
#include "io/format/document/encode_vectors.h"
#include "io/schema/value.h"

const char *rejection_name(enum rejection rejection)
{
    static const char *const names[] = {
        [REJECT_NONE] = "",
        [REJECT_MALFORMED] = "malformed",
        [REJECT_WRONG_TYPE] = "wrong_type",
        [REJECT_MISSING_KEY] = "missing_key",
        [REJECT_INVALID_KEY] = "invalid_key",
        [REJECT_DUPLICATE_KEY] = "duplicate_key",
        [REJECT_TOO_LARGE] = "too_large",
        [REJECT_OVERFLOW] = "overflow",
        [REJECT_NOT_UPDATABLE] = "not_updatable",
        [REJECT_BAD_FILTER] = "bad_filter",
    };
    return names[rejection];
}

varve_status document_encoder_open(struct document_encoder *encoder, const struct schema *schema,
                                   varve_error *err)
{
    *encoder = (struct document_encoder){.schema = schema};
    encoder->counts = calloc(schema->field_count, sizeof *encoder->counts);
    return encoder->counts ? VARVE_OK : fail_memory(err);
}

void document_encoder_clear(struct document_encoder *encoder)
{
    buffer_clear(&encoder->stored);
    buffer_clear(&encoder->values);
    buffer_clear(&encoder->path);
    buffer_clear(&encoder->chunked_vectors);
    arena_clear(&encoder->arena);
    free(TAKE(encoder->counts));
}

varve_status encoder_reject(struct document_encoder *encoder, enum rejection rejection,
                            const struct field *field, const char *cause, varve_error *err)
{
    encoder->rejection = rejection;
    if (!field)
        return fail(err, VARVE_REJECTED, "%s", cause);
    return fail(err, VARVE_REJECTED, "field %s: %s", QUOTED(field->name), cause);
}

static varve_status convert_key(struct document_encoder *encoder, const struct field *field,
                                const struct json *json, struct bytes *key, varve_error *err)
{
    varve_error cause;
    varve_status status = value_to_key(json, key, &cause);
    if (status == VARVE_OK)
        return VARVE_OK;
    return encoder_reject(encoder, status == VARVE_LIMIT ? REJECT_TOO_LARGE : REJECT_INVALID_KEY,
                          field, cause.message, err);
}

varve_status document_encode_key(struct document_encoder *encoder, const struct json *json,
                                 struct bytes *key, varve_error *err)
{
    return convert_key(encoder, NULL, json, key, err);
}

static void store_mark(struct document_encoder *encoder, enum document_tag tag)
{
    buffer_u8(&encoder->stored, tag);
}

static void store_scalar(struct document_encoder *encoder, const struct json *json,
                         struct bytes spelling)
{
    document_write_item(&encoder->stored,
                        json->type == JSON_STRING ? DOCUMENT_STRING : DOCUMENT_LITERAL, spelling);
}

varve_status encoder_count_value(struct document_encoder *encoder, const struct field *field,
                                 varve_error *err)
{
    uint32_t count = ++encoder->counts[field->number];
    if (count > 1 && !field->multi)
        return encoder_reject(encoder, REJECT_WRONG_TYPE, field,
                              "it has several values; that needs \"multi\": true", err);
    if (count > MAX_FIELD_VALUES)
        return encoder_reject(
            encoder, REJECT_TOO_LARGE, field,
            "it has more than the limit of " SPELLING_OF(MAX_FIELD_VALUES) " values", err);
    return VARVE_OK;
}

static varve_status encode_value(struct document_encoder *encoder, const struct field *field,
                                 const struct json *json, varve_error *err)
{
    if (json->type == JSON_NULL) {
        store_scalar(encoder, json, json->text);
        return VARVE_OK;
    }
    TRY(encoder_count_value(encoder, field, err));
    if (field->number == encoder->schema->key) {
        store_scalar(encoder, json, json->text);
        return convert_key(encoder, field, json, &encoder->entry.key, err);
    }

    struct typed_value typed;
    varve_error cause;
    varve_status status = value_convert(field, json, &encoder->arena, &typed, &cause);
    if (status == VARVE_INVALID)
        return encoder_reject(encoder, REJECT_WRONG_TYPE, field, cause.message, err);
    if (status != VARVE_OK)
        return error_copy(err, &cause);
    if (field->number == encoder->schema->content_hash)
        encoder->entry.content_hash = typed.indexed;
    struct field_value value = {field->number, typed.indexed};
    BUFFER_PUSH(&encoder->values, value);
    store_scalar(encoder, json, typed.spelling);
    return VARVE_OK;
}

static varve_status encode_field(struct document_encoder *encoder, const struct field *field,
                                 const struct json *json, varve_error *err)
{
    if (field_is_vector(field) && json->type != JSON_NULL)
        return encode_vectors(encoder, field, json, err);
    if (json->type != JSON_ARRAY || !field->multi)
        return encode_value(encoder, field, json, err);
    store_mark(encoder, DOCUMENT_ARRAY);
    JSON_EACH (item, json) {
        /* A null holds its place as an empty chunk, so that ordinals are places in the array. */
        struct field_value empty = {field->number, bytes_of("")};
        if (field->chunked && item->type == JSON_NULL) {
            TRY(encoder_count_value(encoder, field, err));
            BUFFER_PUSH(&encoder->values, empty);
        }
        TRY(encode_value(encoder, field, item, err));
    }
    store_mark(encoder, DOCUMENT_END);
    return VARVE_OK;
}

static varve_status encode_member(struct document_encoder *encoder, const struct json *member,
                                  bool may_be_field, varve_error *err);

/* Stores a value that is no field itself. With `holds_fields`, the path ends with its name and a
 * dot. */
static varve_status encode_tree(struct document_encoder *encoder, const struct json *json,
                                bool holds_fields, varve_error *err)
{
    if (json->type != JSON_ARRAY && json->type != JSON_OBJECT) {
        store_scalar(encoder, json, json->text);
        return VARVE_OK;
    }
    if (++encoder->depth > MAX_DOCUMENT_DEPTH)
        return encoder_reject(encoder, REJECT_TOO_LARGE, NULL,
                              "the document nests deeper than the limit of " SPELLING_OF(
                                  MAX_DOCUMENT_DEPTH) " levels",
                              err);
    bool is_object = json->type == JSON_OBJECT;
    store_mark(encoder, is_object ? DOCUMENT_OBJECT : DOCUMENT_ARRAY);
    JSON_EACH (child, json)
        TRY((is_object ? encode_member : encode_tree)(encoder, child, holds_fields, err));
    store_mark(encoder, DOCUMENT_END);
    encoder->depth--;
    return VARVE_OK;
}

static varve_status encode_member(struct document_encoder *encoder, const struct json *member,
                                  bool may_be_field, varve_error *err)
{
    size_t stored_size = encoder->stored.size;
    document_write_item(&encoder->stored, DOCUMENT_NAME, member->name);
    if (!may_be_field)
        return encode_tree(encoder, member, false, err);

    struct buffer *path = &encoder->path;
    size_t path_size = path->size;
    buffer_bytes(path, member->name);
    const struct field *field = schema_find(encoder->schema, buffer_contents(path));
    if (!field)
        TRY(refuse_lone_dimension(encoder, buffer_contents(path), err));
    if (field && field->type != FIELD_JSON) {
        TRY(encode_field(encoder, field, member, err));
    } else {
        buffer_u8(path, '.');
        bool holds_fields =
            member->first && schema_has_name_starting(encoder->schema, buffer_contents(path));
        TRY(encode_tree(encoder, member, holds_fields, err));
    }
    if (field && !field->stored)
        encoder->stored.size = stored_size;
    path->size = path_size;
    return VARVE_OK;
}

varve_status document_encode_plain(struct document_encoder *encoder, const struct json *json,
                                   struct bytes *stored, varve_error *err)
{
    encoder->depth = 0;
    buffer_reset(&encoder->stored);
    TRY(encode_tree(encoder, json, false, err));
    *stored = buffer_contents(&encoder->stored);
    return buffer_check(&encoder->stored, err);
}

varve_status document_encode(struct document_encoder *encoder, const struct json *json,
                             struct encoded_document *document, varve_error *err)
{
    const struct schema *schema = encoder->schema;
    if (json->type != JSON_OBJECT) {
        encoder->rejection = REJECT_MALFORMED;
        return fail(err, VARVE_REJECTED, "a document is a JSON object, not %s",
                    json_type_name(json->type));
    }
    encoder->entry = (struct key_entry){0};
    encoder->depth = 0;
    buffer_reset(&encoder->stored);
    buffer_reset(&encoder->values);
    buffer_reset(&encoder->path);
    buffer_reset(&encoder->chunked_vectors);
    arena_reset(&encoder->arena);
    memset(encoder->counts, 0, schema->field_count * sizeof *encoder->counts);
    TRY(encode_tree(encoder, json, true, err));
    if (encoder->stored.failed || encoder->values.failed || encoder->path.failed)
        return fail_memory(err);
    if (!encoder->entry.key.data)
        return encoder_reject(encoder, REJECT_MISSING_KEY, &schema->fields[schema->key],
                              "the key is missing", err);
    TRY(check_chunk_counts(encoder, err));
    *document = (struct encoded_document){
        .entry = encoder->entry,
        .stored = buffer_contents(&encoder->stored),
        .values = BUFFER_ITEMS(&encoder->values, struct field_value),
        .value_count = BUFFER_COUNT(&encoder->values, struct field_value),
    };
    if (document->stored.size > MAX_STORED_BYTES)
        return encoder_reject(encoder, REJECT_TOO_LARGE, NULL, "the document is too large to store",
                              err);
    return VARVE_OK;
}

static const struct json *only_member(const struct json *object, const struct field *field)
{
    const struct json *found = NULL;
    JSON_EACH (member, object) {
        if (!bytes_equal(member->name, field->name))
            continue;
        if (found)
            return NULL;
        found = member;
    }
    return found;
}

bool document_peek_entry(struct document_encoder *encoder, const struct json *json,
                         struct key_entry *entry)
{
    const struct schema *schema = encoder->schema;
    if (schema->content_hash == NO_FIELD || json->type != JSON_OBJECT)
        return false;
    const struct field *field = &schema->fields[schema->content_hash];
    const struct json *key = only_member(json, &schema->fields[schema->key]);
    const struct json *hash = only_member(json, field);
    struct typed_value typed;
    arena_reset(&encoder->arena);
    if (!key || !hash || value_to_key(key, &entry->key, NULL) != VARVE_OK ||
        value_convert(field, hash, &encoder->arena, &typed, NULL) != VARVE_OK)
        return false;
    entry->content_hash = typed.indexed;
    return true;
}
