#include "io/schema/parse.h"

#include "io/schema/parse_field.h"

static const struct json_rule schema_rules[] = {
    {"key", JSON_STRING, true},
    {"content_hash", JSON_STRING, false},
    {"soft_delete_retention_seconds", JSON_NUMBER, false},
    {"fields", JSON_OBJECT, true},
    {0},
};
static const struct json_rule addition_rules[] = {
    {"key", JSON_STRING, false},
    {"content_hash", JSON_STRING, false},
    {"soft_delete_retention_seconds", JSON_NUMBER, false},
    {"fields", JSON_OBJECT, false},
    {0},
};

/* Sets `*number` to the field that the schema's member `role` names, if it has that member. */
static varve_status find_role(const struct json *json, const struct schema *schema,
                              const char *role, uint32_t *number, varve_error *err)
{
    const struct json *name = json_member(json, role);
    if (!name)
        return VARVE_OK;
    for (*number = 0; *number < schema->field_count; ++*number)
        if (bytes_equal(schema->fields[*number].name, name->text))
            return VARVE_OK;
    return fail(err, VARVE_INVALID, "schema: \"%s\" names %s, which is not among the \"fields\"",
                role, QUOTED(name->text));
}

static varve_status parse_retention(const struct json *json, struct schema *schema,
                                    varve_error *err)
{
    return schema_parse_count(json, "schema", "soft_delete_retention_seconds", UINT32_MAX,
                              &schema->retention_seconds, err);
}

varve_status schema_parse(const struct json *json, struct schema **out, varve_error *err)
{
    TRY(json_check(json, schema_rules, "schema", err));
    const struct json *fields = json_member(json, "fields");
    AUTO(schema) *schema = NULL;
    TRY(schema_new(fields->count, &schema, err));
    struct field *field = schema->fields;
    JSON_EACH (member, fields)
        TRY(field_parse(member, &schema->arena, field++, err));
    TRY(find_role(json, schema, "key", &schema->key, err));
    TRY(find_role(json, schema, "content_hash", &schema->content_hash, err));
    TRY(parse_retention(json, schema, err));
    TRY(schema_finish(schema, err));
    *out = TAKE(schema);
    return VARVE_OK;
}

static varve_status copy_field(const struct field *old, struct arena *arena, struct field *field,
                               varve_error *err)
{
    *field = *old;
    field->name = arena_copy(arena, old->name);
    field->stemmer =
        old->stemmer ? (const char *)arena_copy(arena, bytes_of(old->stemmer)).data : NULL;
    field->chunks_of = arena_copy(arena, old->chunks_of);
    bool is_whole = field->name.data && field->chunks_of.data && (field->stemmer || !old->stemmer);
    return is_whole ? VARVE_OK : fail_memory(err);
}

static const char *what_can_change(const struct field *field)
{
    if (field->type == FIELD_TEXT || field->type == FIELD_SPARSE)
        return "\"reorder\" can change, to true";
    return field_is_vector(field) ? "\"leaves\" and \"train_after\" can change"
                                  : "\"max_overlays\" can change";
}

/* A field that exists may be given again, so that a whole schema can be. Only what steers
 * maintenance may differ. */
static varve_status restate_field(const struct json *json, struct arena *arena, struct field *field,
                                  varve_error *err)
{
    struct field given = {.number = field->number, .was_added = field->was_added};
    TRY(field_parse(json, arena, &given, err));
    if (json_member(json, "max_overlays"))
        field->max_overlays = given.max_overlays;
    if (json_member(json, "leaves"))
        field->vector.leaves = given.vector.leaves;
    if (json_member(json, "train_after"))
        field->vector.train_after = given.vector.train_after;
    /* Sections that have an order keep it, so it can only be turned on. */
    field->reorder |= given.reorder;
    given.reorder |= field->reorder && !json_member(json, "reorder");
    given.max_overlays = field->max_overlays;
    given.vector.leaves = field->vector.leaves;
    given.vector.train_after = field->vector.train_after;
    given.analyzer_version = field->analyzer_version;
    SCOPED(buffer) before = {0};
    SCOPED(buffer) after = {0};
    field_encode(field, &before);
    field_encode(&given, &after);
    if (bytes_equal(buffer_contents(&before), buffer_contents(&after)))
        return before.failed || after.failed ? fail_memory(err) : VARVE_OK;
    return fail(err, VARVE_INVALID, "schema: field %s exists already, and only its %s",
                QUOTED(field->name), what_can_change(field));
}

static varve_status check_role(const struct json *json, const struct schema *schema,
                               const char *role, uint32_t number, varve_error *err)
{
    uint32_t given = number;
    TRY(find_role(json, schema, role, &given, err));
    return given == number ? VARVE_OK
                           : fail(err, VARVE_INVALID, "schema: \"%s\" cannot change", role);
}

varve_status schema_extend(const struct schema *old, const struct json *json, struct schema **out,
                           varve_error *err)
{
    TRY(json_check(json, addition_rules, "schema", err));
    const struct json *fields = json_member(json, "fields");
    const struct json *first = fields ? fields->first : NULL;
    uint32_t count = old->field_count;
    for (const struct json *member = first; member; member = member->next)
        count += !schema_find(old, member->name);
    AUTO(schema) *schema = NULL;
    TRY(schema_new(count, &schema, err));
    schema->key = old->key;
    schema->content_hash = old->content_hash;
    schema->retention_seconds = old->retention_seconds;
    for (uint32_t i = 0; i < old->field_count; i++)
        TRY(copy_field(&old->fields[i], &schema->arena, &schema->fields[i], err));
    struct field *next = schema->fields + old->field_count;
    for (const struct json *member = first; member; member = member->next) {
        const struct field *known = schema_find(old, member->name);
        if (known) {
            TRY(restate_field(member, &schema->arena, &schema->fields[known->number], err));
        } else {
            next->was_added = true;
            TRY(field_parse(member, &schema->arena, next++, err));
        }
    }
    TRY(check_role(json, schema, "key", schema->key, err));
    TRY(check_role(json, schema, "content_hash", schema->content_hash, err));
    TRY(parse_retention(json, schema, err));
    TRY(schema_finish(schema, err));
    *out = TAKE(schema);
    return VARVE_OK;
}
