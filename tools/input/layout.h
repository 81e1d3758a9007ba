/* Finds a table's delimiter and its header, from the first rows. */
#pragma once

#include "io/base/error.h"

#define LAYOUT_SAMPLE_LINES 64

/* A member that is 0 has yet to be found. */
struct layout {
    uint8_t delimiter;
    uint64_t header_line;
    /* A later line that could as well be the header, or 0. */
    uint64_t rival_line;
};

/* `sample` is the table's start, and a NUL follows it. Its last line counts only if it has an
 * ending, or with `is_all`. */
varve_status layout_find(struct layout *layout, struct bytes sample, bool is_all, bool has_quotes,
                         varve_error *err);
