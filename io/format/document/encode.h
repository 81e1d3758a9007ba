/* Checks a JSON document against a schema, and gives its key, its stored form and the values to
 * index. A bad document changes nothing. */
#pragma once

#include "io/format/keys/keys.h"
#include "io/json/tree.h"

/* Why a record was refused. The names are part of the interface. */
enum rejection {
    REJECT_NONE,
    REJECT_MALFORMED,
    REJECT_WRONG_TYPE,
    REJECT_MISSING_KEY,
    REJECT_INVALID_KEY,
    REJECT_DUPLICATE_KEY,
    REJECT_TOO_LARGE,
    REJECT_OVERFLOW,
    REJECT_NOT_UPDATABLE,
    REJECT_BAD_FILTER,
};

const char *rejection_name(enum rejection rejection);

struct field_value {
    uint32_t field;
    struct bytes bytes;
};

/* It points into the JSON tree and the encoder, and lasts until either is used again. */
struct encoded_document {
    struct key_entry entry;
    struct bytes stored;
    const struct field_value *values;
    size_t value_count;
};

struct document_encoder {
    const struct schema *schema;
    /* Set when a call gives VARVE_REJECTED. */
    enum rejection rejection;

    struct key_entry entry;
    struct buffer stored;
    struct buffer values;
    struct buffer path;
    unsigned depth;
    /* For each field, how many values the document has given it. */
    uint32_t *counts;
    /* Of uint32_t: the fields with "chunks_of" that it has given. */
    struct buffer chunked_vectors;
    struct arena arena;
};

varve_status document_encoder_open(struct document_encoder *encoder, const struct schema *schema,
                                   varve_error *err);
void document_encoder_clear(struct document_encoder *encoder);

varve_status document_encode(struct document_encoder *encoder, const struct json *json,
                             struct encoded_document *document, varve_error *err);

/* Finds the key and the content hash without reading the rest. False unless each is there once, at
 * the top level, and is sound. */
bool document_peek_entry(struct document_encoder *encoder, const struct json *json,
                         struct key_entry *entry);

/* A key on its own, as a delete gives it. */
varve_status document_encode_key(struct document_encoder *encoder, const struct json *json,
                                 struct bytes *key, varve_error *err);

/* Any value in stored form, checked against no field. It lasts until the encoder is used again. */
varve_status document_encode_plain(struct document_encoder *encoder, const struct json *json,
                                   struct bytes *stored, varve_error *err);

/* Gives VARVE_REJECTED, naming the field unless that is NULL. */
varve_status encoder_reject(struct document_encoder *encoder, enum rejection rejection,
                            const struct field *field, const char *cause, varve_error *err);
/* Counts one more value of the field, and rejects one too many. */
varve_status encoder_count_value(struct document_encoder *encoder, const struct field *field,
                                 varve_error *err);
