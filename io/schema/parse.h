/* A schema from the JSON that users write. */
#pragma once

#include "io/json/tree.h"
#include "io/schema/schema.h"

varve_status schema_parse(const struct json *json, struct schema **schema, varve_error *err);

/* `old` with the fields of `json`, which has a schema's shape, though every member may be left out.
 * Fields keep their numbers. */
varve_status schema_extend(const struct schema *old, const struct json *json,
                           struct schema **schema, varve_error *err);
