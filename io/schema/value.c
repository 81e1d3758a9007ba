#include "io/schema/value.h"

#include <inttypes.h>
#include <math.h>

#include "io/base/base64.h"
#include "io/base/limits.h"
#include "io/json/write.h"
#include "io/schema/date.h"

/* A converter leaves empty whichever form is just the value's own text. It returns NULL, or
 * what is wrong with the value. */
struct conversion {
    bool spells;
    uint64_t number;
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
    out->number = is_signed ? bits ^ SIGN_BIT : bits;
    if (out->spells && !is_plain_integer(value->text))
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
    double number = decimal_to_double((const char *)value->text.data, NULL);
    if (!isfinite(number))
        return "is out of range for f64";
    out->number = number_of_double(number);
    if (out->spells)
        json_write_double(&out->spelling, number_as_double(out->number));
    return NULL;
}

static const char *convert_bool(const struct json *value, struct conversion *out)
{
    out->number = bytes_are(value->text, "true");
    return NULL;
}

static const char *convert_date(const struct json *value, struct conversion *out)
{
    int64_t microseconds = 0;
    if (!date_parse(value->text, &microseconds))
        return "is not a real date, written as 2024-02-29 or as 2024-02-29T13:05:00Z with its zone";
    out->number = (uint64_t)microseconds ^ SIGN_BIT;
    if (out->spells)
        date_write(&out->spelling, microseconds);
    return NULL;
}

static const char *convert_base64(const struct json *value, struct conversion *out)
{
    return base64_read(value->text, &out->indexed) ? NULL : "is not base64";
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

static varve_status convert(const struct field *field, const struct json *value,
                            struct conversion *conversion, varve_error *err)
{
    const struct converter *converter = &converters[field->type];
    if (value->type != converter->accepts) {
        bool wants_multi = value->type == JSON_ARRAY && !field->multi;
        return fail(err, VARVE_INVALID, "expected %s for type %s, found %s%s",
                    json_type_name(converter->accepts), field_types[field->type].name,
                    json_type_name(value->type), wants_multi ? "; that needs \"multi\": true" : "");
    }
    const char *problem = converter->convert ? converter->convert(value, conversion) : NULL;
    return problem ? fail(err, VARVE_INVALID, "%s %s", QUOTED(value->text), problem) : VARVE_OK;
}

/* A film may be called 1776. The stored document keeps the value's own type, which a column alone
 * could not, so value_for_column allows none of this. */
static bool is_indexed_as_spelt(const struct field *field, const struct json *value)
{
    return (field->type == FIELD_TEXT || field->type == FIELD_KEYWORD) &&
           (value->type == JSON_NUMBER || value->type == JSON_BOOL);
}

varve_status value_convert(const struct field *field, const struct json *value, struct arena *arena,
                           struct typed_value *typed, varve_error *err)
{
    *typed = (struct typed_value){value->text, value->text};
    if (is_indexed_as_spelt(field, value))
        return VARVE_OK;
    SCOPED(conversion) conversion = {.spells = true};
    TRY(convert(field, value, &conversion, err));
    if (field_column(field) == COLUMN_NUMBERS)
        typed->indexed = arena_copy(arena, bytes_at(&conversion.number, sizeof conversion.number));
    TRY(keep(&conversion.indexed, arena, &typed->indexed, err));
    return keep(&conversion.spelling, arena, &typed->spelling, err);
}

varve_status value_for_column(const struct field *field, const struct json *value,
                              struct arena *arena, struct column_value *converted, varve_error *err)
{
    SCOPED(conversion) conversion = {0};
    TRY(convert(field, value, &conversion, err));
    *converted = (struct column_value){.number = conversion.number};
    if (field_column(field) == COLUMN_NUMBERS)
        return VARVE_OK;
    converted->string = value->text;
    return keep(&conversion.indexed, arena, &converted->string, err);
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
