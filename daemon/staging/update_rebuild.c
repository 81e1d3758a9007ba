/* Rebuilds a document from its stored form and its columns. It then takes the way of any upsert,
 * through JSON and the encoder, so it is checked and indexed exactly as one would be. */
#include "daemon/staging/update.h"

static bool is_replaced(const struct updater *updater, const struct field *field)
{
    for (size_t i = 0; i < ASSIGNMENT_COUNT(updater); i++)
        if (assignment_covers(&ASSIGNMENTS(updater)[i], field->name))
            return true;
    return false;
}

static void patch_column(struct updater *updater, const struct field *field,
                         const struct column_value *values, size_t count)
{
    patcher_start_column(&updater->patcher);
    for (size_t i = 0; i < count; i++)
        patcher_add_value(&updater->patcher, field, values[i]);
    patcher_end_column(&updater->patcher, updater->transaction->base->schema, field);
}

/* Puts in what the stored document lacks: a staged change, or the values of an unstored column. */
static varve_status restore_column(struct updater *updater, const struct field *field,
                                   varve_error *err)
{
    const struct version *version = &updater->version;
    struct buffer *values = &updater->old_values;
    bool is_staged = false;
    buffer_reset(values);
    if (field->stored)
        TRY(changes_find(&version->edits->changes, field, version->match.row, values, &is_staged,
                         err));
    else
        TRY(version_values(version, field, values, &is_staged, err));
    if (is_staged || values->size > 0)
        patch_column(updater, field, BUFFER_ITEMS(values, struct column_value),
                     BUFFER_COUNT(values, struct column_value));
    return VARVE_OK;
}

static varve_status refuse_to_lose(struct updater *updater, const struct field *field,
                                   varve_error *err)
{
    bool has_value = false;
    TRY(version_has_value(&updater->version, field, &has_value, err));
    if (!has_value)
        return VARVE_OK;
    return encoder_reject(&updater->transaction->encoder, REJECT_NOT_UPDATABLE, field,
                          "it is not stored, so rebuilding the document would lose it; give it in "
                          "the update too, or upsert the whole document",
                          err);
}

/* The stored document has marks for its vectors, unless they are unstored. */
static varve_status restore_vectors(struct updater *updater, const struct field *field,
                                    varve_error *err)
{
    const struct schema *schema = updater->transaction->base->schema;
    if (!updater->vectors)
        updater->vectors =
            arena_zeroed(&updater->arena, schema->field_count * sizeof *updater->vectors);
    if (!updater->vectors)
        return fail_memory(err);
    struct bytes *vectors = &updater->vectors[field->number];
    TRY(version_vectors(&updater->version, field, &updater->arena, vectors, err));
    if (field->stored || vectors->size == 0)
        return VARVE_OK;
    struct vector_mark mark = {
        field->number, 0, (uint32_t)(vectors->size / vector_bytes(&field->vector)), field->multi};
    SCOPED(buffer) value = {0};
    document_write_mark(&value, &mark);
    patcher_apply(&updater->patcher,
                  &(struct member_change){.path = field->name, .value = buffer_contents(&value)});
    return buffer_check(&value, err);
}

static struct bytes find_vectors(const void *context, const struct field *field)
{
    const struct updater *updater = context;
    return updater->vectors ? updater->vectors[field->number] : bytes_of("");
}

static varve_status restore_fields(struct updater *updater, varve_error *err)
{
    const struct schema *schema = updater->transaction->base->schema;
    for (const struct field *field = schema->fields; field < schema->fields + schema->field_count;
         field++) {
        if (is_replaced(updater, field))
            continue;
        if (field_column(field) != COLUMN_NONE)
            TRY(restore_column(updater, field, err));
        else if ((field->type == FIELD_TEXT || field->type == FIELD_SPARSE) && !field->stored)
            TRY(refuse_to_lose(updater, field, err));
        else if (field_is_vector(field))
            TRY(restore_vectors(updater, field, err));
    }
    return VARVE_OK;
}

static varve_status assign(struct updater *updater, const struct assignment *assignment,
                           varve_error *err)
{
    if (assignment->is_column) {
        patch_column(updater, assignment->field, assignment_values(updater, assignment),
                     assignment->value_count);
        return VARVE_OK;
    }
    struct member_change change = {.path = assignment->path,
                                   .may_nest = assignment->is_nested,
                                   .takes_dotted = may_hold_members(assignment->field)};
    if (assignment->json->type != JSON_NULL)
        TRY(document_encode_plain(&updater->transaction->encoder, assignment->json, &change.value,
                                  err));
    patcher_apply(&updater->patcher, &change);
    return VARVE_OK;
}

