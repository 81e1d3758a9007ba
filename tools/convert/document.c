#include "tools/convert/document.h"

#include "io/schema/date.h"
#include "io/schema/value.h"
#include "tools/convert/scalars.h"
#include "tools/infer/census.h"
#include "tools/input/dates.h"
#include "tools/input/words.h"

struct visit {
    struct converter *converter;
    const struct target_field *field;
    /* The last value that is not null, and whether any was changed. */
    const struct json *found;
    bool has_changed;
};

/* The parser's nodes are ordinary memory, so a date is replaced where it stands. */
static varve_status respell(struct visit *visit, struct json *value, varve_error *err)
{
    struct converter *converter = visit->converter;
    if (value->type != JSON_STRING || date_parse(value->text, &(int64_t){0}))
        return VARVE_OK;
    /* The daemon rejects what is no date at all. */
    struct date readings[READINGS];
    if (date_read(value->text, readings) == FITS_NEITHER && !means_missing(value->text))
        return VARVE_OK;
    struct binding binding = {.name = visit->field->name, .id = member_id(visit->field->name)};
    buffer_reset(&converter->out);
    TRY(write_date(converter, &binding, value->text, err));
    TRY(buffer_check(&converter->out, err));
    struct bytes spelling = buffer_contents(&converter->out);
    value->type = take_prefix(&spelling, "\"") ? JSON_STRING : JSON_NULL;
    take_suffix(&spelling, "\"");
    value->text = arena_copy(&converter->texts, spelling);
    visit->has_changed = true;
    return value->text.data ? VARVE_OK : fail_memory(err);
}

/* `rest` is what is left of the field's dotted name. */
static varve_status visit_values(struct visit *visit, const struct json *value, struct bytes rest,
                                 varve_error *err)
{
    if (value->type == JSON_ARRAY) {
        JSON_EACH (item, value)
            TRY(visit_values(visit, item, rest, err));
        return VARVE_OK;
    }
    if (rest.size == 0) {
        visit->found = value->type != JSON_NULL ? value : visit->found;
        return visit->field->type == CELL_DATE ? respell(visit, (struct json *)value, err)
                                               : VARVE_OK;
    }
    JSON_EACH (member, value) {
        if (!bytes_start_with(rest, member->name))
            continue;
        struct bytes inside = bytes_from(rest, member->name.size);
        if (inside.size == 0 || (take_prefix(&inside, ".") && inside.size > 0))
            TRY(visit_values(visit, member, inside, err));
    }
    return VARVE_OK;
}

static varve_status visit_field(struct visit *visit, const struct target_field *field,
                                const struct json *document, varve_error *err)
{
    visit->field = field;
    visit->found = NULL;
    return visit_values(visit, document, field->name, err);
}

static varve_status find_key(struct converter *converter, const struct json *record,
                             struct bytes *key, varve_error *err)
{
    const struct target *target = converter->target;
    struct visit visit = {.converter = converter, .found = record};
    if (record->type == JSON_OBJECT && !target->key)
        return error_copy(err, &target->failure);
    if (record->type == JSON_OBJECT)
        TRY(visit_field(&visit, target->key, record, err));
    if (!visit.found)
        return fail(err, VARVE_REJECTED, "field %s: the key is missing", QUOTED(target->key->name));
    varve_error cause;
    if (value_to_key(visit.found, key, &cause) != VARVE_OK)
        return fail(err, VARVE_REJECTED, "%s", cause.message);
    return VARVE_OK;
}

static varve_status write_record(struct converter *converter, const struct json *root,
                                 bool adds_key, struct bytes *text, varve_error *err)
{
    struct buffer *out = &converter->out;
    buffer_reset(out);
    json_write_tree(out, root);
    TRY(buffer_check(out, err));
    if (adds_key) {
        const char *closing = converter->intent == INTENT_OPERATION ? "}}" : "}";
        out->size -= strlen(closing);
        write_generated_key(out, converter->position, buffer_contents(out));
        buffer_text(out, closing);
    }
    *text = buffer_contents(out);
    return buffer_check(out, err);
}

static varve_status rewrite(struct converter *converter, const struct json *root,
                            struct bytes *text, varve_error *err)
{
    const struct target *target = converter->target;
    const struct json *document = root;
    bool inserts = converter->intent == INTENT_INSERT;
    if (converter->intent == INTENT_OPERATION) {
        document = root->type == JSON_OBJECT && root->count == 1 ? root->first : NULL;
        inserts = document && is_among(document->name, "upsert add");
        document = inserts || (document && bytes_are(document->name, "update")) ? document : NULL;
    }
    if (!document || document->type != JSON_OBJECT)
        return VARVE_OK;
    struct visit visit = {.converter = converter};
    arena_reset(&converter->texts);
    for (size_t i = 0; i < target->count; i++)
        if (target->fields[i].type == CELL_DATE)
            TRY(visit_field(&visit, &target->fields[i], document, err));
    bool adds_key = inserts && target->generates_keys && !json_member(document, GENERATED_KEY);
    return adds_key || visit.has_changed ? write_record(converter, root, adds_key, text, err)
                                         : VARVE_OK;
}

varve_status convert_document(struct converter *converter, struct bytes *text, varve_error *err)
{
    const struct target *target = converter->target;
    bool wants_key = converter->intent == INTENT_KEY;
    if (!wants_key && !target->has_dates && !target->generates_keys)
        return VARVE_OK;
    const struct json *root = NULL;
    varve_error cause;
    varve_status status = converter_parse(converter, *text, &root, &cause);
    if (status == VARVE_NO_MEMORY)
        return fail_memory(err);
    if (status != VARVE_OK)
        return wants_key ? fail(err, VARVE_REJECTED, "%s", cause.message) : VARVE_OK;
    return wants_key ? find_key(converter, root, text, err) : rewrite(converter, root, text, err);
}
