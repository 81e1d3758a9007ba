/* Reading a parsed JSON tree. */
#pragma once

#include "io/base/buffer.h"
#include "io/json/parse.h"

DEFINE_AUTO(json_parser, json_parser_free)

// NOLINTBEGIN(bugprone-macro-parentheses): `child` is a name that is being declared.
#define JSON_EACH(child, parent) \
    for (const struct json *child = (parent)->first; child; (child) = (child)->next)
// NOLINTEND(bugprone-macro-parentheses)

/* NULL if `object` is NULL or no object, or if the member is absent or null. */
const struct json *json_member(const struct json *object, const char *name);

/* For replies from a trusted peer: an absent or mistyped member gives 0, false or "". */
uint64_t json_member_u64(const struct json *object, const char *name);
bool json_member_is_true(const struct json *object, const char *name);
struct bytes json_member_text(const struct json *object, const char *name);

/* The first item of an array or object that is a member of `object`; NULL if there is none. */
static inline const struct json *first_within(const struct json *object, const char *name)
{
    const struct json *member = json_member(object, name);
    return member ? member->first : NULL;
}

/* "a string", "an array" and so on, for messages. */
const char *json_type_name(enum json_type type);

enum json_integer {
    JSON_INTEGER_OK,
    JSON_INTEGER_FRACTION,
    JSON_INTEGER_OVERFLOW,
};

/* A number's exact value. 2008.0 and 2e3 are integers too. */
enum json_integer json_to_integer(const struct json *number, bool *negative, uint64_t *magnitude);

/* False unless `value` is a whole number from 0 to `most`. */
bool json_to_u64(const struct json *value, uint64_t most, uint64_t *number);

/* One member that an object may have. */
struct json_rule {
    const char *name;
    enum json_type type;
    bool required;
};

/* Refuses anything but an object whose members are known, given once, and null or of their type.
 * `rules` ends with a NULL name; `what` begins each message. */
varve_status json_check(const struct json *object, const struct json_rule *rules, const char *what,
                        varve_error *err);

/* Writes the tree as JSON on one line. */
void json_write_tree(struct buffer *out, const struct json *value);
