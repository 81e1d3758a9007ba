/* What a clause asks of a column's values: a range, and perhaps a set within it. */
#pragma once

#include "io/schema/column_value.h"

struct column_bound {
    bool is_set;
    bool is_included;
    struct column_value value;
};

struct column_test {
    struct column_bound lower;
    struct column_bound upper;
    /* Ascending and distinct; NULL if the range alone decides. */
    struct column_value *values;
    size_t value_count;
};

static inline bool column_test_is_below(const struct column_test *test,
                                        const struct column_value *value)
{
    return test->lower.is_set &&
           column_value_compare(value, &test->lower.value) < !test->lower.is_included;
}

static inline bool column_test_is_above(const struct column_test *test,
                                        const struct column_value *value)
{
    return test->upper.is_set &&
           column_value_compare(&test->upper.value, value) < !test->upper.is_included;
}

static inline int compare_column_values(const void *a, const void *b)
{
    return column_value_compare(a, b);
}

static inline bool column_test_passes(const struct column_test *test, struct column_value value)
{
    if (test->value_count == 1)
        return value.number == test->values->number &&
               bytes_equal(value.string, test->values->string);
    if (column_test_is_below(test, &value) || column_test_is_above(test, &value))
        return false;
    return !test->values ||
           bsearch(&value, test->values, test->value_count, sizeof value, compare_column_values);
}
