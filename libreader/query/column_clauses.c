/* The query language's clauses on columns.
 *
 *     clause = "*" | value ["*"] | ("<" | "<=" | ">" | ">=") value
 *            | ("[" | "{") (value | "*") "TO" (value | "*") ("]" |
 * "}") */
#include <strings.h>

#include "libreader/query/columns.h"
#include "libreader/query/parser.h"

#define DIGITS "0123456789"

/* As JSON spells one, though leading zeros may stay. */
static bool is_number(const char *text)
{
    text += *text == '-';
    size_t digits = strspn(text, DIGITS);
    text += digits;
    if (digits > 0 && *text == '.') {
        digits = strspn(++text, DIGITS);
        text += digits;
    }
    if (digits > 0 && (*text == 'e' || *text == 'E')) {
        text += 1 + (text[1] == '-' || text[1] == '+');
        digits = strspn(text, DIGITS);
        text += digits;
    }
    return digits > 0 && !*text;
}

/* The field's type says what the text is meant as. False if it cannot be that. */
static bool as_json(const struct field *field, const char *text, struct json *json)
{
    *json = (struct json){.type = JSON_STRING, .text = bytes_of(text)};
    if (field_has_string_values(field))
        return true;
    if (field->type != FIELD_BOOL) {
        json->type = JSON_NUMBER;
        return is_number(text);
    }
    bool is_true = strcasecmp(text, "true") == 0;
    *json = (struct json){.type = JSON_BOOL, .text = bytes_of(is_true ? "true" : "false")};
    return is_true || strcasecmp(text, "false") == 0;
}

static struct column_value parse_value(struct parser *parser, const struct field *field)
{
    struct column_value value = {0};
    bool is_operator = sees_any_operator(parser);
    size_t start = parser->at;
    bool is_quoted = peek(parser) == '"';
    struct bytes text = arena_copy(parser->builder->arena,
                                   is_quoted ? take_quoted(parser) : take_bare_value(parser));
    struct json json;
    varve_error cause;
    if (!text.data)
        parser->token.failed = true;
    else if (is_operator || (text.size == 0 && !is_quoted))
        mistake(parser, start, "field %s: expected a value", QUOTED(field->name));
    else if (!as_json(field, (const char *)text.data, &json))
        mistake(parser, start, "field %s has the type %s, and %s is not %s", QUOTED(field->name),
                field_types[field->type].name, QUOTED(text), json_type_name(json.type));
    else if (query_column_value(parser->builder, field, &json, &value, &cause) != VARVE_OK)
        mistake(parser, start, "%s", cause.message);
    return value;
}

static struct column_bound parse_bound(struct parser *parser, const struct field *field)
{
    skip_space(parser);
    if (take(parser, '*'))
        return (struct column_bound){0};
    return (struct column_bound){.is_set = true, .value = parse_value(parser, field)};
}

static struct query *parse_range(struct parser *parser, const struct field *field)
{
    size_t start = parser->at;
    bool includes_lower = parser->text.data[parser->at++] == '[';
    struct column_bound lower = parse_bound(parser, field);
    if (!take_operator(parser, "TO", "to "))
        return mistake(parser, parser->at, "expected TO between the ends of a range");
    struct column_bound upper = parse_bound(parser, field);
    skip_space(parser);
    lower.is_included = includes_lower;
    upper.is_included = take(parser, ']');
    if (!upper.is_included && !take(parser, '}'))
        return mistake(parser, start, "this range is never closed");
    return query_range(parser->builder, field, lower, upper);
}

static struct query *parse_comparison(struct parser *parser, const struct field *field)
{
    bool is_lower = parser->text.data[parser->at++] == '>';
    struct column_bound bound = {.is_set = true, .is_included = take(parser, '=')};
    bound.value = parse_value(parser, field);
    struct column_bound open = {0};
    return query_range(parser->builder, field, is_lower ? bound : open, is_lower ? open : bound);
}

/* No UTF-8 has the byte 0xFF, so everything that starts with the prefix lies below the two
 * together. */
static struct query *starting_with(struct parser *parser, const struct field *field,
                                   struct column_value prefix)
{
    uint8_t *end = query_allocate(parser->builder, prefix.string.size + 1);
    if (!end)
        return NULL;
    if (prefix.string.size > 0)
        memcpy(end, prefix.string.data, prefix.string.size);
    end[prefix.string.size] = 0xFF;
    struct column_bound upper = {.is_set = true,
                                 .value.string = bytes_at(end, prefix.string.size + 1)};
    return query_range(parser->builder, field, (struct column_bound){true, true, prefix}, upper);
}

static struct query *parse_equality(struct parser *parser, const struct field *field)
{
    struct column_value *value = query_allocate(parser->builder, sizeof *value);
    if (!value)
        return NULL;
    *value = parse_value(parser, field);
    if (field->type == FIELD_KEYWORD && !parser->token.failed && take(parser, '*'))
        return starting_with(parser, field, *value);
    return query_set(parser->builder, field, value, 1);
}

struct query *parse_column_clause(struct parser *parser, const struct field *field)
{
    struct query *query = NULL;
    if (field_is_vector(field))
        query = take(parser, '*') ? query_has_value(parser->builder, field)
                                  : mistake(parser, parser->at,
                                            "field %s holds vectors, which only \"near\" compares; "
                                            "* finds the documents that have one",
                                            QUOTED(field->name));
    else if (peek(parser) == '[' || peek(parser) == '{')
        query = parse_range(parser, field);
    else if (sees_range(parser))
        query = parse_comparison(parser, field);
    else if (take(parser, '*'))
        query =
            query_range(parser->builder, field, (struct column_bound){0}, (struct column_bound){0});
    else
        query = parse_equality(parser, field);
    if (peek(parser) && peek(parser) != ')' && peek(parser) != '^' &&
        leading_space(rest_of(parser)) == 0)
        return mistake(parser, parser->at,
                       "field %s: the value ends here; put it in quotes if there is more of it",
                       QUOTED(field->name));
    return query;
}
