/* What is stored of a document, which parts can be asked for, and why one is rejected. */
#include "io/format/document/document.h"
#include "io/format/document/encode.h"
#include "tests/unit/support.h"

static struct schema *schema;
static struct document_encoder encoder;
static struct encoded_document document;

static void open_encoder(void)
{
    schema = schema_from("{\"key\":\"id\",\"fields\":{\"id\":{\"type\":\"keyword\"},"
                         "\"secret\":{\"type\":\"text\",\"stored\":false},"
                         "\"tags\":{\"type\":\"keyword\",\"multi\":true},"
                         "\"parts\":{\"type\":\"text\",\"chunked\":true},"
                         "\"meta.year\":{\"type\":\"i64\"}}}");
    EXPECT_OK(document_encoder_open(&encoder, schema, &error));
}

static void close_encoder(void)
{
    document_encoder_clear(&encoder);
    schema_unref(TAKE(schema));
}

static varve_status encode(struct bytes text)
{
    return document_encode(&encoder, parsed(text), &document, &error);
}

static void expect_projection(const char *const *wanted, const char *expected)
{
    SCOPED(buffer) out = {0};
    ck_assert(document_write_json(document.stored, wanted, NULL, &out));
    EXPECT_TEXT(buffer_contents(&out), expected);
}

START_TEST(only_stored_members_come_back)
{
    EXPECT_OK(encode(bytes_of("{\"secret\":\"s\", \"id\":7, \"meta\":{\"year\":2e3,\"n\":2e3},"
                              "\"tags\":[\"a\",null,\"b\"]}")));
    expect_projection(NULL, "{\"id\":7,\"meta\":{\"year\":2000,\"n\":2e3},"
                            "\"tags\":[\"a\",null,\"b\"]}");
    EXPECT_TEXT(document.entry.key, "7");
    ck_assert_uint_eq(document.value_count, 4);
    EXPECT_TEXT(document.values[0].bytes, "s");
    ck_assert_uint_eq(document.values[1].field, schema_find(schema, bytes_of("meta.year"))->number);
}
END_TEST

START_TEST(members_can_be_picked)
{
    static const struct {
        const char *wanted[3];
        const char *expected;
    } cases[] = {
        {{NULL}, "{}"},
        {{"absent", "i"}, "{}"},
        {{"ab", "id"}, "{\"id\":\"k\",\"ab\":null}"},
        {{"a.b"}, "{\"a\":{\"b\":1}}"},
        {{"a.c.d"}, "{\"a\":{\"c\":{\"d\":[]}}}"},
        {{"a.b", "a"}, "{\"a\":{\"b\":1,\"c\":{\"d\":[],\"e\":2}}}"},
        {{"a.absent", "id.x"}, "{}"},
        {{"list.x"}, "{\"list\":[{\"x\":1},{\"x\":\"{\"}]}"},
        {{"p.q"}, "{\"p.q\":true}"},
    };
    EXPECT_OK(encode(bytes_of("{\"id\":\"k\",\"a\":{\"b\":1,\"c\":{\"d\":[],\"e\":2}},\"ab\":null,"
                              "\"list\":[3,{\"x\":1,\"y\":2},{\"y\":3},{\"x\":\"{\"}],"
                              "\"p.q\":true}")));
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_projection(cases[i].wanted, cases[i].expected);
}
END_TEST

