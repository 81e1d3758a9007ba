/* A request's `near`, checked against its field. */
#pragma once

#include <varve/reader.h>

#include "io/schema/schema.h"

struct near_query {
    const struct field *field;
    varve_near options;
    /* A padded copy of the bits or the floats, which have unit length under cosine. */
    void *vector;
};

/* `*query` is NULL if the request has none. */
varve_status near_query_open(const varve_request *request, const struct schema *schema,
                             struct arena *arena, const struct near_query **query,
                             varve_error *err);
