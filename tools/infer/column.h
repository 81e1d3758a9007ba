/* All that is remembered of one column's values, or one JSON member's. Every value is counted, so
 * that a type which is chosen from the counts fits the last row too. */
#pragma once

#include "io/json/tree.h"
#include "tools/infer/distinct.h"
#include "tools/infer/hints.h"
#include "tools/infer/sparse_shape.h"
#include "tools/infer/spot.h"
#include "tools/infer/vector_shape.h"
#include "tools/infer/wording.h"
#include "tools/input/notation.h"

/* A longer list of numbers is a vector, which nobody filters by. */
#define MOST_LISTED_NUMBERS 64

/* A value to show in a message. Its `spot.file` is NULL if there is none. */
struct example {
    struct spot spot;
    size_t size;
    uint8_t start[72];
};

static inline struct bytes example_text(const struct example *example)
{
    return bytes_at(example->start, example->size);
}

struct number_traits {
    bool has_fraction;
    bool has_negative;
    /* Of the whole numbers. */
    bool passes_f64;
    bool passes_i64;
    bool passes_u64;
    bool may_be_code;
    uint8_t currencies;
};

/* What one input has shown of a column's notation. */
struct tally {
    uint64_t id;
    unsigned evidence[SUBJECTS];
    struct example ambiguous[SUBJECTS];
    /* Whether an ambiguous number has a fraction, under each reading. */
    bool has_fraction[READINGS];
};

struct column {
    struct bytes name;
    struct hints hints;
    /* NULL at the top of a record. */
    struct column *parent;
    size_t children;

    /* How many records give it a value that is not empty, and the last that did. */
    uint64_t records;
    uint64_t last_record;
    /* Scalars but null, and then the kinds among them. */
    uint64_t values;
    uint64_t numbers;
    uint64_t exponents;
    uint64_t dates;
    uint64_t booleans;
    /* Cells such as ["a","b"]. */
    uint64_t lists;
    /* Such as n/a. */
    uint64_t markers;
    bool has_json_markers;
    bool has_json_numbers;
    bool has_true;
    bool has_false;
    /* One that could mean nothing else, unlike F or no. */
    bool has_plain_boolean;
    bool has_objects;
    bool has_nested_arrays;
    bool is_multi;
    bool has_unfit_key;

    struct number_traits traits;
    struct wording wording;
    struct vector_shape vector;
    /* Some vectors were too long to be anything else, and their values were not counted. */
    bool has_long_vectors;
    struct sparse_shape sparse;
    /* While it may be the key, far more of its values are kept. */
    bool may_be_key;
    struct distinct distinct;
    struct example repeat;
    struct example not_number;
    struct example not_date;
    struct example odd_number;

    struct tally tally;
    /* Why an ambiguous value cannot be read, or NULL. */
    const char *ambiguity[SUBJECTS];
};

static inline bool column_is_multi(const struct column *column)
{
    return column->is_multi || (column->lists > 0 && column->lists == column->values);
}

/* A cell that is not empty. */
varve_status column_add_cell(struct column *column, struct bytes cell, struct spot spot,
                             varve_error *err);
varve_status column_add_scalar(struct column *column, const struct json *value, struct spot spot,
                               varve_error *err);
