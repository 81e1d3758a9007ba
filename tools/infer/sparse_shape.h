/* Whether a column's values are sparse vectors: objects that give weights to whole numbers. A few
 * such names may as well be years or sizes, so it takes many, or a column whose name says so. */
#pragma once

#include "tools/infer/vector_shape.h"

/* An object with more names than this is a map, whose names are data. */
#define MOST_NESTED_MEMBERS 100
/* Larger numbers are more likely amounts or times, whose last digits a float would lose. */
#define LARGEST_LIKELY_WEIGHT 65536

struct sparse_shape {
    /* The first distinct ones. */
    uint32_t dimensions[MOST_NESTED_MEMBERS + 1];
    size_t dimension_count;
    uint64_t last_record;
    /* Some record has several. */
    bool has_lists;
    /* The first value that is no such vector, if it has a file. */
    struct spot misfit;
};

/* A member's whole value. */
void sparse_shape_add(struct sparse_shape *shape, const struct json *value, struct spot spot);
/* A cell that is not empty. */
varve_status sparse_shape_add_cell(struct sparse_shape *shape, struct bytes cell, struct spot spot,
                                   const struct shape_tools *tools, varve_error *err);

/* Whether the values that fit are surely vectors, in a column of this name. */
bool sparse_shape_is_meant(const struct sparse_shape *shape, struct bytes name);

static inline bool sparse_shape_is_sparse(const struct sparse_shape *shape, struct bytes name)
{
    return !shape->misfit.file && sparse_shape_is_meant(shape, name);
}
