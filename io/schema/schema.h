/* An index's fields. A schema is immutable and shared; a field's number is its place in it. */
#pragma once

#include <stdatomic.h>

#include "io/base/arena.h"
#include "io/base/buffer.h"

#define NO_FIELD UINT32_MAX
#define DEFAULT_MAX_OVERLAYS 16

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
    uint32_t max_overlays;
    /* Text only. */
    bool positions;
    bool column;
    float boost;
    const char *stemmer;
    uint32_t analyzer_version;
};

struct schema {
    atomic_uint refs;
    uint32_t key;
    uint32_t content_hash;
    uint32_t field_count;
    struct field *fields;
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

/* NULL if there is none. */
const struct field *schema_find(const struct schema *schema, struct bytes name);
bool schema_has_name_starting(const struct schema *schema, struct bytes prefix);

static inline const char *field_name(const struct field *field)
{
    return (const char *)field->name.data;
}

static inline enum column_kind field_column(const struct field *field)
{
    return field->column ? COLUMN_STRINGS : field_types[field->type].column;
}

/* The stored form: docs/format/schema.md. A malformed one is VARVE_INVALID. */
void schema_encode(const struct schema *schema, struct buffer *out);
varve_status schema_decode(struct bytes bytes, struct schema **schema, varve_error *err);

/* The form that users write, with every default spelt out. */
void schema_write_json(const struct schema *schema, struct buffer *out);
