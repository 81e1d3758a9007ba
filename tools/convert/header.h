/* Matches a table's headings to the schema's fields. */
#pragma once

#include "tools/convert/converter.h"

/* Sets the converter's bindings, and says what was passed over or has no field. */
varve_status bind_header(struct converter *converter, varve_error *err);
