/* Makes the leaves of a query that ask about columns, for the language and for trees alike. */
#pragma once

#include <varve/filter.h>

#include "io/json/tree.h"
#include "libreader/query/query.h"

/* VARVE_INVALID, naming the field, unless the schema has such a column. */
varve_status find_column(const struct schema *schema, struct bytes name, const struct field **field,
                         varve_error *err);

/* VARVE_INVALID, naming the field, if `given` is not of its type. A string is borrowed. */
varve_status query_column_value(struct query_builder *builder, const struct field *field,
                                const struct json *given, struct column_value *value,
                                varve_error *err);

/* With neither bound set, it asks for any value at all. */
struct query *query_range(struct query_builder *builder, const struct field *field,
                          struct column_bound lower, struct column_bound upper);
/* It keeps `values`, which lie in the builder's arena, and reorders them. */
struct query *query_set(struct query_builder *builder, const struct field *field,
                        struct column_value *values, size_t count);

struct query *query_from_tree(struct query_builder *builder, const varve_filter *tree);
