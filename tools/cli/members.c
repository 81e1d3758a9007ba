#include "tools/cli/members.h"

#include "io/base/printable.h"
#include "io/json/write.h"
#include "tools/cli/human.h"
#include "tools/cli/snippets.h"
#include "tools/input/text.h"

#define MOST_NAME_COLUMNS 24
#define LEAST_VALUE_COLUMNS 16
#define GAP_COLUMNS 2
#define MOST_WHOLE_VECTOR_VALUES 8
#define ABRIDGED_VECTOR_VALUES 3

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

static size_t columns_after(size_t column, size_t columns)
{
    return GREATER(columns, column + LEAST_VALUE_COLUMNS) - column;
}

/* The member's first vector, if its field has vectors and one is too long to read; else NULL. */
static const struct json *find_long_vector(const struct json *member, const struct json *fields)
{
    const struct json *field = fields->first;
    while (field && !bytes_equal(field->name, member->name))
        field = field->next;
    if (!member->first || !is_among(json_member_text(field, "type"), "dense sparse"))
        return NULL;
    if (member->first->type == JSON_NUMBER)
        return member->count > MOST_WHOLE_VECTOR_VALUES ? member : NULL;
    JSON_EACH (vector, member)
        if (vector->count > MOST_WHOLE_VECTOR_VALUES)
            return member->first;
    return NULL;
}

static void write_first_values(struct buffer *out, const struct json *vector)
{
    bool is_sparse = vector->type == JSON_OBJECT;
    buffer_text(out, is_sparse ? "{" : "[");
    const struct json *value = vector->first;
    for (size_t i = 0; value && i < ABRIDGED_VECTOR_VALUES; i++, value = value->next) {
        if (is_sparse) {
            json_write_string(out, value->name);
            buffer_text(out, ": ");
        }
        json_write_tree(out, value);
        buffer_text(out, value->next ? ", " : "");
    }
    buffer_printf(out, "%s%c", value ? "..." : "", is_sparse ? '}' : ']');
}

static void write_abridged(struct buffer *out, const struct json *member, const struct json *vector)
{
    bool is_list = vector != member;
    bool is_sparse = vector->type == JSON_OBJECT;
    if (is_list)
        buffer_printf(out, "%s%s of ", spell_count(member->count, "vector").text,
                      is_sparse && member->count > 1 ? ", the first" : "");
    buffer_printf(out, "%s: %s",
                  spell_count(vector->count, is_sparse ? "dimension" : "number").text,
                  is_list ? "[" : "");
    write_first_values(out, vector);
    if (is_list)
        buffer_text(out, member->count > 1 ? ", ...]" : "]");
}

static void write_value(struct buffer *out, const struct json *value, size_t column,
                        const struct members_layout *layout)
{
    SCOPED(buffer) json = {0};
    struct bytes text = value->text;
    size_t columns = layout->columns;
    if (value->type == JSON_ARRAY || value->type == JSON_OBJECT) {
        const struct json *vector = find_long_vector(value, layout->fields);
        if (vector)
            write_abridged(&json, value, vector);
        else
            json_write_tree(&json, value);
        out->failed |= json.failed;
        text = buffer_contents(&json);
    }
    if (columns == 0)
        write_whole(out, text, column);
    else
        write_trimmed(out, text, columns_after(column, columns));
}

/* Returns the column at which the value begins. */
static size_t write_label(struct buffer *out, struct bytes name, size_t name_columns,
                          const struct members_layout *layout)
{
    buffer_printf(out, "%*s", layout->indent, "");
    write_style(out, STYLE_NAME);
    size_t used = write_trimmed(out, name, MOST_NAME_COLUMNS);
    write_style(out, STYLE_PLAIN);
    name_columns = GREATER(name_columns, used + GAP_COLUMNS);
    buffer_printf(out, "%*s", (int)(name_columns - used), "");
    return (size_t)layout->indent + name_columns;
}

static const varve_highlight *highlight_at(const struct members_layout *layout, size_t index)
{
    return layout->results ? varve_results_highlight(layout->results, layout->hit, index) : NULL;
}

static void write_highlight(struct buffer *out, struct bytes name, const varve_highlight *highlight,
                            size_t name_columns, const struct members_layout *layout)
{
    size_t column = write_label(out, name, name_columns, layout);
    write_snippet(out, highlight, columns_after(column, layout->columns));
    buffer_text(out, "\n");
}

static void write_member(struct buffer *out, const struct json *member, size_t name_columns,
                         const struct members_layout *layout)
{
    const varve_highlight *highlight = NULL;
    for (size_t i = 0; !member->first && (highlight = highlight_at(layout, i)); i++) {
        if (bytes_are(member->name, highlight->field)) {
            write_highlight(out, member->name, highlight, name_columns, layout);
            return;
        }
    }
    write_value(out, member, write_label(out, member->name, name_columns, layout), layout);
    buffer_text(out, "\n");
}

/* Those within arrays and objects, and those of members that were not asked for. */
static void write_other_highlights(struct buffer *out, const struct json *document,
                                   size_t name_columns, const struct members_layout *layout)
{
    SCOPED(buffer) name = {0};
    const varve_highlight *highlight = NULL;
    for (size_t i = 0; (highlight = highlight_at(layout, i)); i++) {
        const struct json *member = json_member(document, highlight->field);
        if (member && !member->first)
            continue;
        buffer_reset(&name);
        buffer_text(&name, highlight->field);
        if (member || highlight->ordinal > 0)
            buffer_printf(&name, "[%u]", (unsigned)highlight->ordinal);
        write_highlight(out, buffer_contents(&name), highlight, name_columns, layout);
    }
}

void write_members(struct buffer *out, const struct json *document,
                   const struct members_layout *layout)
{
    size_t name_columns = widest_name(document, layout) + GAP_COLUMNS;
    JSON_EACH (member, document)
        if (!bytes_equal(member->name, layout->key_field))
            write_member(out, member, name_columns, layout);
    write_other_highlights(out, document, name_columns, layout);
}
