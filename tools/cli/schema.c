/* schema, and schema --add. For people it is still JSON, with a field a line, so that it can be
 * edited and given to `create`. */
#include "tools/cli/schema.h"

#include "io/base/printable.h"
#include "tools/cli/handles.h"
#include "tools/cli/print.h"
#include "tools/cli/schema_file.h"
#include "tools/cli/verbs.h"

/* The schema and its list of fields; each field's options share a line. */
#define SPREAD_LEVELS 2

static void write_value(struct buffer *out, const struct json *value, int level);

static void write_break(struct buffer *out, int level)
{
    buffer_printf(out, "\n%*s", 2 * level, "");
}

static void write_object(struct buffer *out, const struct json *object, int level)
{
    bool spread = level < SPREAD_LEVELS;
    buffer_text(out, "{");
    JSON_EACH (member, object) {
        if (member != object->first)
            buffer_text(out, spread ? "," : ", ");
        if (spread)
            write_break(out, level + 1);
        struct json name = {.type = JSON_STRING, .text = member->name};
        write_value(out, &name, level + 1);
        buffer_text(out, ": ");
        write_value(out, member, level + 1);
    }
    if (spread)
        write_break(out, level);
    buffer_text(out, "}");
}

static void write_value(struct buffer *out, const struct json *value, int level)
{
    if (value->type == JSON_OBJECT) {
        write_object(out, value, level);
        return;
    }
    SCOPED(buffer) text = {0};
    json_write_tree(&text, value);
    printable_append(out, buffer_contents(&text));
    out->failed |= text.failed;
}

varve_status print_schema(const struct command *command, const struct json *schema,
                          varve_error *err)
{
    SCOPED(buffer) out = {0};
    if (command_has(command, OPTION_JSON))
        json_write_tree(&out, schema);
    else
        write_value(&out, schema, 0);
    buffer_text(&out, "\n");
    return print_buffer(&out, err);
}

/* `live_rows` may be NULL. */
static varve_status read_newest(const struct command *command, struct parsed *schema,
                                uint64_t *live_rows, varve_error *err)
{
    AUTO(varve_snapshot) *snapshot = NULL;
    TRY(open_snapshot(command, &snapshot, err));
    if (live_rows)
        *live_rows = varve_snapshot_live_rows(snapshot);
    return parsed_read_schema(schema, snapshot, err);
}

/* New fields come after the old ones. NULL if there are none. */
static const struct json *first_added(const struct json *before, const struct json *after)
{
    const struct json *field = first_within(after, "fields");
    for (const struct json *old = first_within(before, "fields"); old && field; old = old->next)
        field = field->next;
    return field;
}

static bool stores_everything(const struct json *schema)
{
    for (const struct json *field = first_within(schema, "fields"); field; field = field->next)
        if (!json_member_is_true(field, "stored"))
            return false;
    return true;
}

static void warn_of_old_documents(const char *path, const struct json *added,
                                  const struct json *schema)
{
    SCOPED(buffer) names = {0};
    for (const struct json *field = added; field; field = field->next)
        buffer_printf(&names, "%s%s", field == added ? "" : ", ", QUOTED(field->name));
    struct bytes list = buffer_contents(&names);
    print_message("varve: the existing documents are not indexed for %.*s", (int)list.size,
                  (const char *)list.data);
    if (stores_everything(schema))
        print_message("varve: to index all but soft-deleted ones, export and upsert them again: "
                      "varve export %s | varve upsert %s",
                      path, path);
    else
        print_message("varve: to index them, upsert them again from their source, since an export "
                      "would lose the fields that are not stored");
}

static varve_status add_fields(struct command *command, const struct json *before, varve_error *err)
{
    SCOPED(schema_file) file = {0};
    AUTO(varve_client) *client = NULL;
    TRY(schema_file_read(&file, command->values[OPTION_ADD], err));
    TRY(open_client(command, &client, err));
    TRY(schema_file_send(&file, client, varve_client_add_fields, NULL, err));

    SCOPED(parsed) after = {0};
    uint64_t live_rows = 0;
    TRY(read_newest(command, &after, &live_rows, err));
    TRY(print_schema(command, after.root, err));
    const struct json *added = first_added(before, after.root);
    if (added && live_rows > 0)
        warn_of_old_documents(command->path, added, after.root);
    return VARVE_OK;
}

varve_status run_schema(struct command *command, varve_error *err)
{
    SCOPED(parsed) schema = {0};
    TRY(read_newest(command, &schema, NULL, err));
    if (command_has(command, OPTION_ADD))
        return add_fields(command, schema.root, err);
    return print_schema(command, schema.root, err);
}
