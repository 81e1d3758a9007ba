/* The JSON bridge and the writer. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "io/base/limits.h"
#include "io/json/write.h"
#include "tests/unit/support.h"

static varve_status try_parse(unsigned wrapping, struct bytes text)
{
    AUTO(json_parser) *parser = json_parser_new(wrapping);
    AUTO_FREE uint8_t *copy = exact_copy(text);
    const struct json *root = NULL;
    varve_status verdict = json_validate(parser, bytes_at(copy, text.size), &error);
    varve_status status = json_parse(parser, bytes_at(copy, text.size), &root, &error);
    ck_assert_int_eq(verdict, status);
    return status;
}

START_TEST(trees_keep_their_spelling)
{
    static const char *const cases[][2] = {
        {" 1 ", "1"},
        {"-0.10E+02", "-0.10E+02"},
        {"123456789012345678901234567890", "123456789012345678901234567890"},
        {"[ true,\tfalse ,null\r\n]", "[true,false,null]"},
        {"{\"a\": {}, \"a\": [[], \"[\", 1], \"\": 1e999}",
         "{\"a\":{},\"a\":[[],\"[\",1],\"\":1e999}"},
        {"{\"\\u00e9\": \"\\ud83d\\ude00\\/\\u0000\"}", "{\"é\":\"\U0001F600/\\u0000\"}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED(buffer) out = {0};
        json_write_tree(&out, parsed(bytes_of(cases[i][0])));
        EXPECT_TEXT(buffer_contents(&out), cases[i][1]);
    }
}
END_TEST

START_TEST(malformed_text_is_refused)
{
    static const char *const cases[] = {
        "",
        " ",
        "1,2",
        "1 2",
        "1,",
        "1]",
        "1],[2",
        "][",
        "] [1",
        "{}{}",
        "[1,]",
        "[,1]",
        "[1}",
        "{\"a\":1]",
        "{\"a\":1,}",
        "{\"a\"}",
        "{\"a\":}",
        "{\"a\" 1}",
        "{a:1}",
        "{1:1}",
        "'a'",
        "01",
        "-",
        "+1",
        "1.",
        ".5",
        "1e",
        "1e+",
        "0x10",
        "NaN",
        "Infinity",
        "tru",
        "nulll",
        "True",
        "\"a",
        "\"a\"b",
        "\"a\":1",
        "[\"a\":1]",
        "\"\\x\"",
        "\"\\u12\"",
        "\"\\ud800\"",
        "\"\\udc00\"",
        "\"a\nb\"",
        "\"\x01\"",
        "\"\xFF\"",
        "\"\xC0\x80\"",
        "\"\xED\xA0\x80\"",
        "1 // note",
        "[1 2]",
        "[1\"a\"]",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT(try_parse(0, bytes_of(cases[i])) == VARVE_INVALID &&
                   strstr(error.message, "malformed JSON"),
               "%s was not refused as malformed", QUOTED(bytes_of(cases[i])));
    EXPECT_FAILURE(try_parse(0, bytes_at("1\0", 2)), VARVE_INVALID, "malformed JSON");
    EXPECT_FAILURE(try_parse(0, bytes_of("[1, 2, x]")), VARVE_INVALID, "near byte 8");
}
END_TEST

static const char example[] = "{\"a\":[1,-2.5e3,{\"b\":null}],\"c\\n\":\"é\\u00e9\",\"d\":true}";

START_TEST(every_truncation_is_refused)
{
    for (size_t size = 0; size < strlen(example); size++)
        EXPECT_FAILURE(try_parse(0, bytes_at(example, size)), VARVE_INVALID, "malformed JSON");
}
END_TEST

/* The example has no white space and the edits add none, so only escapes may be spelt anew. */
START_TEST(one_parser_outlives_any_mistake)
{
    static const char marks[] = "{}[]\",:0e-";
    AUTO(json_parser) *parser = json_parser_new(0);
    AUTO(json_parser) *checker = json_parser_new(0);
    for (int round = 0; round < 20000; round++) {
        char text[sizeof example];
        memcpy(text, example, sizeof text);
        for (uint32_t edits = random_below(4); edits > 0; edits--)
            text[random_below(sizeof text - 1)] = marks[random_below(sizeof marks - 1)];
        const struct json *root = NULL;
        varve_status status = json_parse(parser, bytes_of(text), &root, &error);
        EXPECT(json_validate(checker, bytes_of(text), NULL) == status, "%s got two verdicts", text);
        if (status == VARVE_INVALID && strcmp(text, example) != 0)
            continue;
        EXPECT(status == VARVE_OK, "%s: %s", text, error.message);
        SCOPED(buffer) out = {0};
        json_write_tree(&out, root);
        EXPECT(strstr(text, "\\u") ? try_parse(0, buffer_contents(&out)) == VARVE_OK
                                   : bytes_are(buffer_contents(&out), text),
               "%s was read as %s", text, QUOTED(buffer_contents(&out)));
    }
}
END_TEST

