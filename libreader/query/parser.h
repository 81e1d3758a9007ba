/* The characters and words of the query language. A mistake is kept in the builder with its
 * position, and moves the parser to the end of the text, so that every loop stops. */
#pragma once

#include "libreader/query/query.h"

/* These end a word, unless a backslash comes before them. */
#define SPECIALS "()\":^~*?[]{}`"

struct parser {
    struct query_builder *builder;
    bool is_filter;
    struct bytes text;
    size_t at;
    unsigned depth;
    /* The last word, phrase or name, without its escapes. */
    struct buffer token;
};

static inline void parser_clear(struct parser *parser)
{
    buffer_clear(&parser->token);
}

/* Returns NULL. */
struct query *mistake(struct parser *parser, size_t at, const char *format, ...) PRINTF_LIKE(3, 4);

static inline struct bytes rest_of(const struct parser *parser)
{
    return bytes_from(parser->text, parser->at);
}

/* NUL at the end; the text holds none. */
static inline char peek(const struct parser *parser)
{
    return parser->at < parser->text.size ? (char)parser->text.data[parser->at] : '\0';
}

static inline bool take(struct parser *parser, char character)
{
    bool is_next = peek(parser) == character;
    parser->at += is_next;
    return is_next;
}

static inline void skip_space(struct parser *parser)
{
    if (peek(parser) <= ' ' || peek(parser) > '~')
        parser->at += leading_space(rest_of(parser));
}

static inline bool ends_word(struct bytes rest)
{
    if (rest.size > 0 && rest.data[0] >= 'a' && rest.data[0] <= 'z')
        return false;
    if (rest.size == 0 || strchr(SPECIALS, rest.data[0]))
        return true;
    return (rest.data[0] & 0xC0) != 0x80 && leading_space(rest) > 0;
}

static inline bool sees_operator(struct parser *parser, const char *name)
{
    skip_space(parser);
    struct bytes rest = rest_of(parser);
    if (!bytes_start_with(rest, bytes_of(name)))
        return false;
    rest = bytes_from(rest, strlen(name));
    return ends_word(rest) && !bytes_start_with(rest, bytes_of(":"));
}

static inline bool sees_any_operator(struct parser *parser)
{
    return sees_operator(parser, "AND") || sees_operator(parser, "OR") ||
           sees_operator(parser, "NOT") || sees_operator(parser, "&&") ||
           sees_operator(parser, "||");
}

static inline bool take_operator(struct parser *parser, const char *name, const char *symbol)
{
    const char *seen = sees_operator(parser, name) ? name : "";
    if (bytes_start_with(rest_of(parser), bytes_of(symbol)))
        seen = symbol;
    parser->at += strlen(seen);
    return *seen != '\0';
}

static inline bool sees_range(const struct parser *parser)
{
    char next = peek(parser);
    return next == '[' || next == '{' || next == '<' || next == '>';
}

/* A value may hold colons, as a time does. What these give lasts until the next of them. */
struct bytes take_word(struct parser *parser);
struct bytes take_bare_value(struct parser *parser);
struct bytes take_quoted(struct parser *parser);

/* What follows a column's name: a value, a prefix, a comparison, a range or "*". */
struct query *parse_column_clause(struct parser *parser, const struct field *field);
