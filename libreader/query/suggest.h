/* Help for a name that is not a field's. */
#pragma once

#include "io/schema/schema.h"

/* The field whose name differs only in letter case, or by a typo or two; NULL if there is none. */
const struct field *nearest_field(const struct schema *schema, struct bytes name);

struct suggestion {
    char text[sizeof(struct quoted) + 32];
};

/* The end of a message, from its semicolon on. */
struct suggestion suggest_field(const struct schema *schema, struct bytes name);