static varve_status try_depth(unsigned wrapping, unsigned depth)
{
    SCOPED(buffer) text = {0};
    for (unsigned i = 0; i < depth; i++)
        buffer_text(&text, i % 2 ? "[" : "{\"a\":");
    buffer_u8(&text, '1');
    for (unsigned i = depth; i-- > 0;)
        buffer_u8(&text, i % 2 ? ']' : '}');
    return try_parse(wrapping, buffer_contents(&text));
}

START_TEST(depth_is_limited)
{
    EXPECT_OK(try_depth(0, MAX_DOCUMENT_DEPTH));
    EXPECT_FAILURE(try_depth(0, MAX_DOCUMENT_DEPTH + 1), VARVE_LIMIT, "128 levels");
    EXPECT_OK(try_depth(3, MAX_DOCUMENT_DEPTH + 3));
    EXPECT_FAILURE(try_depth(3, MAX_DOCUMENT_DEPTH + 4), VARVE_LIMIT, "128 levels");
    EXPECT_FAILURE(try_depth(0, 100000), VARVE_LIMIT, "128 levels");
}
END_TEST

START_TEST(the_number_of_values_is_limited)
{
    /* With the array itself, that is one too many. */
    SCOPED(buffer) text = {0};
    uint8_t *at = buffer_reserve(&text, 2 * MAX_DOCUMENT_VALUES + 1);
    EXPECT(at, "out of memory");
    for (; text.size < 2 * MAX_DOCUMENT_VALUES; text.size += 2)
        store_u16(at + text.size, ',' | '0' << 8);
    at[0] = '[';
    buffer_u8(&text, ']');
    EXPECT_FAILURE(try_parse(0, buffer_contents(&text)), VARVE_LIMIT, "8388608 values");
}
END_TEST

START_TEST(integers_are_exact)
{
    static const struct {
        const char *text;
        enum json_integer result;
        bool negative;
        uint64_t magnitude;
    } cases[] = {
        {"9007199254740993", JSON_INTEGER_OK, false, (UINT64_C(1) << 53) + 1},
        {"18446744073709551615", JSON_INTEGER_OK, false, UINT64_MAX},
        {"-1.8446744073709551615e19", JSON_INTEGER_OK, true, UINT64_MAX},
        {"2008.000", JSON_INTEGER_OK, false, 2008},
        {"2E+3", JSON_INTEGER_OK, false, 2000},
        {"1200e-2", JSON_INTEGER_OK, false, 12},
        {"0.00012e5", JSON_INTEGER_OK, false, 12},
        {"-0", JSON_INTEGER_OK, false, 0},
        {"0e99999999999999999999", JSON_INTEGER_OK, false, 0},
        {"18446744073709551616", .result = JSON_INTEGER_OVERFLOW},
        {"2e19", .result = JSON_INTEGER_OVERFLOW},
        {"1e99999999999999999999", .result = JSON_INTEGER_OVERFLOW},
        {"1.0000000000000000000001", .result = JSON_INTEGER_FRACTION},
        {"1201e-2", .result = JSON_INTEGER_FRACTION},
        {"1e-99999999999999999999", .result = JSON_INTEGER_FRACTION},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bool negative = false;
        uint64_t magnitude = 0;
        enum json_integer result =
            json_to_integer(parsed(bytes_of(cases[i].text)), &negative, &magnitude);
        EXPECT(result == cases[i].result, "%s gave result %d", cases[i].text, result);
        EXPECT(result != JSON_INTEGER_OK ||
                   (negative == cases[i].negative && magnitude == cases[i].magnitude),
               "%s has the wrong value", cases[i].text);
    }
}
END_TEST

