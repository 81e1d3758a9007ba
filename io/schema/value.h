/* Checks one JSON value against its field's type, and gives its indexed and stored forms. */
#pragma once

#include "io/json/tree.h"
#include "io/schema/column_value.h"

struct typed_value {
    /* A string's bytes, or eight bytes that sort as the number does when read as a u64. */
    struct bytes indexed;
    /* The canonical spelling, of the same JSON type as the value. */
    struct bytes spelling;
};

/* `value` is not null. What it gives lies in `value` or in `arena`. A value that does not fit is
 * VARVE_INVALID. */
varve_status value_convert(const struct field *field, const struct json *value, struct arena *arena,
                           struct typed_value *typed, varve_error *err);

/* The same for a value that only a column will hold, or be compared with. */
varve_status value_for_column(const struct field *field, const struct json *value,
                              struct arena *arena, struct column_value *converted,
                              varve_error *err);

/* A key: a string, or an integer's decimal spelling. Too long is VARVE_LIMIT. */
varve_status value_to_key(const struct json *value, struct bytes *key, varve_error *err);
