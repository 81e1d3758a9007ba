/* A keyword column's rows by value, so that a selective filter need not scan. It is a text section
 * with no lengths and no positions, whose terms are the values as they are. A value too long to be
 * a term is left out. docs/format/column.md. */
#pragma once

#include "io/format/text/text.h"

extern const struct representation_ops values_representation;

static inline bool value_has_postings(struct bytes value)
{
    return value.size <= MAX_TERM_BYTES;
}