/* `wanted` is as for document_write_json. */
static varve_status encode_again(struct updater *updater, const char *const *wanted,
                                 struct encoded_document *document, varve_error *err)
{
    struct transaction *transaction = updater->transaction;
    TRY(patcher_check_memory(&updater->patcher, err));
    buffer_reset(&updater->json);
    struct vector_source vectors = {transaction->base->schema, find_vectors, updater};
    if (updater->patcher.damaged ||
        !document_write_json(updater->patcher.document, wanted, &vectors, &updater->json))
        return fail(err, VARVE_CORRUPT, "%s: damaged: the stored document %s is malformed",
                    transaction->writer->volume.directory.path, QUOTED(updater->key));
    TRY(buffer_check(&updater->json, err));
    if (updater->json.size > MAX_DOCUMENT_BYTES)
        return reject(transaction, REJECT_TOO_LARGE, err,
                      "the document would be larger than the limit of %zu MiB",
                      MAX_DOCUMENT_BYTES / MIB);

    if (!updater->parser)
        updater->parser = json_parser_new(1);
    if (!updater->parser)
        return fail_memory(err);
    const struct json *json = NULL;
    varve_error cause;
    varve_status status =
        json_parse(updater->parser, buffer_contents(&updater->json), &json, &cause);
    if (status == VARVE_LIMIT)
        return reject(transaction, REJECT_TOO_LARGE, err, "%s", cause.message);
    if (status == VARVE_OK)
        status = document_encode(&transaction->encoder, json, document, &cause);
    if (status == VARVE_REJECTED)
        return fail(err, status, "%s (in the document with its stored members)", cause.message);
    return status == VARVE_OK ? VARVE_OK : as_failure(error_copy(err, &cause));
}

static varve_status assign_all(struct updater *updater, struct encoded_document *document,
                               varve_error *err)
{
    for (size_t i = 0; i < ASSIGNMENT_COUNT(updater); i++)
        TRY(assign(updater, &ASSIGNMENTS(updater)[i], err));
    return encode_again(updater, NULL, document, err);
}

varve_status update_rebuild(struct updater *updater, varve_error *err)
{
    struct encoded_document document;
    TRY(version_stored(&updater->version, &updater->documents, &updater->patcher.document, err));
    TRY(restore_fields(updater, err));
    TRY(assign_all(updater, &document, err));
    /* It is no longer the document that the hash stands for. */
    document.entry.content_hash = (struct bytes){0};
    return stage_replacement(updater->transaction, &updater->version, &document, err);
}

varve_status update_read_unindexed(struct updater *updater, const struct field *field,
                                   varve_error *err)
{
    const struct schema *schema = updater->transaction->base->schema;
    const char *wanted[] = {field_name(&schema->fields[schema->key]), field_name(field), NULL};
    struct encoded_document document = {0};
    TRY(version_stored(&updater->version, &updater->documents, &updater->patcher.document, err));
    TRY(encode_again(updater, wanted, &document, err));
    for (size_t i = 0; i < document.value_count; i++) {
        if (document.values[i].field != field->number)
            continue;
        struct column_value value = column_value_from(COLUMN_NUMBERS, document.values[i].bytes);
        BUFFER_PUSH(&updater->old_values, value);
    }
    return VARVE_OK;
}

static bool gives_same_values(const struct encoded_document *document, const struct field *field,
                              const struct buffer *values)
{
    size_t count = 0;
    for (size_t i = 0; i < document->value_count; i++) {
        if (document->values[i].field != field->number)
            continue;
        struct column_value given =
            column_value_from(field_column(field), document->values[i].bytes);
        if (count == BUFFER_COUNT(values, struct column_value) ||
            column_value_compare(&given, &BUFFER_ITEMS(values, struct column_value)[count++]) != 0)
            return false;
    }
    return count == BUFFER_COUNT(values, struct column_value);
}

/* Leaves in `values` and `assignments` the present values that the document would replace. */
static varve_status gather_kept(struct updater *updater, const struct encoded_document *document,
                                varve_error *err)
{
    const struct buffer *fields = &updater->transaction->kept_fields;
    struct buffer *old = &updater->old_values;
    for (size_t i = 0; i < BUFFER_COUNT(fields, const struct field *); i++) {
        const struct field *field = BUFFER_ITEMS(fields, const struct field *)[i];
        TRY(version_values(&updater->version, field, old, NULL, err));
        if (old->size == 0 || gives_same_values(document, field, old))
            continue;
        struct assignment kept = {.field = field,
                                  .is_column = true,
                                  .first_value =
                                      (uint32_t)BUFFER_COUNT(&updater->values, struct column_value),
                                  .value_count = (uint32_t)BUFFER_COUNT(old, struct column_value)};
        BUFFER_PUSH(&updater->assignments, kept);
        buffer_concat(&updater->values, old);
    }
    TRY(buffer_check(&updater->assignments, err));
    return buffer_check(&updater->values, err);
}

varve_status keep_columns(struct transaction *transaction, const struct version *version,
                          const struct json *json, struct encoded_document *document,
                          varve_error *err)
{
    TRY(updater_start(transaction, err));
    struct updater *updater = transaction->updater;
    updater->key = document->entry.key;
    updater->version = *version;
    TRY(gather_kept(updater, document, err));
    if (ASSIGNMENT_COUNT(updater) == 0)
        return VARVE_OK;

    /* The stored form lacks the unstored fields, so this starts from the record itself. */
    TRY(document_encode_plain(&transaction->encoder, json, &updater->patcher.document, err));
    return assign_all(updater, document, err);
}
