#include "libreader/query/parser.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistr.h>

struct query *mistake(struct parser *parser, size_t at, const char *format, ...)
{
    if (!query_builder_failed(parser->builder)) {
        char cause[sizeof parser->builder->error.message];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(cause, sizeof cause, format, arguments);
        va_end(arguments);
        error_set(&parser->builder->error, VARVE_BAD_QUERY, "%s: position %zu: %s",
                  parser->is_filter ? "filter" : "query", u8_mbsnlen(parser->text.data, at) + 1,
                  cause);
    }
    parser->at = parser->text.size;
    return NULL;
}

static inline void take_character(struct parser *parser)
{
    if (take(parser, '\\') && !peek(parser))
        mistake(parser, parser->at - 1, "a backslash needs a character after it");
    else
        buffer_u8(&parser->token, parser->text.data[parser->at++]);
}

/* A token that is short for want of memory must not be read as another. */
static struct bytes finish_token(struct parser *parser)
{
    if (parser->token.failed && !query_builder_failed(parser->builder)) {
        (void)fail_memory(&parser->builder->error);
        parser->at = parser->text.size;
    }
    return buffer_contents(&parser->token);
}

struct bytes take_word(struct parser *parser)
{
    parser->token.size = 0;
    while (!ends_word(rest_of(parser)))
        take_character(parser);
    return finish_token(parser);
}

struct bytes take_bare_value(struct parser *parser)
{
    parser->token.size = 0;
    while (peek(parser) == ':' || !ends_word(rest_of(parser)))
        take_character(parser);
    return finish_token(parser);
}

struct bytes take_quoted(struct parser *parser)
{
    size_t start = parser->at;
    char quote = (char)parser->text.data[parser->at++];
    parser->token.size = 0;
    while (peek(parser) && peek(parser) != quote)
        take_character(parser);
    if (!take(parser, quote))
        mistake(parser, start, "this %c is never closed", quote);
    return finish_token(parser);
}
