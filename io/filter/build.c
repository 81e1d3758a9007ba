/* The builder of <varve/filter.h>. A failure is kept in the filter, for a search to report. */
#include <inttypes.h>
#include <math.h>

#include "io/filter/tree.h"
#include "io/json/write.h"

enum value_kind {
    VALUE_STRING = 1,
    VALUE_I64,
    VALUE_U64,
    VALUE_F64,
    VALUE_BOOL,
};

/* Stands for a filter that could not be made. NULL would read as no filter at all, and let
 * everything through. It is shared, so it is never linked to another, changed or freed. */
static varve_filter broken = {.kind = FILTER_BROKEN};

varve_value varve_value_sized_string(const char *text, size_t size)
{
    return (varve_value){VALUE_STRING, size, text};
}

varve_value varve_value_string(const char *text)
{
    return varve_value_sized_string(text, text ? strlen(text) : 0);
}

varve_value varve_value_i64(int64_t number)
{
    return (varve_value){VALUE_I64, (uint64_t)number, NULL};
}

varve_value varve_value_u64(uint64_t number)
{
    return (varve_value){VALUE_U64, number, NULL};
}

varve_value varve_value_f64(double number)
{
    return (varve_value){VALUE_F64, load_u64(&number), NULL};
}

varve_value varve_value_bool(bool truth)
{
    return (varve_value){VALUE_BOOL, truth, NULL};
}

/* With no recursion, however deep a program has made it. */
void varve_filter_free(varve_filter *filter)
{
    while (filter && filter != &broken) {
        varve_filter *part = filter->first_part;
        if (part) {
            filter->first_part = part->next;
            part->next = filter;
            filter = part;
            continue;
        }
        varve_filter *parent = filter->next;
        arena_clear(&filter->arena);
        free(filter);
        filter = parent;
    }
}

varve_filter *filter_new_leaf(enum filter_kind kind, struct bytes field, size_t value_count)
{
    varve_filter *leaf = calloc(1, sizeof *leaf);
    if (!leaf)
        return &broken;
    leaf->field = arena_copy(&leaf->arena, field);
    leaf->values = value_count <= UINT32_MAX
                       ? arena_zeroed(&leaf->arena, value_count * sizeof *leaf->values)
                       : NULL;
    leaf->value_count = value_count;
    leaf->kind = leaf->field.data && leaf->values ? kind : FILTER_BROKEN;
    return leaf;
}

void filter_set_value(varve_filter *leaf, size_t index, enum json_type type, struct bytes text)
{
    if (leaf->kind == FILTER_BROKEN)
        return;
    leaf->values[index] = (struct json){.type = type, .text = arena_copy(&leaf->arena, text)};
    if (!leaf->values[index].text.data)
        leaf->kind = FILTER_BROKEN;
}

static void set_value(varve_filter *leaf, size_t index, varve_value value)
{
    SCOPED(buffer) spelling = {0};
    double number;
    memcpy(&number, &value.bits, sizeof number);
    if (value.kind == VALUE_I64)
        buffer_printf(&spelling, "%" PRId64, (int64_t)value.bits);
    else if (value.kind == VALUE_U64)
        buffer_printf(&spelling, "%" PRIu64, value.bits);
    else if (value.kind == VALUE_F64 && isfinite(number))
        json_write_double(&spelling, number);
    else if (value.kind == VALUE_BOOL)
        buffer_text(&spelling, value.bits ? "true" : "false");

    if (value.kind == VALUE_STRING && value.text)
        filter_set_value(leaf, index, JSON_STRING, bytes_at(value.text, value.bits));
    else if (spelling.size > 0 && !spelling.failed)
        filter_set_value(leaf, index, value.kind == VALUE_BOOL ? JSON_BOOL : JSON_NUMBER,
                         buffer_contents(&spelling));
    else if (leaf != &broken)
        leaf->kind = FILTER_BROKEN;
}

static varve_filter *new_leaf(enum filter_kind kind, const char *field, size_t value_count)
{
    return field ? filter_new_leaf(kind, bytes_of(field), value_count) : &broken;
}

varve_filter *varve_filter_in(const char *field, const varve_value *values, size_t count)
{
    varve_filter *leaf = new_leaf(FILTER_IN, field, count);
    for (size_t i = 0; i < count; i++)
        set_value(leaf, i, values[i]);
    return leaf;
}

varve_filter *varve_filter_equal(const char *field, varve_value value)
{
    return varve_filter_in(field, &value, 1);
}

varve_filter *varve_filter_range(const char *field, const varve_value *lower, bool includes_lower,
                                 const varve_value *upper, bool includes_upper)
{
    varve_filter *leaf = new_leaf(FILTER_RANGE, field, 2);
    if (leaf == &broken)
        return leaf;
    leaf->includes_lower = includes_lower;
    leaf->includes_upper = includes_upper;
    if (lower)
        set_value(leaf, 0, *lower);
    if (upper)
        set_value(leaf, 1, *upper);
    return leaf;
}

varve_filter *varve_filter_exists(const char *field)
{
    return new_leaf(FILTER_EXISTS, field, 0);
}

static varve_filter *combine(enum filter_kind kind, varve_filter *const *parts, size_t count)
{
    varve_filter *whole = calloc(1, sizeof *whole);
    if (whole)
        whole->kind = kind;
    for (size_t i = count; i-- > 0;) {
        if (!whole) {
            varve_filter_free(parts[i]);
        } else if (!parts[i] || parts[i] == &broken) {
            whole->kind = FILTER_BROKEN;
        } else {
            parts[i]->next = whole->first_part;
            whole->first_part = parts[i];
        }
    }
    return whole ? whole : &broken;
}

varve_filter *varve_filter_and(varve_filter *const *parts, size_t count)
{
    return combine(FILTER_AND, parts, count);
}

varve_filter *varve_filter_or(varve_filter *const *parts, size_t count)
{
    return combine(FILTER_OR, parts, count);
}

varve_filter *varve_filter_not(varve_filter *part)
{
    return combine(FILTER_NOT, &part, 1);
}
