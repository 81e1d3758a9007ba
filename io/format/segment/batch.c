#include "io/format/segment/batch.h"

varve_status batch_new(struct schema *schema, struct batch **out, varve_error *err)
{
    AUTO_FREE struct batch *batch = calloc(1, sizeof *batch);
    if (!batch)
        return fail_memory(err);
    batch->fields = calloc(schema->field_count, sizeof *batch->fields);
    if (!batch->fields)
        return fail_memory(err);
    batch->schema = schema_ref(schema);
    *out = TAKE(batch);
    return VARVE_OK;
}

void batch_free(struct batch *batch)
{
    if (!batch)
        return;
    for (uint32_t i = 0; i < batch->schema->field_count; i++)
        buffer_clear(&batch->fields[i]);
    free(batch->fields);
    buffer_clear(&batch->documents);
    buffer_clear(&batch->keys);
    buffer_clear(&batch->places);
    buffer_clear(&batch->stored);
    schema_unref(batch->schema);
    free(batch);
}

/* NO_FIELD stands for the stored form. */
static struct buffer *values_of(struct batch *batch, uint32_t field)
{
    return field == NO_FIELD ? &batch->stored : &batch->fields[field];
}

static varve_status add_value(struct batch *batch, uint32_t field, struct bytes value,
                              varve_error *err)
{
    struct buffer *values = values_of(batch, field);
    size_t before = values->size;
    buffer_varint(values, batch_count(batch));
    struct batch_place place = {field, (uint32_t)values->size};
    BUFFER_PUSH(&batch->places, place);
    buffer_sized(values, value);
    batch->bytes += sizeof place + values->size - before;
    return buffer_check(values, err);
}

varve_status batch_add(struct batch *batch, const struct encoded_document *document,
                       uint64_t key_hash, varve_error *err)
{
    struct batch_document added = {.key_offset = batch->keys.size,
                                   .key_hash = key_hash,
                                   .first_place =
                                       (uint32_t)BUFFER_COUNT(&batch->places, struct batch_place)};
    TRY(add_value(batch, NO_FIELD, document->stored, err));
    for (size_t i = 0; i < document->value_count; i++)
        TRY(add_value(batch, document->values[i].field, document->values[i].bytes, err));
    TRY(buffer_check(&batch->places, err));

    key_entry_encode(&document->entry, &batch->keys);
    TRY(buffer_check(&batch->keys, err));
    BUFFER_PUSH(&batch->documents, added);
    batch->bytes += sizeof added + batch->keys.size - added.key_offset;
    return buffer_check(&batch->documents, err);
}

struct key_entry batch_key(const struct batch *batch, uint32_t number)
{
    size_t offset = batch_document(batch, number)->key_offset;
    struct cursor in = cursor_over(bytes_from(buffer_contents(&batch->keys), offset));
    return key_entry_decode(&in);
}

static struct bytes value_at(const struct buffer *values, uint32_t offset)
{
    struct cursor in = cursor_over(bytes_from(buffer_contents(values), offset));
    return cursor_sized(&in);
}

struct bytes batch_stored(const struct batch *batch, uint32_t number)
{
    uint32_t first = batch_document(batch, number)->first_place;
    return value_at(&batch->stored, BUFFER_ITEMS(&batch->places, struct batch_place)[first].offset);
}

void batch_field_values(const struct batch *batch, uint32_t number, const struct field *field,
                        struct buffer *values)
{
    const struct batch_place *places = BUFFER_ITEMS(&batch->places, struct batch_place);
    size_t count = BUFFER_COUNT(&batch->places, struct batch_place);
    for (size_t i = batch_document(batch, number)->first_place + 1;
         i < count && places[i].field != NO_FIELD; i++) {
        if (places[i].field != field->number)
            continue;
        struct column_value value = column_value_from(
            field_column(field), value_at(&batch->fields[field->number], places[i].offset));
        BUFFER_PUSH(values, value);
    }
}

void batch_close(struct batch *batch)
{
    batch->rows = 0;
    for (uint32_t number = 0; number < batch_count(batch); number++) {
        struct batch_document *document = batch_document(batch, number);
        document->row = document->cancelled ? NO_ROW : batch->rows++;
    }
}
