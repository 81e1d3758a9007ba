/* Where the time goes, for people. `status` and `top` show the same table. */
#pragma once

#include "tools/cli/timings.h"

/* A row for commits and each of their steps, then one for each kind of search or job that ran. If
 * `span_us` is not zero, counts are shown as rates. Columns that do not fit are left out. */
void write_times_table(struct buffer *out, const char *title, const struct timings *timings,
                       uint64_t span_us, size_t columns);

/* The table since the daemon started, and what it suggests. Nothing if there is nothing to tell. */
void write_times(struct buffer *out, const struct json *status);
