/* The order of each field that has `reorder`, for people. */
#pragma once

#include "io/base/buffer.h"
#include "io/json/tree.h"

/* A line for each such field of which one of the status's segments holds anything. */
void write_segment_orders(struct buffer *out, const struct json *segment);

/* A line for each such field, or for `only` unless that is NULL, over all segments. It returns
 * whether all of those have converged. */
bool write_order_totals(struct buffer *out, const struct json *status, const char *only);
