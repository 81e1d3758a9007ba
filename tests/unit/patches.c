/* Setting and removing one member of a stored document. JSON is written here with ' for ". */
#include "io/format/document/encode.h"
#include "io/format/document/patch.h"
#include "tests/unit/support.h"

static struct schema *schema;
static struct document_encoder encoder;

static struct bytes with_quotes(const char *text, struct buffer *out)
{
    for (; *text; text++)
        buffer_u8(out, *text == '\'' ? '"' : *text);
    return buffer_contents(out);
}

static void open_encoder(void)
{
    SCOPED(buffer) text = {0};
    with_quotes("{'key':'id','fields':{'id':{'type':'keyword'},"
                "'tags':{'type':'keyword','multi':true},'a.n':{'type':'i64'},"
                "'size':{'type':'u64'},'size.known':{'type':'bool'},"
                "'extra':{'type':'json'},'extra.at':{'type':'date'}}}",
                &text);
    buffer_u8(&text, 0);
    schema = schema_from((const char *)text.data);
    EXPECT_OK(document_encoder_open(&encoder, schema, &error));
}

static void close_encoder(void)
{
    document_encoder_clear(&encoder);
    schema_unref(TAKE(schema));
}

static struct bytes stored_form(const char *text, struct buffer *out)
{
    SCOPED(buffer) json = {0};
    struct bytes stored;
    EXPECT_OK(document_encode_plain(&encoder, parsed(with_quotes(text, &json)), &stored, &error));
    buffer_bytes(out, stored);
    return buffer_contents(out);
}

static void expect_document(struct bytes document, const char *expected)
{
    SCOPED(buffer) found = {0};
    SCOPED(buffer) wanted = {0};
    EXPECT(document_write_json(document, NULL, NULL, &found), "malformed, but expected %s",
           expected);
    EXPECT(bytes_equal(buffer_contents(&found), with_quotes(expected, &wanted)),
           "found %.*s, expected %s", (int)found.size, found.data, expected);
}

struct example {
    const char *before;
    const char *path;
    /* NULL removes the member. */
    const char *value;
    const char *after;
};

static void check_examples(const struct example *examples, size_t count, bool may_nest)
{
    for (const struct example *example = examples; example < examples + count; example++) {
        SCOPED(buffer) before = {0};
        SCOPED(buffer) value = {0};
        SCOPED(buffer) after = {0};
        struct member_change change = {
            bytes_of(example->path),
            example->value ? stored_form(example->value, &value) : bytes_of(""), may_nest, false};
        ck_assert(document_patch(stored_form(example->before, &before), &change, &after));
        expect_document(buffer_contents(&after), example->after);
    }
}

START_TEST(a_member_keeps_its_place)
{
    static const struct example examples[] = {
        {"{}", "a", "1", "{'a':1}"},
        {"{'a':1,'b':2}", "a", "'x'", "{'a':'x','b':2}"},
        {"{'a':{'a':[1,{}]},'b':2}", "a", "null", "{'a':null,'b':2}"},
        {"{'a':1}", "a", "{'b':[2,{}]}", "{'a':{'b':[2,{}]}}"},
        {"{'ab':1,'':2,'b':{'a':3}}", "a", "''", "{'ab':1,'':2,'b':{'a':3},'a':''}"},
        {"{'a':1,'b':2,'a':3}", "a", "[]", "{'a':[],'b':2}"},
    };
    check_examples(examples, COUNT_OF(examples), true);
}
END_TEST

START_TEST(a_path_reaches_nested_and_dotted_members)
{
    static const struct example examples[] = {
        {"{'a':{'b':1,'c':2},'b':3}", "a.b", "9", "{'a':{'b':9,'c':2},'b':3}"},
        {"{'a':{'c':2},'z':0}", "a.b", "9", "{'a':{'c':2,'b':9},'z':0}"},
        {"{'z':0}", "a.b.c", "9", "{'z':0,'a':{'b':{'c':9}}}"},
        {"{'a':{}}", "a.b.c", "9", "{'a':{'b':{'c':9}}}"},
        {"{'a.b':1,'z':0}", "a.b", "9", "{'a.b':9,'z':0}"},
        {"{'a.b':{'c':1}}", "a.b.c", "9", "{'a.b':{'c':9}}"},
        {"{'a':{'b.c':1}}", "a.b.c", "9", "{'a':{'b.c':9}}"},
        {"{'a.b':1,'a':{'b':2}}", "a.b", "9", "{'a.b':9,'a':{}}"},
        {"{'a':{'b':2},'a.b':1}", "a.b", "9", "{'a':{'b':9}}"},
        {"{'a':{}}", "ab.c", "9", "{'a':{},'ab':{'c':9}}"},
        /* What is in the way stays, and is not given a twin. */
        {"{'a':5}", "a.b", "9", "{'a':5,'a.b':9}"},
        {"{'a':{'b':null}}", "a.b.c", "9", "{'a':{'b':{'c':9}}}"},
    };
    check_examples(examples, COUNT_OF(examples), true);
}
END_TEST

START_TEST(a_name_keeps_its_dots_if_it_may_not_nest)
{
    static const struct example examples[] = {
        {"{}", "a.b", "9", "{'a.b':9}"},
        {"{'a':{}}", "a.b.c", "9", "{'a':{'b.c':9}}"},
        {"{'a':{'b':1}}", "a.b", "9", "{'a':{'b':9}}"},
    };
    check_examples(examples, COUNT_OF(examples), false);
}
END_TEST

