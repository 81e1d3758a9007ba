/* A stored document: JSON with its members delimited, so that a reader can pick some and write
 * them out with no parser. docs/format/store.md. */
#pragma once

#include "io/base/buffer.h"
#include "io/base/limits.h"

#define DOCUMENT_TAG_BITS 3
/* Canonical spellings can make a stored document longer than its JSON. */
#define MAX_STORED_BYTES (2 * MAX_DOCUMENT_BYTES)

/* A value begins with a varint: its size, shifted up, and one of these. */
enum document_tag {
    /* Closes an array or an object. */
    DOCUMENT_END,
    /* A number, true, false or null, as JSON spells it. */
    DOCUMENT_LITERAL,
    /* UTF-8, not escaped. */
    DOCUMENT_STRING,
    DOCUMENT_ARRAY,
    DOCUMENT_OBJECT,
    /* A member's name, before its value. */
    DOCUMENT_NAME,
};

/* Writes the document as JSON. `wanted` ends with NULL and names members, with dots for nested
 * ones; NULL means all. False if the document is malformed. */
bool document_write_json(struct bytes document, const char *const *wanted, struct buffer *out);

bool document_is_sound(struct bytes document);
