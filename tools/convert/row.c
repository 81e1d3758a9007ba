#include "tools/convert/row.h"

#include "io/json/write.h"
#include "tools/convert/header.h"
#include "tools/convert/scalars.h"
#include "tools/convert/vectors.h"
#include "tools/input/text.h"

static varve_status write_json(struct converter *converter, const struct binding *binding,
                               struct bytes cell, varve_error *err)
{
    const struct json *root = NULL;
    varve_error cause;
    varve_status status = converter_parse(converter, cell, &root, &cause);
    if (status == VARVE_NO_MEMORY)
        return fail_memory(err);
    if (status != VARVE_OK)
        return fail(err, VARVE_REJECTED, "column %s: its field needs JSON here: %s",
                    QUOTED(binding->name), cause.message);
    buffer_bytes(&converter->out, cell);
    return VARVE_OK;
}

/* A binary field also takes a number for each byte. */
static bool holds_numbers(const struct target_field *field, struct bytes cell)
{
    return field->type == CELL_DENSE || field->type == CELL_SPARSE ||
           (field->type == CELL_BINARY && holds(cell, '[') && !holds(cell, '"'));
}

static varve_status write_cell(struct converter *converter, struct binding *binding,
                               struct bytes cell, varve_error *err)
{
    const struct target_field *field = binding->field;
    if (field && holds_numbers(field, cell))
        return write_numbers(converter, binding, cell, err);
    if (field && field->is_multi && cell.size > 0 && cell.data[0] == '[' &&
        cell.data[cell.size - 1] == ']')
        return write_json(converter, binding, cell, err);
    switch (field ? field->type : CELL_STRING) {
    case CELL_NUMBER:
        return write_number(converter, binding, cell, err);
    case CELL_BOOL:
        return write_bool(converter, binding, cell, err);
    case CELL_DATE:
        return write_date(converter, binding, cell, err);
    case CELL_JSON:
        return write_json(converter, binding, cell, err);
    case CELL_BINARY:
        write_base64(converter, binding, cell);
        return VARVE_OK;
    default:
        json_write_string(&converter->out, cell);
        return VARVE_OK;
    }
}

/* Only "" is a value, the empty string; and only where other empty cells could go unquoted. */
static bool has_value(const struct converter *converter, const struct binding *binding,
                      struct bytes cell, enum intent intent)
{
    if (cell.size > 0)
        return binding != converter->operation;
    const struct table *table = &converter->records->table;
    return cell.data && intent == INTENT_INSERT && !table->quotes_everything &&
           binding != converter->key && !table->headings[binding->id].is_unnamed &&
           (!binding->field || binding->field->type == CELL_STRING);
}

static struct bytes key_of(struct converter *converter, const struct bytes *cells)
{
    struct bytes key = converter->key ? cells[converter->key->id] : (struct bytes){0};
    struct bytes whole = key;
    if (take_suffix(&whole, ".0") && whole.size > 0 && is_digit(whole.data[0]) &&
        !holds(whole, '.'))
        remark_on(converter, REMARK_KEY_FRACTION, converter->key, key);
    return key.data ? key : bytes_of("");
}

static varve_status write_document(struct converter *converter, const struct bytes *cells,
                                   enum intent intent, varve_error *err)
{
    struct buffer *out = &converter->out;
    size_t start = out->size;
    buffer_u8(out, '{');
    for (size_t i = 0; i < converter->records->table.width; i++) {
        struct binding *binding = &converter->bindings[i];
        if (!has_value(converter, binding, cells[i], intent))
            continue;
        if (out->size > start + 1)
            buffer_u8(out, ',');
        buffer_bytes(out, binding->label);
        TRY(write_cell(converter, binding, cells[i], err));
    }
    TRY(buffer_check(out, err));
    if (key_of(converter, cells).size == 0 && converter->target->generates_keys &&
        intent == INTENT_INSERT)
        write_generated_key(out, converter->position, bytes_from(buffer_contents(out), start));
    buffer_u8(out, '}');
    return VARVE_OK;
}

static varve_status write_operation(struct converter *converter, const struct bytes *cells,
                                    varve_error *err)
{
    struct buffer *out = &converter->out;
    struct bytes name = cells[converter->operation->id];
    bool takes_key = is_among(name, "delete soft_delete undelete");
    if (!takes_key && !is_among(name, "upsert add update"))
        return fail(err, VARVE_REJECTED,
                    "column %s: %s is not upsert, add, update, delete, soft_delete or undelete",
                    QUOTED(converter->operation->name), QUOTED(name.data ? name : bytes_of("")));
    buffer_text(out, "{\"");
    for (size_t i = 0; i < name.size; i++)
        buffer_u8(out, is_letter(name.data[i]) ? name.data[i] | 0x20 : name.data[i]);
    buffer_text(out, "\":");
    if (takes_key)
        json_write_string(out, key_of(converter, cells));
    else
        TRY(write_document(converter, cells,
                           is_among(name, "update") ? INTENT_UPDATE : INTENT_INSERT, err));
    buffer_u8(out, '}');
    return VARVE_OK;
}

varve_status convert_row(struct converter *converter, const struct bytes *cells,
                         struct bytes *result, varve_error *err)
{
    if (!converter->bindings)
        TRY(bind_header(converter, err));
    if (converter->intent == INTENT_KEY)
        buffer_bytes(&converter->out, key_of(converter, cells));
    else if (converter->intent == INTENT_OPERATION)
        TRY(write_operation(converter, cells, err));
    else
        TRY(write_document(converter, cells, converter->intent, err));
    *result = buffer_contents(&converter->out);
    return buffer_check(&converter->out, err);
}
