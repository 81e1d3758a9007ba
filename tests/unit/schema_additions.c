/* Extending a schema: what may be added or changed, and that nothing else moves. */
#include "io/schema/parse.h"
#include "tests/unit/support.h"

#define FIELDS(fields) "{\"fields\":{" fields "}}"

static const char original[] =
    "{\"key\":\"id\",\"content_hash\":\"hash\",\"soft_delete_retention_seconds\":60,\"fields\":{"
    "\"text\":{\"type\":\"text\",\"stemmer\":\"english\"},\"id\":{\"type\":\"keyword\"},"
    "\"hash\":{\"type\":\"u64\"},\"n\":{\"type\":\"i64\",\"max_overlays\":3},"
    "\"raw\":{\"type\":\"json\",\"stored\":false}}}";

/* The old schema is gone by the time that the new one is used. */
static varve_status extend(struct bytes addition, struct schema **schema)
{
    AUTO(schema) *old = schema_from(original);
    return schema_extend(old, parsed(addition), schema, &error);
}

static varve_status try_addition(struct bytes addition)
{
    AUTO(schema) *schema = NULL;
    return extend(addition, &schema);
}

static bool are_same(const struct schema *a, const struct schema *b)
{
    SCOPED(buffer) left = {0};
    SCOPED(buffer) right = {0};
    schema_encode(a, &left);
    schema_encode(b, &right);
    return bytes_equal(buffer_contents(&left), buffer_contents(&right));
}

START_TEST(new_fields_come_last)
{
    static const char *const names[] = {"text", "id", "hash", "n", "raw", "z", "a"};
    AUTO(schema) *schema = NULL;
    EXPECT_OK(extend(bytes_of(FIELDS("\"z\":{\"type\":\"date\"},\"n\":{\"type\":\"i64\"},"
                                     "\"a\":{\"type\":\"keyword\",\"multi\":true}")),
                     &schema));
    ck_assert_uint_eq(schema->field_count, COUNT_OF(names));
    for (uint32_t i = 0; i < COUNT_OF(names); i++) {
        const struct field *field = schema_find(schema, bytes_of(names[i]));
        ck_assert_ptr_eq(field, &schema->fields[i]);
        ck_assert_uint_eq(field->number, i);
        ck_assert_int_eq(field->was_added, i >= 5);
    }
    ck_assert(schema->key == 1 && schema->content_hash == 2 && schema->retention_seconds == 60);
    ck_assert_str_eq(schema->fields[0].stemmer, "english");
    ck_assert_uint_eq(schema->fields[3].max_overlays, 3);
    ck_assert(schema->fields[6].multi && schema->fields[6].max_overlays == DEFAULT_MAX_OVERLAYS);
    ck_assert_ptr_eq(schema_field(schema, SOFT_DELETE_FIELD), &schema->soft_delete);
}
END_TEST

START_TEST(restating_changes_nothing)
{
    AUTO(schema) *schema = NULL;
    EXPECT_OK(extend(bytes_of(FIELDS("\"late\":{\"type\":\"text\"}")), &schema));
    SCOPED(buffer) whole = {0};
    schema_write_json(schema, &whole);
    struct bytes additions[] = {bytes_of("{}"), bytes_of(original), buffer_contents(&whole)};
    for (size_t i = 0; i < COUNT_OF(additions); i++) {
        AUTO(schema) *again = NULL;
        EXPECT_OK(schema_extend(schema, parsed(additions[i]), &again, &error));
        ck_assert(are_same(schema, again));
    }
}
END_TEST

START_TEST(max_overlays_and_retention_can_change)
{
    AUTO(schema) *schema = NULL;
    EXPECT_OK(extend(bytes_of("{\"soft_delete_retention_seconds\":0,"
                              "\"fields\":{\"n\":{\"type\":\"i64\",\"max_overlays\":0}}}"),
                     &schema));
    ck_assert_uint_eq(schema->retention_seconds, 0);
    ck_assert(schema->fields[3].max_overlays == 0 && !schema->fields[3].was_added);
}
END_TEST

START_TEST(other_changes_are_refused)
{
    static const char *const cases[][2] = {
        {"[]", "expected an object"},
        {"{\"feilds\":{}}", "unknown member \"feilds\""},
        {"{\"key\":\"hash\"}", "\"key\" cannot change"},
        {"{\"key\":\"absent\"}", "not among the \"fields\""},
        {"{\"content_hash\":\"n\"}", "\"content_hash\" cannot change"},
        {"{\"soft_delete_retention_seconds\":-1}", "from 0 to 4294967295"},
        {"{\"soft_delete_retention_seconds\":4294967296}", "from 0 to 4294967295"},
        {FIELDS("\"n\":{\"type\":\"u64\"}"), "\"n\" exists already"},
        {FIELDS("\"n\":{\"type\":\"i64\",\"multi\":true}"), "\"n\" exists already"},
        {FIELDS("\"n\":{\"type\":\"i64\",\"stored\":false}"), "\"n\" exists already"},
        {FIELDS("\"n\":{\"type\":\"i64\",\"max_overlays\":1025}"), "from 0 to 1024"},
        {FIELDS("\"text\":{\"type\":\"text\"}"), "\"text\" exists already"},
        {FIELDS("\"x\":{\"type\":\"int\"}"), "unknown type \"int\""},
        {FIELDS("\"x\":{\"type\":\"i64\"},\"x\":{\"type\":\"i64\"}"), "\"x\" is given twice"},
        {FIELDS("\"raw.x\":{\"type\":\"i64\"}"), "lies inside \"raw\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_FAILURE(try_addition(bytes_of(cases[i][0])), VARVE_INVALID, cases[i][1]);
}
END_TEST

static varve_status grow_to(uint32_t field_count, struct schema **schema)
{
    SCOPED(buffer) text = {0};
    buffer_text(&text, "{\"fields\":{\"id\":{\"type\":\"keyword\"}");
    for (uint32_t i = 5; i < field_count; i++)
        buffer_printf(&text, ",\"f%u\":{\"type\":\"bool\"}", i);
    buffer_text(&text, "}}");
    return extend(buffer_contents(&text), schema);
}

START_TEST(the_hidden_field_follows_the_most_fields)
{
    AUTO(schema) *schema = NULL;
    EXPECT_FAILURE(grow_to(MAX_FIELDS + 1, &schema), VARVE_LIMIT, "the limit is 1024");
    EXPECT_OK(grow_to(MAX_FIELDS, &schema));
    uint32_t count = 0;
    EACH_FIELD (field, schema)
        EXPECT(field->number == count++, "field %u is out of turn", field->number);
    ck_assert_uint_eq(count, MAX_FIELDS + 1);
    ck_assert_ptr_null(schema_find(schema, schema->soft_delete.name));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, new_fields_come_last);
    tcase_add_test(tests, restating_changes_nothing);
    tcase_add_test(tests, max_overlays_and_retention_can_change);
    tcase_add_test(tests, other_changes_are_refused);
    tcase_add_test(tests, the_hidden_field_follows_the_most_fields);
}
