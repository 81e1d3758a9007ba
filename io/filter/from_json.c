/* A filter from its JSON. Nothing is taken for granted: a null, or a member that would be ignored,
 * could let through rows that the caller meant to keep out. */
#include "io/filter/tree.h"

static varve_status read_scalar(varve_filter *leaf, size_t index, const struct json *value,
                                struct bytes operator_name, varve_error *err)
{
    if (value->type == JSON_NULL || value->type == JSON_ARRAY || value->type == JSON_OBJECT)
        return fail(err, VARVE_INVALID,
                    "filter: field %s: %s takes a string, a number, true or false, not %s",
                    QUOTED(leaf->field), QUOTED(operator_name), json_type_name(value->type));
    filter_set_value(leaf, index, value->type, value->text);
    return VARVE_OK;
}

static varve_status read_set(struct bytes field, const struct json *member, varve_filter **filter,
                             varve_error *err)
{
    bool is_list = bytes_are(member->name, "in");
    if (is_list && member->type != JSON_ARRAY)
        return fail(err, VARVE_INVALID, "filter: field %s: \"in\" takes an array", QUOTED(field));
    *filter = filter_new_leaf(FILTER_IN, field, is_list ? member->count : 1);
    if (!is_list)
        return read_scalar(*filter, 0, member, member->name, err);
    size_t index = 0;
    JSON_EACH (item, member)
        TRY(read_scalar(*filter, index++, item, member->name, err));
    return VARVE_OK;
}

static varve_status read_exists(struct bytes field, const struct json *member,
                                varve_filter **filter, varve_error *err)
{
    if (member->type != JSON_BOOL)
        return fail(err, VARVE_INVALID, "filter: field %s: \"exists\" takes true or false",
                    QUOTED(field));
    *filter = filter_new_leaf(FILTER_EXISTS, field, 0);
    if (bytes_are(member->text, "false"))
        *filter = varve_filter_not(*filter);
    return VARVE_OK;
}

static varve_status read_range(const struct json *json, const struct json *field,
                               varve_filter **filter, varve_error *err)
{
    varve_filter *range = filter_new_leaf(FILTER_RANGE, field->text, 2);
    *filter = range;
    for (const struct json *member = json->first; member && range->kind != FILTER_BROKEN;
         member = member->next) {
        if (member == field)
            continue;
        bool is_lower = bytes_are(member->name, "gt") || bytes_are(member->name, "gte");
        bool is_upper = bytes_are(member->name, "lt") || bytes_are(member->name, "lte");
        if ((!is_lower && !is_upper) || range->values[is_upper].type != JSON_NULL)
            return fail(err, VARVE_INVALID,
                        "filter: field %s: %s does not belong here; give one of eq, in and exists, "
                        "or gt or gte, lt or lte, or one of each",
                        QUOTED(field->text), QUOTED(member->name));
        *(is_lower ? &range->includes_lower : &range->includes_upper) =
            member->name.size == strlen("gte");
        TRY(read_scalar(range, is_upper, member, member->name, err));
    }
    return VARVE_OK;
}

static varve_status read_leaf(const struct json *json, const struct json *field,
                              varve_filter **filter, varve_error *err)
{
    if (field->type != JSON_STRING || json->count < 2)
        return fail(err, VARVE_INVALID,
                    "filter: \"field\" holds a name, and an operator stands beside it");
    const struct json *member = json->first == field ? field->next : json->first;
    if (json->count == 2 && (bytes_are(member->name, "eq") || bytes_are(member->name, "in")))
        return read_set(field->text, member, filter, err);
    if (json->count == 2 && bytes_are(member->name, "exists"))
        return read_exists(field->text, member, filter, err);
    return read_range(json, field, filter, err);
}

static varve_status read_group(const struct json *list, varve_filter **filter, varve_error *err)
{
    if (list->type != JSON_ARRAY)
        return fail(err, VARVE_INVALID, "filter: %s takes an array", QUOTED(list->name));
    *filter = bytes_are(list->name, "and") ? varve_filter_and(NULL, 0) : varve_filter_or(NULL, 0);
    if ((*filter)->kind == FILTER_BROKEN)
        return fail_memory(err);
    varve_filter **link = &(*filter)->first_part;
    JSON_EACH (item, list) {
        TRY(filter_from_json(item, link, err));
        link = &(*link)->next;
    }
    return VARVE_OK;
}

static varve_status read_tree(const struct json *json, varve_filter **filter, varve_error *err)
{
    const struct json *field = json_member(json, "field");
    if (field)
        return read_leaf(json, field, filter, err);
    const struct json *member = json->type == JSON_OBJECT && json->count == 1 ? json->first : NULL;
    if (member && (bytes_are(member->name, "and") || bytes_are(member->name, "or")))
        return read_group(member, filter, err);
    if (!member || !bytes_are(member->name, "not"))
        return fail(
            err, VARVE_INVALID,
            "filter: expected {\"and\":[...]}, {\"or\":[...]}, {\"not\":...} or {\"field\":...}");
    TRY(filter_from_json(member, filter, err));
    *filter = varve_filter_not(*filter);
    return VARVE_OK;
}

varve_status filter_from_json(const struct json *json, varve_filter **out, varve_error *err)
{
    AUTO(varve_filter) *filter = NULL;
    TRY(read_tree(json, &filter, err));
    if (filter->kind == FILTER_BROKEN)
        return fail_memory(err);
    *out = TAKE(filter);
    return VARVE_OK;
}
