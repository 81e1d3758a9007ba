/* The inside of a varve_filter. It names fields and holds values, and knows no schema. */
#pragma once

#include <varve/filter.h>

#include "io/base/arena.h"
#include "io/json/tree.h"

enum filter_kind {
    /* Memory ran out, or a part was NULL. */
    FILTER_BROKEN,
    FILTER_AND,
    FILTER_OR,
    FILTER_NOT,
    FILTER_IN,
    /* It has two values, of which a null is an open end. */
    FILTER_RANGE,
    FILTER_EXISTS,
};

struct varve_filter {
    enum filter_kind kind;
    varve_filter *first_part;
    varve_filter *next;

    struct bytes field;
    /* Scalars, each with a NUL after its text. */
    struct json *values;
    size_t value_count;
    bool includes_lower;
    bool includes_upper;
    struct arena arena;
};

DEFINE_AUTO(varve_filter, varve_filter_free)

/* A leaf with room for its values, which are null until they are set. */
varve_filter *filter_new_leaf(enum filter_kind kind, struct bytes field, size_t value_count);
void filter_set_value(varve_filter *leaf, size_t index, enum json_type type, struct bytes text);

/* From {"and":[...]}, {"or":[...]}, {"not":TREE} or {"field":NAME, OPERATOR:VALUE}. */
varve_status filter_from_json(const struct json *json, varve_filter **filter, varve_error *err);
