/* A stored document: JSON with its members delimited, so that a reader can pick some and write
 * them out with no parser. docs/format/store.md. */
#pragma once

#include "io/base/buffer.h"
#include "io/base/cursor.h"
#include "io/base/limits.h"
#include "io/schema/schema.h"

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
    /* It stands for vectors, which lie only in their field's own section: a struct vector_mark. */
    DOCUMENT_VECTORS,
};

struct document_item {
    enum document_tag tag;
    struct bytes bytes;
};

/* Past the end it gives DOCUMENT_END. */
static inline struct document_item document_next_item(struct cursor *in)
{
    uint64_t header = cursor_varint(in);
    enum document_tag tag = (enum document_tag)(header & ((1 << DOCUMENT_TAG_BITS) - 1));
    return (struct document_item){tag, cursor_bytes(in, header >> DOCUMENT_TAG_BITS)};
}

static inline void document_write_item(struct buffer *out, enum document_tag tag,
                                       struct bytes bytes)
{
    buffer_varint(out, bytes.size << DOCUMENT_TAG_BITS | tag);
    buffer_bytes(out, bytes);
}

/* Some of a row's vectors for one field. */
struct vector_mark {
    uint32_t field;
    uint32_t first;
    uint32_t count;
    /* Otherwise it is a single vector. */
    bool is_list;
};

void document_write_mark(struct buffer *out, const struct vector_mark *mark);

struct vector_source {
    const struct schema *schema;
    /* All of the document's vectors for the field, side by side. */
    struct bytes (*find)(const void *context, const struct field *field);
    const void *context;
};

/* Writes the document as JSON. `wanted` ends with NULL and names members, with dots for nested
 * ones; NULL means all. Without a source, vectors are left out. False if the document is
 * malformed. */
bool document_write_json(struct bytes document, const char *const *wanted,
                         const struct vector_source *vectors, struct buffer *out);
bool document_is_sound(struct bytes document);
