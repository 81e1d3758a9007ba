/* Reads one row of a column through its overlays, for a change that builds on its values. Unlike a
 * search, it checks the checksums of what it reads: the result is about to be stored afresh. */
#pragma once

#include "io/format/overlay/cursor.h"

/* Appends a struct column_value for each value. Strings last as long as the source. */
varve_status column_source_look_up(const struct column_source *source, uint32_t row,
                                   struct buffer *values, varve_error *err);
