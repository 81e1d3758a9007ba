#include "io/schema/value.h"

#include <inttypes.h>
#include <math.h>

#include "io/base/limits.h"
#include "io/json/write.h"
#include "io/schema/date.h"

#define SIGN_BIT (UINT64_C(1) << 63)

/* A converter leaves empty whichever form is just the value's own text. It returns NULL, or
 * what is wrong with the value. */
struct conversion {
    struct buffer indexed;
    struct buffer spelling;
};

static void conversion_clear(struct conversion *conversion)
{
    buffer_clear(&conversion->indexed);
    buffer_clear(&conversion->spelling);
}

static bool is_plain_integer(struct bytes text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '.' || (text.data[i] | 0x20) == 'e')
            return false;
    return !bytes_are(text, "-0");
}

static const char *convert_integer(const struct json *value, bool is_signed, struct conversion *out)
{
    bool negative = false;
    uint64_t magnitude = 0;
    enum json_integer result = json_to_integer(value, &negative, &magnitude);
    if (result == JSON_INTEGER_FRACTION)
        return "is not a whole number";
    if (is_signed && (result != JSON_INTEGER_OK || magnitude > (uint64_t)INT64_MAX + negative))
        return "is out of range for i64 (-9223372036854775808 to 9223372036854775807)";
    if (!is_signed && (result != JSON_INTEGER_OK || negative))
        return "is out of range for u64 (0 to 18446744073709551615)";
    uint64_t bits = negative ? -magnitude : magnitude;
    buffer_u64(&out->indexed, is_signed ? bits ^ SIGN_BIT : bits);
    if (!is_plain_integer(value->text))
        buffer_printf(&out->spelling, "%s%" PRIu64, negative ? "-" : "", magnitude);
    return NULL;
}

static const char *convert_i64(const struct json *value, struct conversion *out)
{
    return convert_integer(value, true, out);
}

static const char *convert_u64(const struct json *value, struct conversion *out)
{
    return convert_integer(value, false, out);
}

static const char *convert_f64(const struct json *value, struct conversion *out)
{
    /* Adding zero turns -0 into 0, so that equal numbers have equal bits. */
    double number = decimal_to_double((const char *)value->text.data, NULL) + 0.0;
    if (!isfinite(number))
        return "is out of range for f64";
    uint64_t bits = load_u64(&number);
    buffer_u64(&out->indexed, bits & SIGN_BIT ? ~bits : bits | SIGN_BIT);
    json_write_double(&out->spelling, number);
    return NULL;
}

static const char *convert_bool(const struct json *value, struct conversion *out)
{
    buffer_u64(&out->indexed, bytes_are(value->text, "true"));
    return NULL;
}

static const char *convert_date(const struct json *value, struct conversion *out)
{
    int64_t microseconds = 0;
    if (!date_parse(value->text, &microseconds))
        return "is not a real date, written as 2024-02-29 or as 2024-02-29T13:05:00Z with its zone";
    buffer_u64(&out->indexed, (uint64_t)microseconds ^ SIGN_BIT);
    date_write(&out->spelling, microseconds);
    return NULL;
}

static const char *convert_base64(const struct json *value, struct conversion *out)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    struct bytes text = value->text;
    for (int padding = 0; padding < 2 && value->text.size % 4 == 0; padding++)
        text.size -= text.size > 0 && text.data[text.size - 1] == '=';
    uint32_t bits = 0;
    for (size_t i = 0; i < text.size; i++) {
        const char *digit = memchr(alphabet, text.data[i], sizeof alphabet - 1);
        if (!digit)
            return "is not base64";
        bits = bits << 6 | (uint32_t)(digit - alphabet);
        if (i % 4 != 0)
            buffer_u8(&out->indexed, (uint8_t)(bits >> (6 - 2 * (i % 4))));
    }
    return text.size % 4 == 1 ? "is not base64" : NULL;
}

static const struct converter {
    enum json_type accepts;
    const char *(*convert)(const struct json *value, struct conversion *out);
} converters[FIELD_TYPE_COUNT] = {
    [FIELD_TEXT] = {JSON_STRING, NULL},         [FIELD_KEYWORD] = {JSON_STRING, NULL},
    [FIELD_I64] = {JSON_NUMBER, convert_i64},   [FIELD_U64] = {JSON_NUMBER, convert_u64},
    [FIELD_F64] = {JSON_NUMBER, convert_f64},   [FIELD_BOOL] = {JSON_BOOL, convert_bool},
    [FIELD_DATE] = {JSON_STRING, convert_date}, [FIELD_BYTES] = {JSON_STRING, convert_base64},
};

static varve_status keep(const struct buffer *made, struct arena *arena, struct bytes *kept,
                         varve_error *err)
{
    TRY(buffer_check(made, err));
    if (made->size > 0)
        *kept = arena_copy(arena, buffer_contents(made));
    return kept->data ? VARVE_OK : fail_memory(err);
}

varve_status value_convert(const struct field *field, const struct json *value, struct arena *arena,
                           struct typed_value *typed, varve_error *err)
{
    const struct converter *converter = &converters[field->type];
    if (value->type != converter->accepts) {
        bool wants_multi = value->type == JSON_ARRAY && !field->multi;
        return fail(err, VARVE_INVALID, "expected %s for type %s, found %s%s",
                    json_type_name(converter->accepts), field_types[field->type].name,
                    json_type_name(value->type), wants_multi ? "; that needs \"multi\": true" : "");
    }
    *typed = (struct typed_value){value->text, value->text};
    if (!converter->convert)
        return VARVE_OK;
    SCOPED(conversion) conversion = {0};
    const char *problem = converter->convert(value, &conversion);
    if (problem)
        return fail(err, VARVE_INVALID, "%s %s", QUOTED(value->text), problem);
    TRY(keep(&conversion.indexed, arena, &typed->indexed, err));
    return keep(&conversion.spelling, arena, &typed->spelling, err);
}

varve_status value_to_key(const struct json *value, struct bytes *key, varve_error *err)
{
    if (value->type == JSON_NUMBER && !is_plain_integer(value->text))
        return fail(err, VARVE_INVALID, "a key is a string or an integer in plain digits, not %s",
                    QUOTED(value->text));
    if (value->type != JSON_NUMBER && value->type != JSON_STRING)
        return fail(err, VARVE_INVALID, "a key is a string or an integer, not %s",
                    json_type_name(value->type));
    if (value->text.size == 0)
        return fail(err, VARVE_INVALID, "the key is empty");
    if (value->text.size > MAX_KEY_BYTES)
        return fail(err, VARVE_LIMIT, "the key has %zu bytes, but the limit is %d",
                    value->text.size, MAX_KEY_BYTES);
    *key = value->text;
    return VARVE_OK;
}
