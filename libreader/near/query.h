/* Each `near` of a request, checked against its field. */
#pragma once

#include <varve/reader.h>

#include "io/schema/schema.h"
#include "io/schema/sparse.h"

struct near_query {
    const struct field *field;
    varve_near options;
    /* A padded copy of the bits or the floats, which have unit length under cosine. */
    void *vector;
    /* In its place, for a sparse field: ascending, and without the weights that are zero. */
    struct sparse_vector sparse;
};

varve_status near_queries_open(const varve_request *request, const struct schema *schema,
                               struct arena *arena, const struct near_query **queries,
                               uint32_t *count, varve_error *err);
