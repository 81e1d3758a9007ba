/* One value of a column, as it is compared and as it is shown. */
#pragma once

#include "io/schema/schema.h"

#define SIGN_BIT (UINT64_C(1) << 63)

/* A column uses one member, and leaves the other zero. A number's bits sort as its value does. */
struct column_value {
    uint64_t number;
    struct bytes string;
};

/* From the form that documents are indexed in: a string, or a number's eight bytes. */
static inline struct column_value column_value_from(enum column_kind kind, struct bytes indexed)
{
    if (kind == COLUMN_NUMBERS)
        return (struct column_value){.number = load_u64(indexed.data)};
    return (struct column_value){.string = indexed};
}

static inline int column_value_compare(const struct column_value *a, const struct column_value *b)
{
    return a->number != b->number ? ORDER(a->number, b->number)
                                  : bytes_compare(a->string, b->string);
}

/* For i64 and date. */
static inline int64_t number_as_signed(uint64_t number)
{
    return (int64_t)(number ^ SIGN_BIT);
}

static inline double number_as_double(uint64_t number)
{
    uint64_t bits = number & SIGN_BIT ? number ^ SIGN_BIT : ~number;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t number_of_double(double value)
{
    /* Adding zero turns -0 into 0, so that equal numbers have equal bits. */
    value += 0.0;
    uint64_t bits = load_u64(&value);
    return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

/* Whether JSON holds the field's values as strings. */
bool field_has_string_values(const struct field *field);

/* The canonical spelling, with no quotes or escapes. */
void column_value_spell(const struct field *field, struct column_value value, struct buffer *out);
void column_value_write_json(const struct field *field, struct column_value value,
                             struct buffer *out);
