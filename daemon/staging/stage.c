/* Begins and frees a transaction, and hands each of its operations to the code for its kind. */
#include "daemon/staging/operations.h"

#include "daemon/maintenance/expiry.h"

/* The key table of a smaller segment stays in the processor's cache. */
#define PREFETCH_FROM_ROWS 50000

varve_status transaction_begin(struct writer *writer, struct transaction **out, varve_error *err)
{
    AUTO(transaction) *transaction = calloc(1, sizeof *transaction);
    if (!transaction)
        return fail_memory(err);
    expiry_pause(writer);
    transaction->writer = writer;
    transaction->base = writer_head(writer);
    transaction->edits = calloc(transaction->base->segment_count + 1, sizeof *transaction->edits);
    if (!transaction->edits)
        return fail_memory(err);
    TRY(document_encoder_open(&transaction->encoder, transaction->base->schema, err));
    *out = TAKE(transaction);
    return VARVE_OK;
}

void transaction_free(struct transaction *transaction)
{
    while (transaction->spills) {
        struct spill *spill = transaction->spills;
        transaction->spills = spill->older;
        spill_free(spill);
    }
    for (uint32_t i = 0; transaction->edits && i < transaction->base->segment_count; i++)
        row_edits_clear(&transaction->edits[i]);
    if (transaction->is_prepared) {
        LOCKED(&transaction->writer->publish_lock);
        writer_promise_room(transaction->writer, 0, NULL);
    }
    outcome_clear(&transaction->outcome);
    buffer_clear(&transaction->kept_fields);
    buffer_clear(&transaction->checkpoints);
    updater_free(transaction->updater);
    document_encoder_clear(&transaction->encoder);
    free(transaction->edits);
    view_unref(transaction->base);
    expiry_resume(transaction->writer);
    free(transaction);
}

static varve_status keep_field(struct transaction *transaction, const struct json *name,
                               varve_error *err)
{
    const struct schema *schema = transaction->base->schema;
    const struct field *field = name->type == JSON_STRING ? schema_find(schema, name->text) : NULL;
    if (!field || !field_takes_overlays(schema, field))
        return fail(err, VARVE_INVALID, "keep: %s is not a column that can be updated",
                    QUOTED(name->text));
    for (size_t i = 0; i < BUFFER_COUNT(&transaction->kept_fields, const struct field *); i++)
        if (BUFFER_ITEMS(&transaction->kept_fields, const struct field *)[i] == field)
            return VARVE_OK;
    BUFFER_PUSH(&transaction->kept_fields, field);
    return buffer_check(&transaction->kept_fields, err);
}

static varve_status set_checkpoint(struct transaction *transaction, struct checkpoint checkpoint,
                                   varve_error *err)
{
    if (!checkpoint_name_is_valid(checkpoint.name))
        return fail(err, VARVE_INVALID, "a checkpoint's name has 1 to %d bytes",
                    MAX_CHECKPOINT_NAME_BYTES);
    struct buffer *own = &transaction->checkpoints;
    transaction->outcome.is_skipped = checkpoints_reach(
        own->size > 0 ? buffer_contents(own) : transaction->base->checkpoints, checkpoint);
    if (transaction->outcome.is_skipped)
        return VARVE_OK;
    if (own->size == 0)
        buffer_bytes(own, transaction->base->checkpoints);
    TRY(buffer_check(own, err));
    return checkpoints_set(own, checkpoint, err);
}

varve_status transaction_set_options(struct transaction *transaction,
                                     const struct transaction_options *options, varve_error *err)
{
    transaction->skips_bad = options->skips_bad;
    transaction->prunes = options->prunes;
    buffer_reset(&transaction->kept_fields);
    for (const struct json *name = options->keep ? options->keep->first : NULL; name;
         name = name->next)
        TRY(keep_field(transaction, name, err));
    return options->checkpoint.name.data ? set_checkpoint(transaction, options->checkpoint, err)
                                         : VARVE_OK;
}

#define KIND_NAMES \
    "upsert, add, update, delete, soft_delete, undelete, delete_where or soft_delete_where"

static const struct {
    const char *name;
    operation_stager *stage;
} kinds[] = {
    {"upsert", stage_upsert},
    {"update", stage_update},
    {"add", stage_add},
    {"delete", stage_delete},
    {"soft_delete", stage_soft_delete},
    {"undelete", stage_undelete},
    {"delete_where", stage_delete_where},
    {"soft_delete_where", stage_soft_delete_where},
};

static varve_status stage(struct transaction *transaction, const struct json *operation,
                          varve_error *err)
{
    if (operation->type != JSON_OBJECT || operation->count != 1)
        return reject(transaction, REJECT_MALFORMED, err,
                      "an operation is an object with one member: " KIND_NAMES);
    const struct json *member = operation->first;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (bytes_are(member->name, kinds[i].name))
            return kinds[i].stage(transaction, member, err);
    return reject(transaction, REJECT_MALFORMED, err,
                  "unknown operation %s (expected " KIND_NAMES ")", QUOTED(member->name));
}

varve_status transaction_stage(struct transaction *transaction, const struct json *operation,
                               varve_error *err)
{
    struct outcome *outcome = &transaction->outcome;
    if (outcome->is_skipped)
        return VARVE_OK;
    varve_error cause;
    varve_status status = stage(transaction, operation, &cause);
    if (status == VARVE_REJECTED)
        return outcome_add_rejection(outcome, transaction->encoder.rejection, cause.message, err);
    outcome->accepted++;
    return status == VARVE_OK ? VARVE_OK : error_copy(err, &cause);
}

/* Only a guess: it misses a nested key, and does not mind a bad operation. */
static struct bytes likely_key(const struct field *key, const struct json *operation)
{
    const struct json *json = operation->first ? operation->first : operation;
    JSON_EACH (member, json)
        if (bytes_equal(member->name, key->name))
            return member->text;
    return json->text;
}

static void prefetch_keys(const struct transaction *transaction, const struct json *operation)
{
    const struct view *base = transaction->base;
    if (base->physical_rows < PREFETCH_FROM_ROWS)
        return;
    uint64_t hashes[KEY_PREFETCH_GROUP];
    size_t count = 0;
    for (; operation && count < KEY_PREFETCH_GROUP; operation = operation->next)
        hashes[count++] = key_hash(&transaction->writer->volume.directory.id,
                                   likely_key(&base->schema->fields[base->schema->key], operation));
    for (uint32_t i = 0; i < base->segment_count; i++)
        if (base->segments[i]->entry.rows >= PREFETCH_FROM_ROWS)
            keys_prefetch(base->segments[i]->segment->keys, hashes, count);
}

static varve_status stage_all(struct transaction *transaction, const struct json *operations,
                              varve_error *err)
{
    size_t done = 0;
    JSON_EACH (operation, operations) {
        if (done++ % KEY_PREFETCH_GROUP == 0 && operation->next)
            prefetch_keys(transaction, operation);
        TRY(transaction_stage(transaction, operation, err));
    }
    return VARVE_OK;
}

varve_status transaction_stage_all(struct transaction *transaction, const struct json *operations,
                                   varve_error *err)
{
    struct meters *meters = transaction->writer->settings.meters;
    uint64_t started_us = meters_start(meters);
    TRY(stage_all(transaction, operations, err));
    meters_record(meters, EVENT_STAGE, started_us, operations->count);
    return VARVE_OK;
}
