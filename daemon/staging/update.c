/* Works out the new values of an update's columns. Nothing is staged until all of them are
 * sound. */
#include "daemon/staging/update.h"

#include <math.h>

#include "io/json/write.h"
#include "io/schema/value.h"

void updater_free(struct updater *updater)
{
    if (!updater)
        return;
    buffer_clear(&updater->assignments);
    buffer_clear(&updater->values);
    buffer_clear(&updater->old_values);
    arena_clear(&updater->arena);
    document_reader_clear(&updater->documents);
    patcher_clear(&updater->patcher);
    buffer_clear(&updater->json);
    json_parser_free(updater->parser);
    free(updater);
}

static varve_status refuse(struct updater *updater, enum rejection code, const struct field *field,
                           const char *cause, varve_error *err)
{
    return encoder_reject(&updater->transaction->encoder, code, field, cause, err);
}

static varve_status add_value(struct updater *updater, const struct field *field,
                              const struct json *json, varve_error *err)
{
    if (json->type == JSON_NULL)
        return VARVE_OK;
    struct column_value value;
    varve_error cause;
    varve_status status = value_for_column(field, json, &updater->arena, &value, &cause);
    if (status == VARVE_INVALID)
        return refuse(updater, REJECT_WRONG_TYPE, field, cause.message, err);
    if (status != VARVE_OK)
        return error_copy(err, &cause);
    BUFFER_PUSH(&updater->values, value);
    return VARVE_OK;
}

static varve_status set(struct updater *updater, const struct field *field, const struct json *json,
                        varve_error *err)
{
    if (json->type != JSON_ARRAY || !field->multi)
        return add_value(updater, field, json, err);
    if (json->count > MAX_FIELD_VALUES)
        return refuse(updater, REJECT_TOO_LARGE, field,
                      "it has more than the limit of " SPELLING_OF(MAX_FIELD_VALUES) " values",
                      err);
    JSON_EACH (item, json)
        TRY(add_value(updater, field, item, err));
    return VARVE_OK;
}

/* Both integer types are stored in order from 0 up, so one sum and one test serve for both. */
static varve_status add_to_integer(struct updater *updater, const struct field *field,
                                   const struct json *amount, uint64_t *number, varve_error *err)
{
    bool is_negative = false;
    uint64_t magnitude = 0;
    enum json_integer result = json_to_integer(amount, &is_negative, &magnitude);
    if (result == JSON_INTEGER_FRACTION)
        return refuse(updater, REJECT_WRONG_TYPE, field, "\"$inc\" takes a whole number here", err);
    if (result != JSON_INTEGER_OK || magnitude > (is_negative ? *number : UINT64_MAX - *number))
        return refuse(updater, REJECT_OVERFLOW, field,
                      field->type == FIELD_I64 ? "\"$inc\" would overflow i64"
                                               : "\"$inc\" would overflow u64, or take it below 0",
                      err);
    *number = is_negative ? *number - magnitude : *number + magnitude;
    return VARVE_OK;
}

static varve_status add_to_real(struct updater *updater, const struct field *field,
                                const struct json *amount, uint64_t *number, varve_error *err)
{
    double sum =
        number_as_double(*number) + decimal_to_double((const char *)amount->text.data, NULL);
    if (!isfinite(sum))
        return refuse(updater, REJECT_OVERFLOW, field, "\"$inc\" would overflow f64", err);
    *number = number_of_double(sum);
    return VARVE_OK;
}

/* After a rejection, new documents are kept only as their keys. */
static bool has_no_values(const struct updater *updater)
{
    return transaction_is_doomed(updater->transaction) && updater->version.spill;
}

/* A missing value counts as zero. */
static varve_status read_old_numbers(struct updater *updater, const struct field *field,
                                     varve_error *err)
{
    bool is_staged = false;
    TRY(version_values(&updater->version, field, &updater->old_values, &is_staged, err));
    if (updater->old_values.size == 0 && !is_staged && field->was_added && !updater->version.spill)
        TRY(update_read_unindexed(updater, field, err));
    struct column_value zero = {.number = field->type == FIELD_U64 ? 0 : SIGN_BIT};
    if (updater->old_values.size == 0)
        BUFFER_PUSH(&updater->old_values, zero);
    return buffer_check(&updater->old_values, err);
}

