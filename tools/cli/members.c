#include "tools/cli/members.h"

#include "io/base/printable.h"
#include "tools/cli/human.h"

#define MOST_NAME_COLUMNS 24
#define LEAST_VALUE_COLUMNS 16
#define GAP_COLUMNS 2

static size_t widest_name(const struct json *document, const struct members_layout *layout)
{
    SCOPED(buffer) unused = {0};
    size_t widest = 0;
    JSON_EACH (member, document) {
        if (bytes_equal(member->name, layout->key_field))
            continue;
        buffer_reset(&unused);
        size_t columns = write_trimmed(&unused, member->name, MOST_NAME_COLUMNS);
        widest = GREATER(widest, columns);
    }
    return widest;
}

/* Later lines are indented to the value's column, so that none can pass for another member. */
static void write_whole(struct buffer *out, struct bytes text, size_t column)
{
    const uint8_t *newline = NULL;
    while (text.size > 0 && (newline = memchr(text.data, '\n', text.size))) {
        size_t size = (size_t)(newline - text.data);
        printable_append(out, bytes_at(text.data, size));
        buffer_printf(out, "\n%*s", (int)column, "");
        text = bytes_from(text, size + 1);
    }
    printable_append(out, text);
}

static void write_value(struct buffer *out, const struct json *value, size_t column, size_t columns)
{
    SCOPED(buffer) json = {0};
    struct bytes text = value->text;
    if (value->type == JSON_ARRAY || value->type == JSON_OBJECT) {
        json_write_tree(&json, value);
        out->failed |= json.failed;
        text = buffer_contents(&json);
    }
    if (columns == 0)
        write_whole(out, text, column);
    else
        write_trimmed(out, text, GREATER(columns, column + LEAST_VALUE_COLUMNS) - column);
}

void write_members(struct buffer *out, const struct json *document,
                   const struct members_layout *layout)
{
    size_t name_columns = widest_name(document, layout) + GAP_COLUMNS;
    JSON_EACH (member, document) {
        if (bytes_equal(member->name, layout->key_field))
            continue;
        buffer_printf(out, "%*s", layout->indent, "");
        write_style(out, STYLE_NAME);
        size_t used = write_trimmed(out, member->name, MOST_NAME_COLUMNS);
        write_style(out, STYLE_PLAIN);
        buffer_printf(out, "%*s", (int)(name_columns - used), "");
        write_value(out, member, (size_t)layout->indent + name_columns, layout->columns);
        buffer_text(out, "\n");
    }
}
