/* A row of a table as a document, an operation or a key. */
#pragma once

#include "tools/convert/converter.h"

varve_status convert_row(struct converter *converter, const struct bytes *cells,
                         struct bytes *result, varve_error *err);
