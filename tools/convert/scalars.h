/* Writes one value as JSON of its field's type, in the notation of its column. */
#pragma once

#include "tools/convert/converter.h"

/* A column of a table, or a JSON member. */
struct binding {
    /* As the input spells it. */
    struct bytes name;
    /* As notations name it. */
    uint64_t id;
    /* NULL if the schema has none for it. */
    const struct target_field *field;
    /* `"name":`, ready to be written. */
    struct bytes label;
    /* The signs that its numbers have had. */
    uint8_t currencies;
};

/* `text` is not empty. Each gives VARVE_REJECTED for one that is not of the type, and VARVE_INVALID
 * for one that is ambiguous. */
varve_status write_number(struct converter *converter, struct binding *binding, struct bytes text,
                          varve_error *err);
varve_status write_date(struct converter *converter, const struct binding *binding,
                        struct bytes text, varve_error *err);
varve_status write_bool(struct converter *converter, const struct binding *binding,
                        struct bytes text, varve_error *err);

/* Says "FILE:LINE: column NAME: TEXT ..." unless the like has been said of this input. */
void remark_on(struct converter *converter, enum remark remark, const struct binding *binding,
               struct bytes text);

/* A key for a document that has none. `content` may lie in `out`. */
void write_generated_key(struct buffer *out, uint64_t position, struct bytes content);

/* Makes the parser if there is none yet. */
varve_status converter_parse(struct converter *converter, struct bytes text,
                             const struct json **root, varve_error *err);
