/* One field's type and options from JSON. Rules that span fields are left to schema_finish. */
#pragma once

#include "io/json/tree.h"
#include "io/schema/schema.h"

/* `json` is a member of a schema's "fields". The field's strings go in `arena`. */
varve_status field_parse(const struct json *json, struct arena *arena, struct field *field,
                         varve_error *err);

/* An absent member leaves `*number` as it is. `what` names `json` in a message. */
varve_status schema_parse_count(const struct json *json, const char *what, const char *name,
                                uint32_t most, uint32_t *number, varve_error *err);
