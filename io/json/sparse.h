/* Reads a sparse vector from JSON, for a document or a query. */
#pragma once

#include "io/json/tree.h"
#include "io/schema/sparse.h"

/* It keeps the order of the object's members, and leaves their values to sparse_sort. */
varve_status sparse_from_json(const struct json *object, struct arena *arena,
                              struct sparse_vector *vector, varve_error *err);
