/* Each type's validation, canonical spelling and order. */
#include "io/base/limits.h"
#include "io/schema/date.h"
#include "io/schema/value.h"
#include "tests/unit/support.h"

struct example {
    enum field_type type;
    const char *json;
    const char *expected;
};

static varve_status convert(enum field_type type, const char *json, struct arena *arena,
                            struct typed_value *typed)
{
    struct field field = {.name = bytes_of("x"), .type = type};
    return value_convert(&field, parsed(bytes_of(json)), arena, typed, &error);
}

START_TEST(spellings_are_canonical)
{
    static const struct example examples[] = {
        {FIELD_I64, "9007199254740993", "9007199254740993"},
        {FIELD_I64, "9.007199254740993e15", "9007199254740993"},
        {FIELD_I64, "9223372036854775807", "9223372036854775807"},
        {FIELD_I64, "-9223372036854775808.0", "-9223372036854775808"},
        {FIELD_I64, "-0", "0"},
        {FIELD_U64, "-0.0", "0"},
        {FIELD_U64, "2E3", "2000"},
        {FIELD_U64, "18446744073709551615", "18446744073709551615"},
        {FIELD_F64, "0.10", "0.1"},
        {FIELD_F64, "-0.0", "0"},
        {FIELD_F64, "1e-999", "0"},
        {FIELD_F64, "9007199254740993", "9007199254740992"},
        {FIELD_F64, "1.7976931348623157e308", "1.7976931348623157e+308"},
        {FIELD_BOOL, "false", "false"},
        {FIELD_KEYWORD, "\" Mixed É \"", " Mixed É "},
        {FIELD_DATE, "\"2024-02-29\"", "2024-02-29T00:00:00Z"},
        {FIELD_DATE, "\"2000-02-29t13:05:00z\"", "2000-02-29T13:05:00Z"},
        {FIELD_DATE, "\"2024-01-01 00:30:00+01:00\"", "2023-12-31T23:30:00Z"},
        {FIELD_DATE, "\"2024-01-01T00:00:00.120-05:30\"", "2024-01-01T05:30:00.12Z"},
        {FIELD_DATE, "\"1969-12-31T23:59:59.000001Z\"", "1969-12-31T23:59:59.000001Z"},
        {FIELD_DATE, "\"2016-12-31T23:59:60Z\"", "2017-01-01T00:00:00Z"},
        {FIELD_DATE, "\"0000-01-01\"", "0000-01-01T00:00:00Z"},
        {FIELD_DATE, "\"9999-12-31T23:59:59.999999999999Z\"", "9999-12-31T23:59:59.999999Z"},
    };
    SCOPED(arena) arena = {0};
    for (const struct example *at = examples; at < examples + COUNT_OF(examples); at++) {
        struct typed_value typed;
        EXPECT_OK(convert(at->type, at->json, &arena, &typed));
        EXPECT_TEXT(typed.spelling, at->expected);
    }
}
END_TEST

START_TEST(misfits_are_refused)
{
    static const struct example examples[] = {
        {FIELD_I64, "9223372036854775808", "out of range for i64"},
        {FIELD_I64, "-9223372036854775809", "out of range for i64"},
        {FIELD_I64, "1e30", "out of range for i64"},
        {FIELD_I64, "1.5", "not a whole number"},
        {FIELD_I64, "\"1\"", "expected a number for type i64, found a string"},
        {FIELD_I64, "[1]", "needs \"multi\": true"},
        {FIELD_U64, "-1", "out of range for u64"},
        {FIELD_U64, "18446744073709551616", "out of range for u64"},
        {FIELD_F64, "1.8e308", "out of range for f64"},
        {FIELD_F64, "-1e999", "out of range for f64"},
        {FIELD_BOOL, "1", "expected true or false"},
        {FIELD_TEXT, "{}", "found an object"},
        {FIELD_KEYWORD, "{}", "expected a string"},
        {FIELD_DATE, "1700000000", "expected a string"},
        {FIELD_BYTES, "\"Z\"", "not base64"},
        {FIELD_BYTES, "\"Zg=\"", "not base64"},
        {FIELD_BYTES, "\"Z===\"", "not base64"},
        {FIELD_BYTES, "\"====\"", "not base64"},
        {FIELD_BYTES, "\"Zg==Zg==\"", "not base64"},
        {FIELD_BYTES, "\"Zm 9\"", "not base64"},
        {FIELD_BYTES, "\"Zm9\\u0000\"", "not base64"},
    };
    SCOPED(arena) arena = {0};
    struct typed_value typed;
    for (const struct example *at = examples; at < examples + COUNT_OF(examples); at++)
        EXPECT_FAILURE(convert(at->type, at->json, &arena, &typed), VARVE_INVALID, at->expected);
}
END_TEST

/* A damaged column may hold any number. */
START_TEST(any_number_is_written_as_a_date)
{
    SCOPED(buffer) out = {0};
    date_write(&out, INT64_MIN);
    date_write(&out, INT64_MAX);
    ck_assert(bytes_are(buffer_contents(&out),
                        "-290308-12-21T19:59:05.224192Z294247-01-10T04:00:54.775807Z"));
}
END_TEST

