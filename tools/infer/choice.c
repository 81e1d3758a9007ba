#include "tools/infer/choice.h"

#include "io/base/limits.h"
#include "tools/infer/census.h"
#include "tools/input/text.h"

#define MOST_CATEGORIES 100
#define LONGEST_LABEL_BYTES 1024
/* Such as EN, USD or M. */
#define LONGEST_ABBREVIATION 3

bool is_code(const struct column *column)
{
    enum hint hint = column->hints.kind;
    return column->traits.may_be_code || hint == HINT_TYPED_CODE ||
           (hint == HINT_CODE && !column->has_json_numbers);
}

static bool is_shapeless(const struct column *column)
{
    bool is_vector =
        column->has_long_vectors || (column->numbers == column->values &&
                                     column->values > MOST_LISTED_NUMBERS * column->records);
    return column->has_nested_arrays || column->children > MOST_NESTED_MEMBERS || is_vector ||
           (column->has_objects && sparse_shape_is_meant(&column->sparse, column->name)) ||
           (column->has_objects && column->values > 0);
}

/* ROLE_NONE if no type holds them all exactly. */
static enum role choose_number(const struct number_traits *traits)
{
    if ((traits->currencies & (traits->currencies - 1)) != 0)
        return ROLE_NONE;
    if (traits->has_fraction)
        return traits->passes_f64 ? ROLE_NONE : ROLE_F64;
    if (!traits->passes_i64)
        return ROLE_I64;
    return traits->has_negative || traits->passes_u64 ? ROLE_NONE : ROLE_U64;
}

static bool is_category(const struct column *column)
{
    const struct distinct *distinct = &column->distinct;
    return !distinct->has_overflowed && distinct->count <= MOST_CATEGORIES &&
           distinct->count * 2 <= column->wording.strings;
}

static enum role choose_string(const struct column *column)
{
    const struct wording *wording = &column->wording;
    enum hint hint = column->hints.kind;
    enum role label = wording->longest > LONGEST_LABEL_BYTES ? ROLE_PROSE : ROLE_LABEL;
    if (wording_is_mostly(wording, wording->addresses))
        return ROLE_KEYWORD;
    if (hint == HINT_TITLE || hint == HINT_NAME)
        return label;
    /* Once a spreadsheet has made 9.78e+12 of an ISBN, its words would only match by chance. */
    if (hint == HINT_TYPED_CODE)
        return column->exponents * 2 > column->values ? ROLE_KEYWORD : label;
    if (hint == HINT_OWN_ID || hint == HINT_SOME_ID)
        return ROLE_KEYWORD;
    if (hint == HINT_PROSE || wording_is_prose(wording))
        return ROLE_PROSE;
    if (hint == HINT_CATEGORY || is_category(column) || wording->longest <= LONGEST_ABBREVIATION)
        return ROLE_KEYWORD;
    if ((column->numbers + column->dates) * 2 > column->values)
        return ROLE_KEYWORD;
    bool is_opaque = wording_is_mostly(wording, wording->codes) &&
                     !wording_is_mostly(wording, wording->typed_codes);
    return is_opaque ? ROLE_KEYWORD : label;
}

static enum role choose_scalar(const struct column *column)
{
    uint64_t filled = column->values - column->markers;
    enum hint hint = column->hints.kind;
    bool is_titled = hint == HINT_TITLE;
    /* The version 2024.1.5 is no date. */
    bool may_be_date = !is_titled && hint != HINT_CODE && hint != HINT_TYPED_CODE;
    if (filled > 0 && column->dates == filled && may_be_date)
        return ROLE_DATE;
    if (filled == 0 || column->has_json_markers || is_titled)
        return choose_string(column);
    if (column->booleans == filled &&
        (column->has_plain_boolean || (column->has_true && column->has_false)))
        return ROLE_BOOL;
    bool is_numeric = column->numbers == filled && !is_code(column);
    enum role number = is_numeric ? choose_number(&column->traits) : ROLE_NONE;
    return number != ROLE_NONE ? number : choose_string(column);
}

bool lies_in_shapeless(const struct column *column)
{
    for (const struct column *outer = column->parent; outer; outer = outer->parent)
        if (is_shapeless(outer))
            return true;
    return false;
}

enum role choose_role(const struct column *column)
{
    if (lies_in_shapeless(column))
        return ROLE_NONE;
    struct bytes name = column->name;
    if (name.size == 0 || name.size > MAX_FIELD_NAME_BYTES || holds(name, '\0'))
        return ROLE_UNINDEXED;
    if (vector_shape_is_dense(&column->vector))
        return ROLE_DENSE;
    if (sparse_shape_is_sparse(&column->sparse, name))
        return ROLE_SPARSE;
    if (is_shapeless(column))
        return ROLE_JSON;
    if (column->has_objects)
        return ROLE_NONE;
    return column->records == 0 ? ROLE_UNINDEXED : choose_scalar(column);
}
