/* An index's fields. A schema is immutable and shared; a field's number is its place in it. */
#pragma once

#include <stdatomic.h>

#include "io/base/arena.h"
#include "io/base/buffer.h"
#include "io/base/limits.h"
#include "io/schema/vector.h"

#define NO_FIELD UINT32_MAX
#define DEFAULT_MAX_OVERLAYS 16
#define DEFAULT_RETENTION_SECONDS (30 * 24 * 60 * 60)
/* The number of the hidden field that holds when a row was soft-deleted. It is stored. */
#define SOFT_DELETE_FIELD MAX_FIELDS

/* These numbers are stored. */
enum field_type {
    FIELD_TEXT,
    FIELD_KEYWORD,
    FIELD_I64,
    FIELD_U64,
    FIELD_F64,
    FIELD_BOOL,
    FIELD_DATE,
    FIELD_BYTES,
    FIELD_JSON,
    FIELD_DENSE,
    FIELD_BINARY,
    FIELD_SPARSE,
    FIELD_TYPE_COUNT,
};

/* What a type's column holds. */
enum column_kind {
    COLUMN_NONE,
    /* 64 bits that sort as the values do. */
    COLUMN_NUMBERS,
    COLUMN_STRINGS,
};

struct field_type_info {
    const char *name;
    enum column_kind column;
};

extern const struct field_type_info field_types[FIELD_TYPE_COUNT];

struct field {
    /* Ends with a NUL, and holds no other. */
    struct bytes name;
    uint32_t number;
    enum field_type type;
    bool stored;
    bool multi;
    /* It came after the index was made, so older documents may hold its member unindexed. */
    bool was_added;
    uint32_t max_overlays;
    /* Text and bmp only: its sections may be given an order of their own. */
    bool reorder;
    /* Text only. */
    bool positions;
    /* Each value is scored on its own. Such a field is also multi. */
    bool chunked;
    bool column;
    float boost;
    const char *stemmer;
    uint32_t analyzer_version;
    /* Vectors only. */
    struct vector_type vector;
    /* Unless empty, the name of the chunked field whose chunks its vectors stand for. */
    struct bytes chunks_of;
};

struct schema {
    atomic_uint refs;
    uint32_t key;
    uint32_t content_hash;
    uint32_t field_count;
    struct field *fields;
    struct field soft_delete;
    /* How long a soft delete can be undone. */
    uint32_t retention_seconds;
    const struct field **by_name;
    struct arena arena;
};

/* The caller fills in the fields, with names from the schema's arena, and calls schema_finish. */
varve_status schema_new(uint32_t field_count, struct schema **schema, varve_error *err);
/* Checks the rules that span fields; a breach is VARVE_INVALID. */
varve_status schema_finish(struct schema *schema, varve_error *err);

static inline struct schema *schema_ref(struct schema *schema)
{
    atomic_fetch_add_explicit(&schema->refs, 1, memory_order_relaxed);
    return schema;
}

void schema_unref(struct schema *schema);
DEFINE_AUTO(schema, schema_unref)

/* By number, the hidden field included; NULL if there is none. */
static inline const struct field *schema_field(const struct schema *schema, uint32_t number)
{
    if (number == SOFT_DELETE_FIELD)
        return &schema->soft_delete;
    return number < schema->field_count ? &schema->fields[number] : NULL;
}

static inline const struct field *schema_next_field(const struct schema *schema,
                                                    const struct field *field)
{
    return schema_field(schema, field->number + 1 == schema->field_count ? SOFT_DELETE_FIELD
                                                                         : field->number + 1);
}

/* In order of number, and so the hidden field last. */
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a name that is being declared.
#define EACH_FIELD(name, schema) \
    for (const struct field *name = (schema)->fields; name; name = schema_next_field(schema, name))
// NOLINTEND(bugprone-macro-parentheses)

/* Whether an update changes it in place. */
bool field_takes_overlays(const struct schema *schema, const struct field *field);

/* NULL if there is none. */
const struct field *schema_find(const struct schema *schema, struct bytes name);
bool schema_has_name_starting(const struct schema *schema, struct bytes prefix);

static inline const char *field_name(const struct field *field)
{
    return (const char *)field->name.data;
}

/* A document that is older than its field may hold the member, stored or not. */
static inline bool field_may_be_in_documents(const struct field *field)
{
    return field->stored || field->was_added;
}

static inline bool field_is_vector(const struct field *field)
{
    return field->type == FIELD_DENSE || field->type == FIELD_BINARY || field->type == FIELD_SPARSE;
}

static inline enum column_kind field_column(const struct field *field)
{
    return field->column ? COLUMN_STRINGS : field_types[field->type].column;
}

/* The stored form: docs/format/schema.md. A malformed one is VARVE_INVALID. */
void field_encode(const struct field *field, struct buffer *out);
void schema_encode(const struct schema *schema, struct buffer *out);
varve_status schema_decode(struct bytes bytes, struct schema **schema, varve_error *err);

/* The form that users write, with every default spelt out. */
void schema_write_json(const struct schema *schema, struct buffer *out);