START_TEST(unreal_dates_are_refused)
{
    static const char *const dates[] = {
        "",
        "2023-02-29",
        "1900-02-29",
        "2024-04-31",
        "2024-00-10",
        "2024-13-01",
        "2024-01-00",
        "2024-01-32",
        "2024-1-1",
        "20240101",
        "10000-01-01",
        "-001-01-01",
        "2024-01-01T",
        "2024-01-01T10:00:00",
        "2024-01-01T10:00Z",
        "2024-01-01T24:00:00Z",
        "2024-01-01T10:60:00Z",
        "2024-01-01T10:00:61Z",
        "2024-01-01T10:00:00.Z",
        "2024-01-01T10:00:00+24:00",
        "2024-01-01T10:00:00Z ",
        "0000-01-01T00:00:00+00:01",
        "9999-12-31T23:59:59-00:01",
    };
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < COUNT_OF(dates); i++) {
        struct field field = {.type = FIELD_DATE};
        struct json json = {.type = JSON_STRING, .text = bytes_of(dates[i])};
        struct typed_value typed;
        EXPECT(value_convert(&field, &json, &arena, &typed, &error) == VARVE_INVALID &&
                   strstr(error.message, "not a real date"),
               "%s was taken for a date", dates[i]);
    }
}
END_TEST

START_TEST(base64_is_decoded)
{
    static const char *const cases[][2] = {
        {"\"\"", ""},
        {"\"Zg==\"", "f"},
        {"\"Zg\"", "f"},
        {"\"Zm8=\"", "fo"},
        {"\"Zm9v\"", "foo"},
        {"\"Zm9vYmE=\"", "fooba"},
        {"\"+/+/\"", "\xFB\xFF\xBF"},
    };
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct typed_value typed;
        EXPECT_OK(convert(FIELD_BYTES, cases[i][0], &arena, &typed));
        EXPECT_TEXT(typed.indexed, cases[i][1]);
    }
}
END_TEST

START_TEST(indexed_numbers_sort_as_their_values_do)
{
    static const char *const ascending[FIELD_TYPE_COUNT][9] = {
        [FIELD_I64] = {"-9223372036854775808", "-1", "0", "9007199254740992", "9007199254740993",
                       "9223372036854775807"},
        [FIELD_U64] = {"0", "9223372036854775807", "9223372036854775808", "18446744073709551615"},
        [FIELD_F64] = {"-1e308", "-1.5", "-1", "-5e-324", "-0.0", "5e-324", "1", "1e308"},
        [FIELD_BOOL] = {"false", "true"},
        [FIELD_DATE] = {"\"0000-01-01\"", "\"1969-12-31T23:59:59.999999Z\"", "\"1970-01-01\"",
                        "\"1969-12-31T23:30:00-01:00\"", "\"9999-12-31\""},
    };
    SCOPED(arena) arena = {0};
    for (enum field_type type = 0; type < FIELD_TYPE_COUNT; type++) {
        ck_assert_int_eq(field_types[type].column == COLUMN_NUMBERS, ascending[type][0] != NULL);
        uint64_t previous = 0;
        for (size_t i = 0; ascending[type][i]; i++) {
            struct typed_value typed;
            EXPECT_OK(convert(type, ascending[type][i], &arena, &typed));
            ck_assert_uint_eq(typed.indexed.size, sizeof(uint64_t));
            uint64_t number = load_u64(typed.indexed.data);
            EXPECT(i == 0 || number > previous, "%s is out of order", ascending[type][i]);
            previous = number;
        }
    }
}
END_TEST

START_TEST(keys_are_strings_or_plain_integers)
{
    static const char *const bad[] = {"\"\"", "1.0", "1e3", "-0", "true", "null", "[1]", "{}"};
    struct bytes key;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        EXPECT_FAILURE(value_to_key(parsed(bytes_of(bad[i])), &key, &error), VARVE_INVALID, "key");
    EXPECT_OK(value_to_key(parsed(bytes_of("-99999999999999999999")), &key, &error));
    EXPECT_TEXT(key, "-99999999999999999999");

    static const uint8_t longest[MAX_KEY_BYTES + 1];
    struct json json = {.type = JSON_STRING, .text = bytes_at(longest, MAX_KEY_BYTES)};
    EXPECT_OK(value_to_key(&json, &key, &error));
    json.text.size++;
    EXPECT_FAILURE(value_to_key(&json, &key, &error), VARVE_LIMIT, "65536");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, spellings_are_canonical);
    tcase_add_test(tests, misfits_are_refused);
    tcase_add_test(tests, any_number_is_written_as_a_date);
    tcase_add_test(tests, unreal_dates_are_refused);
    tcase_add_test(tests, base64_is_decoded);
    tcase_add_test(tests, indexed_numbers_sort_as_their_values_do);
    tcase_add_test(tests, keys_are_strings_or_plain_integers);
}
