/* One update on its way through: read from its record, resolved against the document's values, and
 * then staged as changes to columns, or as a rebuilt document. */
#pragma once

#include "daemon/staging/operations.h"

/* One member that the record gives. */
struct assignment {
    /* With dots for a nested member. */
    struct bytes path;
    /* NULL if the schema does not name it. */
    const struct field *field;
    const struct json *json;
    /* The record reached it through an object. */
    bool is_nested;
    /* It changes in place. Its new values are then these of the updater's `values`. */
    bool is_column;
    uint32_t first_value;
    uint32_t value_count;
};

/* It keeps its memory from one update to the next. */
struct updater {
    struct transaction *transaction;
    struct bytes key;
    struct version version;
    /* Of struct assignment. */
    struct buffer assignments;
    bool needs_rebuild;
    /* Of struct column_value: the new values, and any that are being read. */
    struct buffer values;
    struct buffer old_values;
    struct arena arena;

    /* For a rebuild. */
    struct document_reader documents;
    struct patcher patcher;
    /* By field number, for the vector fields that the update leaves alone. */
    struct bytes *vectors;
    struct buffer json;
    struct json_parser *parser;
};

#define ASSIGNMENTS(updater) BUFFER_ITEMS(&(updater)->assignments, struct assignment)
#define ASSIGNMENT_COUNT(updater) BUFFER_COUNT(&(updater)->assignments, struct assignment)

/* NULL if it has none. */
static inline const struct column_value *assignment_values(const struct updater *updater,
                                                           const struct assignment *assignment)
{
    return assignment->value_count > 0
               ? BUFFER_ITEMS(&updater->values, struct column_value) + assignment->first_value
               : NULL;
}

/* A field with a value of its own holds no other, whatever their names: "title" does not hold
 * "title.raw". */
static inline bool may_hold_members(const struct field *field)
{
    return !field || field->type == FIELD_JSON;
}

/* Whether it gives the member at `path` a new value, or takes its value away. */
static inline bool assignment_covers(const struct assignment *assignment, struct bytes path)
{
    return may_hold_members(assignment->field) ? path_is_within(path, assignment->path)
                                               : bytes_equal(path, assignment->path);
}

/* Makes or resets `transaction->updater`. */
varve_status updater_start(struct transaction *transaction, varve_error *err);

/* Sets the key and the assignments. */
varve_status update_read_record(struct updater *updater, const struct json *record,
                                varve_error *err);

/* Stages the document afresh, with the assignments applied. */
varve_status update_rebuild(struct updater *updater, varve_error *err);

/* Appends to `old_values` what the stored document gives a field that is newer than the
 * document. */
varve_status update_read_unindexed(struct updater *updater, const struct field *field,
                                   varve_error *err);
