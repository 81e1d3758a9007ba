/* The strict query language, by recursive descent. Clauses on columns have a file of their own.
 *
 *     list    = group { ["OR"] group }
 *     group   = unary { "AND" unary }
 *     unary   = "NOT" unary | ["+" | "-"] primary
 *     primary = [field ":"] ( "(" list ")" | phrase ["~" slop] | word ["*" | "~" [typos]] | "*" )
 *            ["^"
 * boost] */
#include <stdio.h>

#include "io/base/limits.h"
#include "io/json/write.h"
#include "libreader/query/loose.h"
#include "libreader/query/parser.h"
#include "libreader/query/suggest.h"

struct operand {
    struct query *query;
    enum occur occur;
    /* It was written with NOT, which beside OR means everything else. */
    bool is_complement;
};

/* The number after the ^ or ~ that has just been taken. */
static double take_number(struct parser *parser, const char *what, double most)
{
    size_t start = parser->at;
    struct bytes word = take_word(parser);
    char digits[32];
    snprintf(digits, sizeof digits, "%.*s", (int)word.size, (const char *)word.data);
    char *end = digits;
    double number =
        strspn(digits, "0123456789.") == word.size ? decimal_to_double(digits, &end) : 0;
    if (end > digits && !*end && number <= most)
        return number;
    mistake(parser, start, "expected %s from 0 to %.0f", what, most);
    return 0;
}

static struct query *parse_phrase(struct parser *parser, const struct field *field)
{
    size_t start = parser->at;
    struct bytes text = arena_copy(parser->builder->arena, take_quoted(parser));
    parser->token.failed |= !text.data;
    double slop = take(parser, '~') ? take_number(parser, "a slop", MAX_PHRASE_SLOP) : 0;
    if (slop != (uint32_t)slop)
        return mistake(parser, start, "a phrase's slop is a whole number");
    struct words words = query_split(parser->builder, text);
    bool is_one_word = words_positions(words) <= 1;
    struct query *phrase = query_phrase(parser->builder, field, words, (uint32_t)slop);
    if (!is_one_word && !query_has_positions(parser->builder, field))
        return mistake(parser, start, "a phrase needs positions, and %s \"positions\": false",
                       field ? "this field has" : "every searched field has");
    return phrase;
}

/* What follows a word and its ~. */
static struct query *parse_typos(struct parser *parser, const struct field *field,
                                 struct bytes word)
{
    size_t start = parser->at;
    struct bytes text = arena_copy(parser->builder->arena, word);
    parser->token.failed |= !text.data;
    double typos = ends_word(rest_of(parser)) ? MAX_TYPOS
                                              : take_number(parser, "a number of typos", MAX_TYPOS);
    if (typos != (unsigned)typos)
        return mistake(parser, start, "a number of typos is whole");
    struct looseness looseness = {.typos = (int)typos};
    return text.data
               ? query_loose(parser->builder, field, query_split(parser->builder, text), looseness)
               : NULL;
}

static struct query *parse_word(struct parser *parser, const struct field *field)
{
    size_t start = parser->at;
    if (sees_any_operator(parser))
        return mistake(parser, start, "expected a word, a phrase or \"(\", not an operator");
    if (sees_range(parser))
        return mistake(
            parser, start,
            "a range or a comparison follows a column's name and a colon, as in price:>10");
    struct bytes word = take_word(parser);
    bool has_star = take(parser, '*');
    if (peek(parser) == '?' || (has_star && (peek(parser) == '*' || !ends_word(rest_of(parser)))))
        return mistake(parser, parser->at - has_star,
                       "the only wildcard is one * at the end of a word; a backslash escapes it");
    if (peek(parser) == '~' && (has_star || word.size == 0))
        return mistake(parser, parser->at, "~ follows a whole word or a phrase");
    if (take(parser, '~'))
        return parse_typos(parser, field, word);
    if (word.size > 0)
        return (has_star ? query_prefix : query_word)(parser->builder, field,
                                                      query_split(parser->builder, word));
    if (has_star)
        return field ? query_has_value(parser->builder, field)
                     : query_new(parser->builder, QUERY_ALL);
    if (!peek(parser))
        return mistake(parser, start, "expected a word, a phrase or \"(\", but the query ends");
    return mistake(parser, start, "expected a word, a phrase or \"(\", not \"%c\"", peek(parser));
}

/* The field that is named here; otherwise `outer`, and nothing is taken. */
static const struct field *parse_field(struct parser *parser, const struct field *outer)
{
    size_t start = parser->at;
    bool is_quoted = peek(parser) == '`';
    struct bytes name = is_quoted ? take_quoted(parser) : take_word(parser);
    if (name.size == 0 || !take(parser, ':')) {
        if (is_quoted)
            mistake(parser, start, "backticks hold a field's name, and a colon follows them");
        else if (!query_builder_failed(parser->builder))
            parser->at = start;
        return outer;
    }
    const struct field *field = schema_find(parser->builder->schema, name);
    /* In a group of dates, the colon is a time's. */
    if (!field && !is_quoted && outer && outer->type == FIELD_DATE) {
        parser->at = start;
        return outer;
    }
    if (!field)
        mistake(parser, start, "the schema has no field %s (a backslash escapes a colon)%s",
                QUOTED(name), suggest_field(parser->builder->schema, name).text);
    else if (field->type == FIELD_JSON)
        mistake(parser, start, "field %s has the type json, which is only stored", QUOTED(name));
    skip_space(parser);
    return field;
}

