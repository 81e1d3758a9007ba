#include "tools/convert/target.h"

#include "tools/infer/hints.h"
#include "tools/input/text.h"

static enum cell_type type_named(struct bytes name)
{
    static const char *const names[] = {
        [CELL_NUMBER] = "i64 u64 f64", [CELL_BOOL] = "bool",   [CELL_DATE] = "date",
        [CELL_JSON] = "json",          [CELL_DENSE] = "dense", [CELL_BINARY] = "binary",
        [CELL_SPARSE] = "sparse",
    };
    for (enum cell_type type = CELL_NUMBER; type < COUNT_OF(names); type++)
        if (is_among(name, names[type]))
            return type;
    return CELL_STRING;
}

static varve_status read_field(struct target *target, const struct json *json, varve_error *err)
{
    SCOPED(buffer) folded = {0};
    fold_name(&folded, json->name);
    struct target_field *field = &target->fields[target->count++];
    *field = (struct target_field){
        .name = arena_copy(&target->arena, json->name),
        .folded = arena_copy(&target->arena, buffer_contents(&folded)),
        .type = type_named(json_member_text(json, "type")),
        .is_multi = json_member_is_true(json, "multi"),
        .dim = json_member_u64(json, "dim"),
    };
    target->has_dates |= field->type == CELL_DATE;
    target->has_notations |= field->type == CELL_DATE || field->type == CELL_NUMBER;
    return field->name.data && field->folded.data ? buffer_check(&folded, err) : fail_memory(err);
}

varve_status target_read(struct target *target, const struct json *schema, varve_error *err)
{
    const struct json *fields = json_member(schema, "fields");
    target->fields = ARENA_ARRAY(&target->arena, struct target_field, fields->count);
    if (!target->fields)
        return fail_memory(err);
    JSON_EACH (field, fields)
        TRY(read_field(target, field, err));
    struct bytes key = json_member_text(schema, "key");
    target->generates_keys = bytes_are(key, GENERATED_KEY);
    return target_find(target, key, &target->key, err);
}

void target_clear(struct target *target)
{
    arena_clear(&target->arena);
}

varve_status target_find(const struct target *target, struct bytes name,
                         const struct target_field **field, varve_error *err)
{
    SCOPED(buffer) folded = {0};
    fold_name(&folded, name);
    TRY(buffer_check(&folded, err));
    const struct target_field *alike = NULL;
    size_t alike_count = 0;
    for (size_t i = 0; i < target->count; i++) {
        *field = &target->fields[i];
        if (bytes_equal((*field)->name, name))
            return VARVE_OK;
        if (bytes_equal((*field)->folded, buffer_contents(&folded))) {
            alike = *field;
            alike_count++;
        }
    }
    *field = alike_count == 1 ? alike : NULL;
    return VARVE_OK;
}
