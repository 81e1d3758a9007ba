/* The count, least, greatest and sum of a column's values in the matching documents. */
#pragma once

#include "libreader/search/pass.h"

struct stats {
    const struct field *field;
    struct column_cursor *cursor;
    uint64_t count;
    struct column_value least;
    struct column_value greatest;
    uint64_t least_prefix;
    uint64_t greatest_prefix;
    /* Of the numbers as they are stored, which is exact; or for f64, of their values. */
    unsigned __int128 sum;
    long double real_sum;
};

varve_status stats_visit(struct stats *stats, uint32_t window, const uint64_t *wanted,
                         varve_error *err);

/* As JSON: null where the type has no sum, or a double cannot hold it. */
void stats_write_sum(const struct stats *stats, struct buffer *out);
