/* schema: for people it is still JSON, with a field a line, so that it can be edited and given to
 * `create`. */
#include "io/base/printable.h"
#include "tools/cli/handles.h"
#include "tools/cli/print.h"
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

varve_status run_schema(struct command *command, varve_error *err)
{
    AUTO(varve_snapshot) *snapshot = NULL;
    SCOPED(parsed) schema = {0};
    TRY(open_snapshot(command, &snapshot, err));
    TRY(parsed_read_schema(&schema, snapshot, err));

    SCOPED(buffer) out = {0};
    if (command_has(command, OPTION_JSON))
        json_write_tree(&out, schema.root);
    else
        write_value(&out, schema.root, 0);
    buffer_text(&out, "\n");
    return print_buffer(&out, err);
}
