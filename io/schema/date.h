/* Dates: RFC 3339 or YYYY-MM-DD in, microseconds since 1970 in UTC out. */
#pragma once

#include "io/base/buffer.h"

/* False unless `text` is a real moment in the years 0 to 9999. Finer digits are dropped. */
bool date_parse(struct bytes text, int64_t *microseconds);

/* The canonical spelling: 2024-02-29T13:05:00Z, with a fraction only where there is one. */
void date_write(struct buffer *out, int64_t microseconds);
