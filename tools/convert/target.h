/* What conversion needs to know of an index's schema. */
#pragma once

#include "io/base/arena.h"
#include "io/json/tree.h"

enum cell_type {
    CELL_STRING,
    CELL_NUMBER,
    CELL_BOOL,
    CELL_DATE,
    CELL_JSON,
    CELL_DENSE,
    CELL_BINARY,
    CELL_SPARSE,
};

struct target_field {
    struct bytes name;
    /* As fold_name leaves it. */
    struct bytes folded;
    enum cell_type type;
    bool is_multi;
    /* Of a vector. */
    uint64_t dim;
};

struct target {
    struct target_field *fields;
    size_t count;
    /* NULL if the schema could not be read; `failure` then says why. */
    const struct target_field *key;
    varve_error failure;
    bool generates_keys;
    bool has_dates;
    /* Whether any field is a date or a number. */
    bool has_notations;

    struct arena arena;
};

varve_status target_read(struct target *target, const struct json *schema, varve_error *err);
void target_clear(struct target *target);

/* The field of that name; or else the only one whose name differs in case and spacing alone; or
 * NULL. */
varve_status target_find(const struct target *target, struct bytes name,
                         const struct target_field **field, varve_error *err);
