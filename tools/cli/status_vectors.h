/* What `status` says of a vector field's model. */
#pragma once

#include "io/json/tree.h"

/* One indented line, or none for a method that has no model. `entry` is one of the status's
 * "vectors", and `schema` may be NULL. */
void write_model_line(struct buffer *out, const struct json *entry, const struct json *schema);
