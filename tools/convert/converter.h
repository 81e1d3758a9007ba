/* Turns the records of one input into what the daemon takes: rows into documents, by the index's
 * schema, and other spellings of dates into the standard one. Whatever it leaves out or assumes,
 * it remarks on. */
#pragma once

#include "tools/convert/target.h"
#include "tools/input/records.h"

/* What the verb makes of a record. */
enum intent {
    INTENT_INSERT,
    INTENT_UPDATE,
    /* The record says. */
    INTENT_OPERATION,
    /* Only its key is wanted. */
    INTENT_KEY,
};

/* Each is made once for an input, where it first applies. */
enum remark {
    REMARK_MISSING,
    REMARK_NO_VECTOR,
    REMARK_NO_ZONE,
    REMARK_DECIMAL_POINT,
    REMARK_CURRENCY,
    REMARK_KEY_FRACTION,
};

struct converter {
    const struct target *target;
    enum intent intent;
    struct records *records;
    /* The record's number in the whole input, from 1. */
    uint64_t position;

    uint64_t line;
    unsigned remarks;
    /* For a table: one for each heading, and then which of them are special, or NULL. */
    struct binding *bindings;
    const struct binding *key;
    const struct binding *operation;
    struct json_parser *parser;
    struct buffer out;
    struct arena texts;
};

/* `record` is a text or a row, and `*result` lasts until the next call. A record that does not fit
 * is VARVE_REJECTED, with no place in its message. */
varve_status converter_run(struct converter *converter, const struct record *record,
                           struct bytes *result, varve_error *err);

/* Deals with what could only be seen at the end. */
varve_status converter_finish(struct converter *converter, varve_error *err);
void converter_clear(struct converter *converter);
