/* Adds fields to an index's schema. No segment is touched. */
#pragma once

#include "daemon/commit/writer.h"
#include "io/json/tree.h"

/* No transaction is open. If the schema would stay as it is, nothing is written. */
varve_status writer_add_fields(struct writer *writer, const struct json *addition,
                               uint64_t *generation, varve_error *err);
