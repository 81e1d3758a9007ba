/* Writes a cell as the value of a vector field. The daemon checks its length and its
 * range. */
#pragma once

#include "tools/convert/scalars.h"

/* `text` is not empty. One that is no vector is VARVE_REJECTED. */
varve_status write_numbers(struct converter *converter, const struct binding *binding,
                           struct bytes text, varve_error *err);
void write_base64(struct converter *converter, const struct binding *binding, struct bytes text);