static bool descend(struct parser *parser)
{
    if (++parser->depth > MAX_QUERY_DEPTH)
        mistake(parser, parser->at, "the query nests deeper than the limit of %d levels",
                MAX_QUERY_DEPTH);
    return !query_builder_failed(parser->builder);
}

static struct query *parse_list(struct parser *parser, const struct field *field);

static struct query *parse_parentheses(struct parser *parser, const struct field *field)
{
    size_t start = parser->at++;
    struct query *list = descend(parser) ? parse_list(parser, field) : NULL;
    parser->depth--;
    return take(parser, ')') ? list : mistake(parser, start, "this ( is never closed");
}

static struct query *parse_primary(struct parser *parser, const struct field *outer)
{
    skip_space(parser);
    size_t start = parser->at;
    const struct field *field = parse_field(parser, outer);
    struct query *query = NULL;
    if (peek(parser) == '(')
        query = parse_parentheses(parser, field);
    else if (field && (field->type != FIELD_TEXT || (field->column && sees_range(parser))))
        query = parse_column_clause(parser, field);
    else if (peek(parser) == '"')
        query = parse_phrase(parser, field);
    else
        query = parse_word(parser, field);
    /* Leaving it out, as a query does, would let more through. */
    if (!query && parser->is_filter)
        mistake(parser, start, "this clause has no word to match");
    float boost = take(parser, '^') ? (float)take_number(parser, "a boost", MAX_BOOST) : 1;
    if (query)
        query->boost *= boost;
    if (parser->token.failed)
        (void)fail_memory(&parser->builder->error);
    return query;
}

/* The operand as a query that can stand alone. */
static struct query *standing_alone(struct parser *parser, struct operand operand)
{
    struct query *alone = query_new(parser->builder, QUERY_BOOLEAN);
    query_add(alone, operand.query, operand.occur);
    return query_close(parser->builder, alone);
}

static bool sees_negative_number(const struct parser *parser, const struct field *field)
{
    struct bytes rest = rest_of(parser);
    return field && (field->type == FIELD_I64 || field->type == FIELD_F64) && rest.size > 1 &&
           rest.data[0] == '-' && rest.data[1] >= '0' && rest.data[1] <= '9';
}

static struct operand parse_unary(struct parser *parser, const struct field *field)
{
    if (take_operator(parser, "NOT", "!")) {
        struct operand inner = descend(parser) ? parse_unary(parser, field) : (struct operand){0};
        parser->depth--;
        return (struct operand){standing_alone(parser, inner), OCCUR_MUST_NOT, true};
    }
    enum occur occur = OCCUR_SHOULD;
    if (take(parser, '+'))
        occur = OCCUR_MUST;
    else if (!sees_negative_number(parser, field) && take(parser, '-'))
        occur = OCCUR_MUST_NOT;
    return (struct operand){parse_primary(parser, field), occur, false};
}

static struct operand parse_group(struct parser *parser, const struct field *field)
{
    struct operand operand = parse_unary(parser, field);
    if (!take_operator(parser, "AND", "&&"))
        return operand;
    struct query *group = query_new(parser->builder, QUERY_BOOLEAN);
    query_add(group, operand.query, GREATER(operand.occur, OCCUR_MUST));
    do {
        operand = parse_unary(parser, field);
        query_add(group, operand.query, GREATER(operand.occur, OCCUR_MUST));
    } while (take_operator(parser, "AND", "&&"));
    return (struct operand){query_close(parser->builder, group), OCCUR_SHOULD, false};
}

static struct query *parse_list(struct parser *parser, const struct field *field)
{
    struct query *list = query_new(parser->builder, QUERY_BOOLEAN);
    bool follows_or = false;
    do {
        struct operand operand = parse_group(parser, field);
        bool precedes_or = take_operator(parser, "OR", "||");
        if (operand.is_complement && (follows_or || precedes_or))
            operand = (struct operand){standing_alone(parser, operand), OCCUR_SHOULD, false};
        query_add(list, operand.query, operand.occur);
        follows_or = precedes_or;
    } while (!query_builder_failed(parser->builder) &&
             (follows_or || (peek(parser) && peek(parser) != ')')));
    return query_close(parser->builder, list);
}

struct query *query_from_language(struct query_builder *builder, bool is_filter, struct bytes text)
{
    SCOPED(parser) parser = {.builder = builder, .is_filter = is_filter, .text = text};
    struct query *query = parse_list(&parser, NULL);
    return peek(&parser) ? mistake(&parser, parser.at, "this ) closes nothing") : query;
}
