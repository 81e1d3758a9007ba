/* Parsing JSON into a tree. Numbers keep their spelling, so no integer passes through a double. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "io/base/error.h"

enum json_type {
    JSON_NULL,
    JSON_BOOL,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
};

struct json {
    enum json_type type;
    /* How many items or members an array or object has. */
    uint32_t count;
    /* Its name, if it is a member of an object. */
    struct bytes name;
    /* A string's UTF-8, unescaped; the spelling of a number, true, false or null. */
    struct bytes text;
    const struct json *first;
    const struct json *next;
};

struct json_parser;

/* `wrapping` is how many levels, above a document's own, the texts may have. NULL on failure. */
struct json_parser *json_parser_new(unsigned wrapping);
void json_parser_free(struct json_parser *parser);

/* The tree borrows nothing from `text`, and lasts until the parser's next call. Bad JSON is
 * VARVE_INVALID; too deep or too many values is VARVE_LIMIT. */
varve_status json_parse(struct json_parser *parser, struct bytes text, const struct json **root,
                        varve_error *err);

/* The same verdict, sooner, for a caller that needs no tree. */
varve_status json_validate(struct json_parser *parser, struct bytes text, varve_error *err);

/* Rounds each value of an array or object to a float, or to infinity if it is too large. Anything
 * but a number is VARVE_INVALID. */
varve_status json_to_floats(const struct json *array, float *values, varve_error *err);

#ifdef __cplusplus
}
#endif
