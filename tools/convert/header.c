#include "tools/convert/header.h"

#include <inttypes.h>

#include "io/json/write.h"
#include "tools/cli/print.h"
#include "tools/convert/scalars.h"
#include "tools/input/text.h"

#define OPERATION_COLUMN "_op"
#define MOST_LISTED_NAMES 8

static varve_status bind_column(struct converter *converter, size_t column, varve_error *err)
{
    struct binding *binding = &converter->bindings[column];
    binding->name = converter->records->table.headings[column].name;
    binding->id = column;
    TRY(target_find(converter->target, binding->name, &binding->field, err));
    if (binding->field == converter->target->key)
        converter->key = binding;
    if (converter->intent == INTENT_OPERATION && is_among(binding->name, OPERATION_COLUMN))
        converter->operation = binding;

    SCOPED(buffer) label = {0};
    json_write_name(&label, binding->field ? binding->field->name : binding->name);
    binding->label = arena_copy(&converter->texts, buffer_contents(&label));
    return binding->label.data ? buffer_check(&label, err) : fail_memory(err);
}

/* Those of the columns that have no field. */
static size_t list_strangers(const struct converter *converter, struct buffer *list)
{
    const struct table *table = &converter->records->table;
    size_t count = 0;
    for (size_t i = 0; i < table->width; i++) {
        const struct binding *binding = &converter->bindings[i];
        if (binding->field || binding == converter->operation || table->headings[i].is_unnamed)
            continue;
        if (count++ < MOST_LISTED_NAMES)
            buffer_printf(list, "%s%s", count > 1 ? ", " : "", QUOTED(binding->name));
    }
    if (count > MOST_LISTED_NAMES)
        buffer_printf(list, " and %zu more", count - MOST_LISTED_NAMES);
    buffer_u8(list, '\0');
    return count;
}

static varve_status check_columns(const struct converter *converter, varve_error *err)
{
    const struct target *target = converter->target;
    const char *file = converter->records->input->name;
    uint64_t line = converter->records->table.layout.header_line;
    SCOPED(buffer) strangers = {0};
    size_t count = list_strangers(converter, &strangers);
    TRY(buffer_check(&strangers, err));
    bool needs_key = !target->generates_keys || converter->intent == INTENT_UPDATE ||
                     converter->intent == INTENT_KEY;
    if (needs_key && !converter->key)
        return fail(err, VARVE_INVALID,
                    "%s:%" PRIu64 ": no column is the index's key, %s; name one so, or if the "
                    "header was misread, give --header-line N or --delimiter. It has %s",
                    file, line, QUOTED(target->key->name),
                    count > 0 ? (const char *)strangers.data : "only other fields");
    if (count == converter->records->table.width)
        return fail(err, VARVE_INVALID,
                    "%s:%" PRIu64
                    ": the index has none of the columns %s; if the header was misread, "
                    "give --header-line N or --delimiter",
                    file, line, (const char *)strangers.data);
    if (converter->intent == INTENT_OPERATION && !converter->operation)
        return fail(err, VARVE_INVALID,
                    "%s:%" PRIu64 ": a table of operations needs a column " OPERATION_COLUMN
                    ", holding upsert, add, update, delete, soft_delete or undelete",
                    file, line);
    if (count > 0 && converter->intent != INTENT_KEY)
        print_message("varve: %s:%" PRIu64 ": the schema has no field for %s; such cells are "
                      "stored as strings, and cannot be searched",
                      file, line, (const char *)strangers.data);
    return VARVE_OK;
}

varve_status bind_header(struct converter *converter, varve_error *err)
{
    const struct table *table = &converter->records->table;
    if (!converter->target->key)
        return error_copy(err, &converter->target->failure);
    converter->bindings = calloc(table->width, sizeof *converter->bindings);
    if (!converter->bindings)
        return fail_memory(err);
    for (size_t i = 0; i < table->width; i++)
        TRY(bind_column(converter, i, err));
    if (table->title_lines > 0 && !table->is_header_given)
        print_message(
            "varve: %s:%" PRIu64 ": this is taken as the header, and %" PRIu64
            " %s left out; --header-line N names another line",
            converter->records->input->name, table->layout.header_line, table->title_lines,
            table->title_lines == 1 ? "line of text above it is" : "lines of text above it are");
    return check_columns(converter, err);
}
