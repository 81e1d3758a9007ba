/* What the suite must know of a representation: how to make up values, and how to read them back.
 * Both write a row's values in one form of the subject's choosing, which the suite only compares.
 * A new representation adds a file here and a row to `subjects`. */
#pragma once

#include "io/format/column/column.h"
#include "tests/unit/vector_support.h"

/* Every schema has the key "id", and the field "value" that a variant defines. */
struct variant {
    const char *options;
    bool is_content_hash;
    /* Unless NULL, a column's values follow this in place of the usual mix. */
    const struct recipe *recipe;
};

struct sample {
    /* Unique among the documents of a test. */
    uint32_t serial;
    const struct variant *variant;
    /* What the field's vectors are encoded with; NULL unless the subject is their codes. */
    const struct model *model;
    struct buffer key;
    struct buffer json;
    struct buffer expected;
};

struct decoded {
    /* For a section that needs others to tell which row has what. */
    const struct segment *segment;
    uint32_t rows;
    struct buffer *values;
    /* What the section says of all its rows together; a rewrite and a rebuild must agree on it. */
    struct buffer summary;
};

void decoded_start(struct decoded *decoded, uint32_t rows);
void decoded_clear(struct decoded *decoded);

struct subject {
    /* Ends with NULL options. NULL itself for what only a fold writes: stack.c reads that. */
    const struct variant *variants;
    /* The section belongs to "id", not to "value". */
    bool belongs_to_key;
    /* Appends members to the open object in `json`, and writes `expected`. */
    void (*generate)(const struct schema *schema, bool has_value, struct sample *sample);
    /* Reads as a search would, so it must survive any bytes. `live` is NULL when every row is. */
    varve_status (*decode)(const struct section *section, const uint64_t *live,
                           struct decoded *decoded, varve_error *err);
};

extern const struct subject keys_subject;
extern const struct subject store_subject;
extern const struct subject text_subject;
extern const struct subject column_subject;
extern const struct subject values_subject;
extern const struct subject updated_subject;
extern const struct subject vectors_subject;
extern const struct subject codes_subject;
extern const struct subject maxscore_subject;
extern const struct subject bmp_subject;
extern const struct subject order_subject;

extern const struct subject *const subjects[REPRESENTATION_COUNT];

static inline const struct field *value_field(const struct schema *schema)
{
    return schema_find(schema, bytes_of("value"));
}

/* Appends a row's values in the column subject's form. */
void describe_row(struct row_values values, struct buffer *out);
void describe_value(enum column_kind kind, struct column_value value, struct buffer *out);
/* From a row in that form to the values subject's: what the postings should say of it. */
void describe_postings(struct bytes row, struct buffer *out);

void append_random_letters(struct buffer *out, size_t count);
