/* Schemas as users write them: every option survives storage, and every mistake is named. */
#include "io/base/limits.h"
#include "io/schema/parse.h"
#include "tests/unit/support.h"

#define WITH_KEY(options) "{\"key\":\"id\",\"fields\":{\"id\":{" options "}}}"
#define WITH_FIELDS(fields) "{\"key\":\"id\",\"fields\":{\"id\":{\"type\":\"keyword\"}," fields "}}"
#define WITH_FIELD(options) WITH_FIELDS("\"x\":{" options "}")
#define WITH_HASH(name, options)                                                               \
    "{\"key\":\"id\",\"content_hash\":\"" name "\",\"fields\":{\"id\":{\"type\":\"keyword\"}," \
    "\"x\":{" options "}}}"

static varve_status try_schema(struct bytes text)
{
    AUTO(schema) *schema = NULL;
    return schema_parse(parsed(text), &schema, &error);
}

START_TEST(mistakes_are_named)
{
    static const char *const cases[][2] = {
        {"[]", "expected an object"},
        {"{\"fields\":{}}", "\"key\" is missing"},
        {"{\"key\":\"id\"}", "\"fields\" is missing"},
        {"{\"key\":1,\"fields\":{}}", "\"key\" must be a string"},
        {"{\"key\":\"id\",\"fields\":{}}", "not among the \"fields\""},
        {"{\"key\":\"a\",\"key\":\"a\",\"fields\":{}}", "\"key\" is given twice"},
        {"{\"key\":\"id\",\"feilds\":{}}", "unknown member \"feilds\""},
        {WITH_KEY("\"type\":\"text\""), "must be a stored keyword"},
        {WITH_KEY("\"type\":\"keyword\",\"multi\":true"), "must be a stored keyword"},
        {WITH_KEY("\"type\":\"keyword\",\"stored\":false"), "must be a stored keyword"},
        {WITH_FIELDS("\"id\":{\"type\":\"text\"}"), "\"id\" is given twice"},
        {WITH_FIELDS("\"\":{\"type\":\"text\"}"), "1 to 255 bytes"},
        {WITH_FIELDS("\"a\\u0000\":{\"type\":\"text\"}"), "no NUL"},
        {WITH_FIELDS("\"x\":\"text\""), "field \"x\": expected an object"},
        {WITH_FIELD(""), "field \"x\": expected an object with a \"type\""},
        {WITH_FIELD("\"type\":\"int\""), "unknown type \"int\" (known: text, keyword"},
        {WITH_FIELD("\"type\":\"text\",\"stemmer\":\"elvish\""), "unknown stemmer \"elvish\""},
        {WITH_FIELD("\"type\":\"text\",\"stored\":1"), "\"stored\" must be true or false"},
        {WITH_FIELD("\"type\":\"text\",\"boost\":-1"), "\"boost\" must be from 0"},
        {WITH_FIELD("\"type\":\"text\",\"boost\":1e999"), "\"boost\" must be from 0"},
        {WITH_FIELD("\"type\":\"text\",\"chunked\":true,\"multi\":false"), "is multi"},
        {WITH_FIELD("\"type\":\"text\",\"chunked\":true,\"column\":true"), "has no column"},
        {WITH_FIELD("\"type\":\"keyword\",\"chunked\":true"), "unknown member \"chunked\""},
        {WITH_FIELD("\"type\":\"i64\",\"stemmer\":\"english\""), "unknown member \"stemmer\""},
        {WITH_FIELD("\"type\":\"i64\",\"max_overlays\":1025"), "from 0 to 1024"},
        {WITH_FIELD("\"type\":\"i64\",\"max_overlays\":1.5"), "a whole number"},
        {WITH_FIELD("\"type\":\"json\",\"max_overlays\":1"), "unknown member \"max_overlays\""},
        {WITH_FIELD("\"type\":\"sparse\",\"method\":\"bmp\",\"weights\":\"u4\""), "only u8"},
        {WITH_FIELD("\"type\":\"sparse\",\"reorder\":true"), "\"reorder\" needs the method bmp"},
        {WITH_FIELD("\"type\":\"sparse\",\"dim\":3"), "unknown member \"dim\""},
        {WITH_FIELD("\"type\":\"keyword\",\"reorder\":true"), "unknown member \"reorder\""},
        {WITH_HASH("y", "\"type\":\"u64\""), "\"content_hash\" names \"y\""},
        {WITH_HASH("id", "\"type\":\"u64\""), "other than the key"},
        {WITH_HASH("x", "\"type\":\"text\""), "must be a column"},
        {WITH_HASH("x", "\"type\":\"u64\",\"multi\":true"), "not multi"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_FAILURE(try_schema(bytes_of(cases[i][0])), VARVE_INVALID, cases[i][1]);
}
END_TEST

static varve_status try_size(int fields, int name_bytes)
{
    SCOPED(buffer) text = {0};
    buffer_text(&text, "{\"key\":\"id\",\"fields\":{\"id\":{\"type\":\"keyword\"}");
    for (int i = 1; i < fields; i++)
        buffer_printf(&text, ",\"%0*d\":{\"type\":\"bool\"}", name_bytes, i);
    buffer_text(&text, "}}");
    return try_schema(buffer_contents(&text));
}

START_TEST(size_is_limited)
{
    EXPECT_OK(try_size(MAX_FIELDS, MAX_FIELD_NAME_BYTES));
    EXPECT_FAILURE(try_size(MAX_FIELDS + 1, 4), VARVE_LIMIT, "the limit is 1024");
    EXPECT_FAILURE(try_size(2, MAX_FIELD_NAME_BYTES + 1), VARVE_INVALID, "1 to 255 bytes");
}
END_TEST

START_TEST(options_survive_storage)
{
    static const char text[] =
        "{\"key\":\"id\",\"content_hash\":\"a.n\",\"soft_delete_retention_seconds\":90,\"fields\":{"
        "\"body\":{\"type\":\"text\",\"stored\":false,\"multi\":true,\"stemmer\":\"french\","
        "\"positions\":false,\"chunked\":false,\"column\":true,\"boost\":0.3,\"reorder\":false},"
        "\"id\":{\"type\":\"keyword\",\"stored\":true,\"multi\":false,\"max_overlays\":0},"
        "\"a.n\":{\"type\":\"date\",\"stored\":false,\"multi\":false,\"max_overlays\":1024},"
        "\"parts\":{\"type\":\"text\",\"stored\":true,\"multi\":true,\"stemmer\":\"none\","
        "\"positions\":true,\"chunked\":true,\"column\":false,\"boost\":1,\"reorder\":true},"
        "\"few\":{\"type\":\"sparse\",\"stored\":false,\"multi\":false,\"weights\":\"u4\","
        "\"method\":\"maxscore\",\"reorder\":false},"
        "\"terms\":{\"type\":\"sparse\",\"stored\":true,\"multi\":true,\"weights\":\"u8\","
        "\"method\":\"bmp\",\"chunks_of\":\"parts\",\"reorder\":true}}}";
    AUTO(schema) *given = schema_from(text);
    AUTO(schema) *read = NULL;
    SCOPED(buffer) stored = {0};
    SCOPED(buffer) written = {0};
    schema_encode(given, &stored);
    EXPECT_OK(schema_decode(buffer_contents(&stored), &read, &error));
    schema_write_json(read, &written);
    EXPECT_TEXT(buffer_contents(&written), text);
    ck_assert_ptr_eq(schema_find(read, bytes_of("a.n")), &read->fields[2]);
    ck_assert_ptr_null(schema_find(read, bytes_of("a")));
}
END_TEST

START_TEST(text_has_defaults)
{
    AUTO(schema) *schema = schema_from(WITH_FIELD("\"type\":\"text\""));
    const struct field *field = &schema->fields[1];
    ck_assert(field->stored && field->positions && !field->multi && !field->column);
    ck_assert(!field->stemmer && field->boost == 1 && schema->content_hash == NO_FIELD);
    ck_assert(!field->chunked);
}
END_TEST

START_TEST(chunked_text_is_multi)
{
    AUTO(schema) *schema = schema_from(WITH_FIELD("\"type\":\"text\",\"chunked\":true"));
    ck_assert(schema->fields[1].chunked && schema->fields[1].multi);
}
END_TEST

START_TEST(a_newer_analyzer_is_refused)
{
    AUTO(schema) *schema = schema_from(WITH_FIELD("\"type\":\"text\""));
    AUTO(schema) *read = NULL;
    SCOPED(buffer) stored = {0};
    schema->fields[1].analyzer_version++;
    schema_encode(schema, &stored);
    EXPECT_FAILURE(schema_decode(buffer_contents(&stored), &read, &error), VARVE_TOO_NEW, "\"x\"");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, mistakes_are_named);
    tcase_add_test(tests, size_is_limited);
    tcase_add_test(tests, options_survive_storage);
    tcase_add_test(tests, text_has_defaults);
    tcase_add_test(tests, chunked_text_is_multi);
    tcase_add_test(tests, a_newer_analyzer_is_refused);
}
