/* Whether a column's values are embeddings: lists of numbers, long, and all of one length. */
#pragma once

#include "io/base/arena.h"
#include "io/json/tree.h"
#include "tools/infer/spot.h"

#define FEWEST_VECTOR_VALUES 32

struct vector_shape {
    /* The length of the first list that could be a vector, and where that is. */
    uint32_t dim;
    struct spot first;
    uint64_t vectors;
    uint64_t last_record;
    bool has_fraction;
    /* Some record has several. */
    bool has_lists;

    /* Values that are no such vector. Each spot is the first of its kind, if it has a file. */
    uint64_t misfits;
    struct spot misfit;
    struct spot empty;
    struct spot zeros;
    /* A cell from which values were lost, and why it is thought so. */
    struct spot cut;
    const char *cut_cause;
};

/* What the shapes of one census share. */
struct shape_tools {
    struct json_parser *parser;
    struct arena *arena;
    struct buffer *scratch;
};

/* A member's whole value. `*has_fitted` says whether it was a vector, or a list of them. */
varve_status vector_shape_add(struct vector_shape *shape, const struct json *value,
                              struct spot spot, const struct shape_tools *tools, bool *has_fitted,
                              varve_error *err);
/* A cell that is not empty. */
varve_status vector_shape_add_cell(struct vector_shape *shape, struct bytes cell, struct spot spot,
                                   const struct shape_tools *tools, bool *has_fitted,
                                   varve_error *err);

/* Where a value keeps a column of vectors from being one; NULL if none does, or if it has none. */
const struct spot *vector_shape_spoiler(const struct vector_shape *shape);

static inline bool vector_shape_is_dense(const struct vector_shape *shape)
{
    return shape->has_fraction && !vector_shape_spoiler(shape);
}