static varve_status increment(struct updater *updater, const struct field *field,
                              const struct json *json, varve_error *err)
{
    const struct json *amount = json->first;
    if (field->type != FIELD_I64 && field->type != FIELD_U64 && field->type != FIELD_F64)
        return refuse(updater, REJECT_WRONG_TYPE, field,
                      "\"$inc\" needs a field of the type i64, u64 or f64", err);
    if (json->count != 1 || amount->type != JSON_NUMBER)
        return refuse(updater, REJECT_WRONG_TYPE, field,
                      "expected {\"$inc\": NUMBER}, with no other member", err);
    if (has_no_values(updater))
        return VARVE_OK;

    TRY(read_old_numbers(updater, field, err));
    for (size_t i = 0; i < BUFFER_COUNT(&updater->old_values, struct column_value); i++) {
        struct column_value value = BUFFER_ITEMS(&updater->old_values, struct column_value)[i];
        TRY((field->type == FIELD_F64 ? add_to_real : add_to_integer)(updater, field, amount,
                                                                      &value.number, err));
        BUFFER_PUSH(&updater->values, value);
    }
    return VARVE_OK;
}

static varve_status resolve(struct updater *updater, struct assignment *assignment,
                            varve_error *err)
{
    const struct json *json = assignment->json;
    bool is_increment =
        json->type == JSON_OBJECT && json->first && bytes_are(json->first->name, "$inc");
    assignment->first_value = (uint32_t)BUFFER_COUNT(&updater->values, struct column_value);
    TRY((is_increment ? increment : set)(updater, assignment->field, json, err));
    assignment->value_count =
        (uint32_t)BUFFER_COUNT(&updater->values, struct column_value) - assignment->first_value;
    return buffer_check(&updater->values, err);
}

static varve_status find_target(struct updater *updater, varve_error *err)
{
    struct transaction *transaction = updater->transaction;
    TRY(version_find(transaction, updater->key, &updater->version, err));
    if (!updater->version.match.found)
        return reject(transaction, REJECT_MISSING_KEY, err,
                      "no document has the key %s; an upsert adds one", QUOTED(updater->key));
    bool is_hidden = false;
    TRY(version_is_soft_deleted(transaction, &updater->version, &is_hidden, err));
    if (is_hidden)
        return reject(transaction, REJECT_MISSING_KEY, err,
                      "the document %s is soft-deleted; undelete it first", QUOTED(updater->key));
    return VARVE_OK;
}

varve_status updater_start(struct transaction *transaction, varve_error *err)
{
    if (!transaction->updater)
        transaction->updater = calloc(1, sizeof *transaction->updater);
    struct updater *updater = transaction->updater;
    if (!updater)
        return fail_memory(err);
    updater->transaction = transaction;
    updater->key = (struct bytes){0};
    updater->needs_rebuild = false;
    buffer_reset(&updater->assignments);
    buffer_reset(&updater->values);
    arena_reset(&updater->arena);
    updater->vectors = NULL;
    return VARVE_OK;
}

varve_status stage_update(struct transaction *transaction, const struct json *json,
                          varve_error *err)
{
    TRY(updater_start(transaction, err));
    struct updater *updater = transaction->updater;
    TRY(update_read_record(updater, json, err));
    TRY(find_target(updater, err));
    for (size_t i = 0; i < ASSIGNMENT_COUNT(updater); i++)
        if (ASSIGNMENTS(updater)[i].is_column)
            TRY(resolve(updater, &ASSIGNMENTS(updater)[i], err));
    if (updater->needs_rebuild)
        return has_no_values(updater) ? VARVE_OK : update_rebuild(updater, err);

    transaction->outdates_filters = true;
    for (size_t i = 0; i < ASSIGNMENT_COUNT(updater); i++) {
        const struct assignment *assignment = &ASSIGNMENTS(updater)[i];
        TRY(version_change(transaction, &updater->version, assignment->field,
                           assignment_values(updater, assignment), assignment->value_count, err));
    }
    return VARVE_OK;
}