START_TEST(the_first_object_of_an_array_to_have_it_gets_the_value)
{
    static const struct example examples[] = {
        {"{'a':[{'c':0},{'b':1},7,{'b':2,'c':3}]}", "a.b", "[8,9]",
         "{'a':[{'c':0},{'b':[8,9]},7,{'c':3}]}"},
        {"{'a':[[{'b':1}],[{'b':2}]]}", "a.b", "9", "{'a':[[{'b':9}],[{}]]}"},
        {"{'a':[{'b':{'c':1}},{'b':{'c':2}}]}", "a.b.c", "9", "{'a':[{'b':{'c':9}},{'b':{}}]}"},
        {"{'a':[{'c':0}]}", "a.b", "9", "{'a':[{'c':0}],'a.b':9}"},
        {"{'a':[]}", "a.b", "9", "{'a':[],'a.b':9}"},
    };
    check_examples(examples, COUNT_OF(examples), true);
}
END_TEST

START_TEST(removal_takes_every_place_and_nothing_else)
{
    static const struct example examples[] = {
        {"{'a':1}", "a", NULL, "{}"},
        {"{'z':0,'a':{'b':[1]},'y':2}", "a", NULL, "{'z':0,'y':2}"},
        {"{'z':0}", "a.b", NULL, "{'z':0}"},
        {"{'a':5}", "a.b", NULL, "{'a':5}"},
        {"{'a':{'b':1},'a.b':2,'b':3}", "a.b", NULL, "{'a':{},'b':3}"},
        {"{'a':[{'b':1,'c':2},{'b':3}]}", "a.b", NULL, "{'a':[{'c':2},{}]}"},
    };
    check_examples(examples, COUNT_OF(examples), true);
}
END_TEST

static void set_column(struct patcher *patcher, const char *name, const struct column_value *values,
                       size_t count)
{
    const struct field *field = schema_find(schema, bytes_of(name));
    patcher_start_column(patcher);
    for (size_t i = 0; i < count; i++)
        patcher_add_value(patcher, field, values[i]);
    patcher_end_column(patcher, schema, field);
    ck_assert(!patcher->damaged);
}

START_TEST(columns_are_spelt_as_their_types_are)
{
    SCOPED(buffer) before = {0};
    SCOPED(patcher) patcher = {.document = stored_form("{'id':'k','tags':'old'}", &before)};
    struct column_value tags[] = {{.string = bytes_of("x")}, {.string = bytes_of("")}};
    set_column(&patcher, "tags", tags, 2);
    expect_document(patcher.document, "{'id':'k','tags':['x','']}");
    set_column(&patcher, "tags", NULL, 0);
    set_column(&patcher, "a.n", &(struct column_value){.number = 0}, 1);
    expect_document(patcher.document, "{'id':'k','a':{'n':-9223372036854775808}}");
    set_column(&patcher, "a.n", NULL, 0);
    /* An object may stand where a json field is, but not where a number is. */
    set_column(&patcher, "size.known", &(struct column_value){.number = 1}, 1);
    set_column(&patcher, "extra.at", &(struct column_value){.number = SIGN_BIT}, 1);
    expect_document(patcher.document,
                    "{'id':'k','a':{},'size.known':true,'extra':{'at':'1970-01-01T00:00:00Z'}}");
}
END_TEST

static bool patch_copy(struct bytes document, struct buffer *out)
{
    static const uint8_t value[] = {1 << DOCUMENT_TAG_BITS | DOCUMENT_LITERAL, '9'};
    struct member_change change = {bytes_of("a.b"), bytes_at(value, sizeof value), true, false};
    AUTO_FREE uint8_t *copy = exact_copy(document);
    buffer_reset(out);
    return document_patch(bytes_at(copy, document.size), &change, out);
}

START_TEST(damaged_documents_are_patched_safely)
{
    SCOPED(buffer) stored = {0};
    SCOPED(buffer) out = {0};
    struct bytes document = stored_form("{'id':'k','a':[{'b':[1]},'text'],'c':{}}", &stored);
    for (size_t size = 0; size < document.size; size++)
        EXPECT(!patch_copy(bytes_at(document.data, size), &out), "%zu bytes seem whole", size);
    for (size_t bit = 0; bit < 8 * document.size; bit++) {
        stored.data[bit / 8] ^= (uint8_t)(1U << bit % 8);
        bool is_patched = patch_copy(document, &out);
        EXPECT(!document_is_sound(document) ||
                   (is_patched && document_is_sound(buffer_contents(&out))),
               "bit %zu: a sound document was spoilt", bit);
        stored.data[bit / 8] ^= (uint8_t)(1U << bit % 8);
    }

    static uint8_t endless[1000000];
    memset(endless, DOCUMENT_ARRAY, sizeof endless);
    ck_assert(!patch_copy(bytes_at(endless, sizeof endless), &out));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_encoder, close_encoder);
    tcase_add_test(tests, a_member_keeps_its_place);
    tcase_add_test(tests, a_path_reaches_nested_and_dotted_members);
    tcase_add_test(tests, a_name_keeps_its_dots_if_it_may_not_nest);
    tcase_add_test(tests, the_first_object_of_an_array_to_have_it_gets_the_value);
    tcase_add_test(tests, removal_takes_every_place_and_nothing_else);
    tcase_add_test(tests, columns_are_spelt_as_their_types_are);
    tcase_add_test(tests, damaged_documents_are_patched_safely);
}
