/* A document's members for people, one under another with their values aligned. */
#pragma once

#include <varve/reader.h>

#include "io/json/tree.h"

struct members_layout {
    int indent;
    /* The width that each value is trimmed to fit; 0 shows them whole. */
    size_t columns;
    /* The key's field, which is left out because the heading shows it. */
    struct bytes key_field;
    /* The schema's "fields", by which long vectors are known and abridged. */
    const struct json *fields;
    /* Unless NULL, this hit's highlights take the place of the values that they are of. */
    const varve_results *results;
    size_t hit;
};

void write_members(struct buffer *out, const struct json *document,
                   const struct members_layout *layout);
