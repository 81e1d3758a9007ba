#include "io/json/tree.h"

#include <ctype.h>

#include "io/json/write.h"

#define MOST_SAFE_DIGITS 19

const struct json *json_member(const struct json *object, const char *name)
{
    if (!object || object->type != JSON_OBJECT)
        return NULL;
    JSON_EACH (member, object)
        if (bytes_are(member->name, name))
            return member->type == JSON_NULL ? NULL : member;
    return NULL;
}

uint64_t json_member_u64(const struct json *object, const char *name)
{
    uint64_t number = 0;
    return json_to_u64(json_member(object, name), UINT64_MAX, &number) ? number : 0;
}

bool json_member_is_true(const struct json *object, const char *name)
{
    const struct json *member = json_member(object, name);
    return member && member->type == JSON_BOOL && bytes_are(member->text, "true");
}

struct bytes json_member_text(const struct json *object, const char *name)
{
    const struct json *member = json_member(object, name);
    return member && member->type == JSON_STRING ? member->text : bytes_of("");
}

const char *json_type_name(enum json_type type)
{
    static const char *const names[] = {
        [JSON_NULL] = "null",       [JSON_BOOL] = "true or false", [JSON_NUMBER] = "a number",
        [JSON_STRING] = "a string", [JSON_ARRAY] = "an array",     [JSON_OBJECT] = "an object",
    };
    return names[type];
}

/* `text` follows the "e". Exponents beyond any document's length all mean the same. */
static int64_t read_exponent(struct bytes text)
{
    int64_t exponent = 0;
    for (size_t i = 0; i < text.size && exponent < INT32_MAX; i++)
        if (isdigit(text.data[i]))
            exponent = exponent * 10 + (text.data[i] - '0');
    return text.data[0] == '-' ? -exponent : exponent;
}

static bool append_digit(uint64_t *value, unsigned digit)
{
    return !__builtin_mul_overflow(*value, 10, value) &&
           !__builtin_add_overflow(*value, digit, value);
}

/* The usual spelling: digits alone, and too few to overflow. */
static bool read_plain_digits(struct bytes text, uint64_t *magnitude)
{
    uint64_t value = 0;
    bool are_digits = text.size <= MOST_SAFE_DIGITS;
    for (size_t i = 0; i < text.size && are_digits; i++) {
        unsigned digit = text.data[i] - (unsigned)'0';
        are_digits = digit <= 9;
        value = value * 10 + digit;
    }
    *magnitude = value;
    return are_digits;
}

enum json_integer json_to_integer(const struct json *number, bool *negative, uint64_t *magnitude)
{
    *negative = number->text.data[0] == '-';
    struct bytes text = bytes_from(number->text, *negative);
    if (read_plain_digits(text, magnitude)) {
        *negative &= *magnitude != 0;
        return JSON_INTEGER_OK;
    }

    size_t end = 0;
    while (end < text.size && (text.data[end] | 0x20) != 'e')
        end++;
    const uint8_t *point = memchr(text.data, '.', end);
    /* How many of the digits lie before the point, once the exponent has moved it. */
    int64_t whole = point ? point - text.data : (int64_t)end;
    if (end < text.size)
        whole += read_exponent(bytes_from(text, end + 1));

    *magnitude = 0;
    for (size_t i = 0; i < end; i++) {
        if (text.data[i] == '.')
            continue;
        unsigned digit = text.data[i] - '0';
        if (whole <= 0 && digit != 0)
            return JSON_INTEGER_FRACTION;
        if (whole > 0 && !append_digit(magnitude, digit))
            return JSON_INTEGER_OVERFLOW;
        whole--;
    }
    for (; whole > 0 && *magnitude != 0; whole--)
        if (!append_digit(magnitude, 0))
            return JSON_INTEGER_OVERFLOW;
    *negative &= *magnitude != 0;
    return JSON_INTEGER_OK;
}

bool json_to_u64(const struct json *value, uint64_t most, uint64_t *number)
{
    bool negative = false;
    return value && value->type == JSON_NUMBER &&
           json_to_integer(value, &negative, number) == JSON_INTEGER_OK && !negative &&
           *number <= most;
}

static varve_status refuse_unknown(const struct json *member, const struct json_rule *rules,
                                   const char *what, varve_error *err)
{
    SCOPED(buffer) known = {0};
    for (const struct json_rule *rule = rules; rule->name; rule++)
        buffer_printf(&known, "%s%s", rule == rules ? "" : ", ", rule->name);
    struct bytes list = known.size > 0 ? buffer_contents(&known) : bytes_of("none");
    return fail(err, VARVE_INVALID, "%s: unknown member %s (known: %.*s)", what,
                QUOTED(member->name), (int)list.size, (const char *)list.data);
}

varve_status json_check(const struct json *object, const struct json_rule *rules, const char *what,
                        varve_error *err)
{
    if (object->type != JSON_OBJECT)
        return fail(err, VARVE_INVALID, "%s: expected an object, found %s", what,
                    json_type_name(object->type));
    uint64_t seen = 0;
    JSON_EACH (member, object) {
        const struct json_rule *rule = rules;
        while (rule->name && !bytes_are(member->name, rule->name))
            rule++;
        if (!rule->name)
            return refuse_unknown(member, rules, what, err);
        uint64_t bit = UINT64_C(1) << (rule - rules);
        if (seen & bit)
            return fail(err, VARVE_INVALID, "%s: \"%s\" is given twice", what, rule->name);
        seen |= bit;
        if (member->type != rule->type && member->type != JSON_NULL)
            return fail(err, VARVE_INVALID, "%s: \"%s\" must be %s, not %s", what, rule->name,
                        json_type_name(rule->type), json_type_name(member->type));
    }
    for (const struct json_rule *rule = rules; rule->name; rule++)
        if (rule->required && !json_member(object, rule->name))
            return fail(err, VARVE_INVALID, "%s: \"%s\" is missing", what, rule->name);
    return VARVE_OK;
}

void json_write_tree(struct buffer *out, const struct json *value)
{
    if (value->type == JSON_STRING) {
        json_write_string(out, value->text);
        return;
    }
    if (value->type != JSON_ARRAY && value->type != JSON_OBJECT) {
        buffer_bytes(out, value->text);
        return;
    }
    bool is_object = value->type == JSON_OBJECT;
    buffer_u8(out, is_object ? '{' : '[');
    JSON_EACH (child, value) {
        if (is_object)
            json_write_name(out, child->name);
        else
            json_write_comma(out);
        json_write_tree(out, child);
    }
    buffer_u8(out, is_object ? '}' : ']');
}
