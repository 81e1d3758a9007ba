/* Accepted documents on their way into one segment. Values are kept field by field, so that each
 * section's builder reads only its own. A document that is replaced or deleted while it waits here
 * is cancelled, and gets no row. */
#pragma once

#include "io/base/cursor.h"
#include "io/format/document/encode.h"
#include "io/format/model/model.h"
#include "io/schema/column_value.h"

#define NO_ROW UINT32_MAX

struct batch_document {
    /* Where its entry begins in `keys`. */
    size_t key_offset;
    uint64_t key_hash;
    /* Its first entry in `places`: that of its stored form, which its values' follow. */
    uint32_t first_place;
    bool cancelled;
    /* Set by batch_close. */
    uint32_t row;
};

/* Where one value's size and bytes lie. It lets an update read a document that is still here. */
struct batch_place {
    uint32_t field;
    uint32_t offset;
};

struct batch {
    struct schema *schema;
    /* Borrowed: what its vectors are encoded with. It may be NULL. */
    const struct models *models;
    /* Of struct batch_document. */
    struct buffer documents;
    struct buffer keys;
    struct buffer places;
    /* Each of these holds values: the document's number, then the value's size and bytes. */
    struct buffer stored;
    struct buffer *fields;
    size_t bytes;
    /* Set by batch_close. */
    uint32_t rows;
};

varve_status batch_new(struct schema *schema, struct batch **batch, varve_error *err);
void batch_free(struct batch *batch);
DEFINE_AUTO(batch, batch_free)

static inline uint32_t batch_count(const struct batch *batch)
{
    return (uint32_t)BUFFER_COUNT(&batch->documents, struct batch_document);
}

static inline struct batch_document *batch_document(const struct batch *batch, uint32_t number)
{
    return &BUFFER_ITEMS(&batch->documents, struct batch_document)[number];
}

/* After a failure the batch can only be freed. */
varve_status batch_add(struct batch *batch, const struct encoded_document *document,
                       uint64_t key_hash, varve_error *err);
struct key_entry batch_key(const struct batch *batch, uint32_t number);

struct bytes batch_stored(const struct batch *batch, uint32_t number);
/* Appends a struct column_value for each value that the document gave the field. */
void batch_field_values(const struct batch *batch, uint32_t number, const struct field *field,
                        struct buffer *values);

/* Gives rows to the documents that are not cancelled. Nothing is added or cancelled afterwards. */
void batch_close(struct batch *batch);

/* Reads the values of `stored`, or of one field, for the documents that have rows. */
struct batch_values {
    const struct batch *batch;
    struct cursor in;
};

static inline struct batch_values batch_values_of(const struct batch *batch,
                                                  const struct buffer *values)
{
    return (struct batch_values){batch, cursor_over(buffer_contents(values))};
}

static inline bool batch_values_next(struct batch_values *values, uint32_t *row,
                                     struct bytes *value)
{
    while (cursor_left(&values->in) > 0) {
        *row = batch_document(values->batch, (uint32_t)cursor_varint(&values->in))->row;
        *value = cursor_sized(&values->in);
        if (*row != NO_ROW)
            return true;
    }
    return false;
}