START_TEST(control_characters_are_escaped)
{
    for (unsigned code = 0; code < 0x100; code++) {
        uint8_t wide[] = {(uint8_t)(0xC0 | code >> 6), (uint8_t)(0x80 | (code & 63))};
        uint8_t narrow = (uint8_t)code;
        struct bytes text = code < 0x80 ? bytes_at(&narrow, 1) : bytes_at(wide, 2);
        SCOPED(buffer) out = {0};
        json_write_string(&out, text);
        bool is_special =
            code < ' ' || (code >= 0x7F && code < 0xA0) || code == '"' || code == '\\';
        EXPECT((out.data[1] == '\\') == is_special, "U+%04X is escaped wrongly", code);
        for (size_t i = 0; is_special && i < out.size; i++)
            EXPECT(out.data[i] >= ' ' && out.data[i] < 0x7F, "U+%04X left a raw byte", code);
        EXPECT(bytes_equal(parsed(buffer_contents(&out))->text, text), "U+%04X changed", code);
    }
}
END_TEST

START_TEST(numbers_read_back_the_same)
{
    static const double ends[] = {DBL_MAX, -DBL_MAX, DBL_MIN, DBL_TRUE_MIN, 0};
    SCOPED(buffer) out = {0};
    for (size_t i = 0; i < 5000; i++) {
        uint64_t bits = i < COUNT_OF(ends) ? load_u64(&ends[i]) : random_u64();
        double number;
        memcpy(&number, &bits, sizeof number);
        if (!isfinite(number))
            continue;
        buffer_reset(&out);
        json_write_double(&out, number);
        const struct json *json = parsed(buffer_contents(&out));
        EXPECT(decimal_to_double((const char *)json->text.data, NULL) == number, "%a", number);
    }
    buffer_reset(&out);
    json_write_double(&out, 0.1);
    json_write_comma(&out);
    json_write_float(&out, 0.1F);
    json_write_number_member(&out, "n", UINT64_MAX);
    EXPECT_TEXT(buffer_contents(&out), "0.1,0.1,\"n\":18446744073709551615");
}
END_TEST

static void expect_shortest(float value)
{
    char expected[32];
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        snprintf(expected, sizeof expected, "%.*g", digits, value);
        if (strtof(expected, NULL) == value)
            break;
    }
    SCOPED(buffer) out = {0};
    json_write_float(&out, value);
    EXPECT_TEXT(buffer_contents(&out), expected);
}

static void expect_shortest_around(float value)
{
    expect_shortest(nextafterf(value, 0));
    expect_shortest(value);
    expect_shortest(-nextafterf(value, FLT_MAX));
}

START_TEST(floats_have_the_shortest_spelling_that_reads_back)
{
    expect_shortest_around(0);
    expect_shortest(-0.0F);
    expect_shortest_around(999999);
    expect_shortest_around(FLT_MAX);
    for (int exponent = -24; exponent <= 24; exponent++) {
        expect_shortest_around(ldexpf(1, exponent));
        expect_shortest_around((float)pow(10, exponent));
    }
    for (int round = 0; round < 5000; round++) {
        /* Few bits make ties in decimal, and few digits make short spellings. */
        unsigned width = 1 + random_below(FLT_MANT_DIG);
        expect_shortest_around(
            ldexpf((float)random_bits(width), (int)random_below(40) - 16 - (int)width));
        expect_shortest((float)((double)random_bits(width) / pow(10, random_below(11))));
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, trees_keep_their_spelling);
    tcase_add_test(tests, malformed_text_is_refused);
    tcase_add_test(tests, every_truncation_is_refused);
    tcase_add_test(tests, one_parser_outlives_any_mistake);
    tcase_add_test(tests, depth_is_limited);
    tcase_add_test(tests, the_number_of_values_is_limited);
    tcase_add_test(tests, integers_are_exact);
    tcase_add_test(tests, control_characters_are_escaped);
    tcase_add_test(tests, numbers_read_back_the_same);
    tcase_add_test(tests, floats_have_the_shortest_spelling_that_reads_back);
}
