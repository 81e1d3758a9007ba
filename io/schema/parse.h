/* A schema from the JSON that users write. */
#pragma once

#include "io/json/tree.h"
#include "io/schema/schema.h"

varve_status schema_parse(const struct json *json, struct schema **schema, varve_error *err);
