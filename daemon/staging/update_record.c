/* Reads an update's record: its key, and the members that it changes. An object is entered if the
 * schema names something inside it; any other value replaces its member whole. */
#include "daemon/staging/update.h"
#include "io/format/document/encode_vectors.h"

static varve_status read_object(struct updater *updater, const struct json *object,
                                struct bytes prefix, varve_error *err);

/* Its data is NULL if memory ran out. A dot follows it. */
static struct bytes join(struct arena *arena, struct bytes prefix, struct bytes name)
{
    uint8_t *path = arena_alloc(arena, prefix.size + name.size + 1);
    if (!path)
        return (struct bytes){0};
    memcpy(path, prefix.data, prefix.size);
    memcpy(path + prefix.size, name.data, name.size);
    path[prefix.size + name.size] = '.';
    return bytes_at(path, prefix.size + name.size);
}

static varve_status read_key(struct updater *updater, const struct field *field,
                             const struct json *json, varve_error *err)
{
    struct document_encoder *encoder = &updater->transaction->encoder;
    if (updater->key.data || json->type == JSON_OBJECT)
        return encoder_reject(encoder, REJECT_NOT_UPDATABLE, field,
                              "the key cannot be updated; delete the document and add it anew",
                              err);
    return json->type == JSON_NULL ? VARVE_OK
                                   : document_encode_key(encoder, json, &updater->key, err);
}

static bool holds_increment(const struct json *json)
{
    JSON_EACH (child, json)
        if (bytes_are(child->name, "$inc") || holds_increment(child))
            return true;
    return false;
}

static varve_status check_target(struct updater *updater, const struct assignment *assignment,
                                 varve_error *err)
{
    struct document_encoder *encoder = &updater->transaction->encoder;
    const struct schema *schema = encoder->schema;
    const struct field *key = &schema->fields[schema->key];
    const struct field *hash = schema_field(schema, schema->content_hash);
    if (assignment_covers(assignment, key->name))
        return encoder_reject(encoder, REJECT_NOT_UPDATABLE, key,
                              "the key cannot be updated; delete the document and add it anew",
                              err);
    if (hash && assignment_covers(assignment, hash->name))
        return encoder_reject(encoder, REJECT_NOT_UPDATABLE, hash,
                              "the content hash cannot be updated; only an upsert sets it", err);
    if (!assignment->field)
        TRY(refuse_lone_dimension(encoder, assignment->path, err));
    if (holds_increment(assignment->json))
        return reject(updater->transaction, REJECT_WRONG_TYPE, err,
                      "field %s: \"$inc\" needs a field of the type i64, u64 or f64",
                      QUOTED(assignment->path));
    return VARVE_OK;
}

static varve_status read_member(struct updater *updater, const struct json *member,
                                struct bytes prefix, varve_error *err)
{
    const struct schema *schema = updater->transaction->base->schema;
    struct bytes path = join(&updater->arena, prefix, member->name);
    if (!path.data)
        return fail_memory(err);
    const struct field *field = schema_find(schema, path);
    if (field && field->number == schema->key)
        return read_key(updater, field, member, err);

    struct bytes inside = bytes_at(path.data, path.size + 1);
    if (may_hold_members(field) && member->type == JSON_OBJECT &&
        schema_has_name_starting(schema, inside))
        return read_object(updater, member, inside, err);

    struct assignment assignment = {path, field, member, .is_nested = prefix.size > 0,
                                    .is_column = field && field_takes_overlays(schema, field)};
    if (!assignment.is_column)
        TRY(check_target(updater, &assignment, err));
    updater->needs_rebuild |= !assignment.is_column;
    BUFFER_PUSH(&updater->assignments, assignment);
    if (ASSIGNMENT_COUNT(updater) > MAX_UPDATE_MEMBERS)
        return reject(updater->transaction, REJECT_TOO_LARGE, err,
                      "it changes more than the limit of %d members; upsert the document instead",
                      MAX_UPDATE_MEMBERS);
    return buffer_check(&updater->assignments, err);
}

static varve_status read_object(struct updater *updater, const struct json *object,
                                struct bytes prefix, varve_error *err)
{
    JSON_EACH (member, object)
        TRY(read_member(updater, member, prefix, err));
    return VARVE_OK;
}

/* A dot sorts first, so that a member is followed by those inside it. */
static int compare_paths(const void *left, const void *right)
{
    struct bytes a = ((const struct assignment *)left)->path;
    struct bytes b = ((const struct assignment *)right)->path;
    for (size_t i = 0; i < a.size && i < b.size; i++)
        if (a.data[i] != b.data[i])
            return a.data[i] == '.' || (b.data[i] != '.' && a.data[i] < b.data[i]) ? -1 : 1;
    return (a.size > b.size) - (a.size < b.size);
}

/* The order of a JSON object's members means nothing, so neither of two could be said to win. */
static varve_status check_distinct(struct updater *updater, varve_error *err)
{
    size_t count = ASSIGNMENT_COUNT(updater);
    if (count < 2)
        return VARVE_OK;
    struct assignment *sorted = ARENA_ARRAY(&updater->arena, struct assignment, count);
    if (!sorted)
        return fail_memory(err);
    memcpy(sorted, ASSIGNMENTS(updater), count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_paths);
    for (size_t i = 1; i < count; i++)
        if (assignment_covers(&sorted[i - 1], sorted[i].path))
            return reject(updater->transaction, REJECT_MALFORMED, err,
                          "field %s: it is changed twice", QUOTED(sorted[i].path));
    return VARVE_OK;
}

varve_status update_read_record(struct updater *updater, const struct json *record,
                                varve_error *err)
{
    struct transaction *transaction = updater->transaction;
    if (record->type != JSON_OBJECT)
        return reject(transaction, REJECT_MALFORMED, err, "an update is a JSON object, not %s",
                      json_type_name(record->type));
    TRY(read_object(updater, record, bytes_of(""), err));
    const struct schema *schema = transaction->base->schema;
    if (!updater->key.data)
        return encoder_reject(&transaction->encoder, REJECT_MISSING_KEY,
                              &schema->fields[schema->key], "the key is missing", err);
    return check_distinct(updater, err);
}