START_TEST(rejections_have_a_kind_and_a_field)
{
    static const char *const cases[][3] = {
        {"[]", "malformed", "not an array"},
        {"{}", "missing_key", "field \"id\""},
        {"{\"id\":null}", "missing_key", "field \"id\""},
        {"{\"id\":\"\"}", "invalid_key", "field \"id\""},
        {"{\"id\":1,\"id\":2}", "wrong_type", "several values"},
        {"{\"id\":1,\"secret\":{}}", "wrong_type", "field \"secret\""},
        {"{\"id\":1,\"tags\":[[\"a\"]]}", "wrong_type", "field \"tags\""},
        {"{\"id\":1,\"meta\":{\"year\":\"x\"}}", "wrong_type", "field \"meta.year\""},
        {"{\"id\":1,\"meta\":[{\"year\":1},{\"year\":2}]}", "wrong_type", "several values"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        EXPECT_FAILURE(encode(bytes_of(cases[i][0])), VARVE_REJECTED, cases[i][2]);
        ck_assert_str_eq(rejection_name(encoder.rejection), cases[i][1]);
        EXPECT_OK(encode(bytes_of("{\"id\":1,\"meta\":{\"year\":1}}")));
        expect_projection(NULL, "{\"id\":1,\"meta\":{\"year\":1}}");
    }
}
END_TEST

static varve_status encode_depth(unsigned depth)
{
    SCOPED(buffer) text = {0};
    buffer_text(&text, "{\"id\":1,\"deep\":");
    for (unsigned i = 0; i < 2 * (depth - 1); i++)
        buffer_u8(&text, i < depth - 1 ? '[' : ']');
    buffer_u8(&text, '}');
    return encode(buffer_contents(&text));
}

START_TEST(depth_is_limited)
{
    EXPECT_OK(encode_depth(MAX_DOCUMENT_DEPTH));
    ck_assert(document_is_sound(document.stored));
    EXPECT_FAILURE(encode_depth(MAX_DOCUMENT_DEPTH + 1), VARVE_REJECTED, "128 levels");

    static uint8_t endless[100000];
    memset(endless, DOCUMENT_ARRAY, sizeof endless);
    endless[0] = DOCUMENT_OBJECT;
    endless[1] = DOCUMENT_NAME;
    ck_assert(!document_is_sound(bytes_at(endless, sizeof endless)));
}
END_TEST

static varve_status encode_null_chunks(unsigned count)
{
    SCOPED(buffer) text = {0};
    buffer_text(&text, "{\"id\":1,\"parts\":[null");
    for (unsigned i = 1; i < count; i++)
        buffer_text(&text, ",null");
    buffer_text(&text, "]}");
    return encode(buffer_contents(&text));
}

START_TEST(null_chunks_count_as_values)
{
    EXPECT_OK(encode_null_chunks(MAX_FIELD_VALUES));
    ck_assert_uint_eq(document.value_count, MAX_FIELD_VALUES);
    EXPECT_FAILURE(encode_null_chunks(MAX_FIELD_VALUES + 1), VARVE_REJECTED, "1000000 values");
}
END_TEST

START_TEST(damaged_documents_are_walked_safely)
{
    static const char *const wanted[] = {"a.b", NULL};
    EXPECT_OK(encode(bytes_of("{\"id\":\"k\",\"a\":[{\"b\":1},\"text\"],\"c\":{}}")));
    size_t size = document.stored.size;
    for (size_t bit = 0; bit < 8 * size; bit++) {
        AUTO_FREE uint8_t *cut = exact_copy(bytes_at(document.stored.data, bit / 8));
        EXPECT(!document_is_sound(bytes_at(cut, bit / 8)), "%zu bytes seem whole", bit / 8);
        AUTO_FREE uint8_t *flipped = exact_copy(document.stored);
        flipped[bit / 8] ^= (uint8_t)(1U << bit % 8);
        struct bytes bytes = bytes_at(flipped, size);
        SCOPED(buffer) out = {0};
        bool is_sound = document_is_sound(bytes);
        EXPECT(document_write_json(bytes, NULL, NULL, &out) == is_sound &&
                   document_write_json(bytes, wanted, NULL, &out) == is_sound,
               "bit %zu: writing and checking disagree", bit);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_encoder, close_encoder);
    tcase_add_test(tests, only_stored_members_come_back);
    tcase_add_test(tests, members_can_be_picked);
    tcase_add_test(tests, rejections_have_a_kind_and_a_field);
    tcase_add_test(tests, depth_is_limited);
    tcase_add_test(tests, null_chunks_count_as_values);
    tcase_add_test(tests, damaged_documents_are_walked_safely);
}
