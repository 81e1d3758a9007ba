/* Vectors in documents and in queries, by example: what comes back, and what is refused. */
#include <math.h>
#include <stdio.h>

#include "io/format/store/store.h"
#include "tests/support/fixture.h"

static const char schema[] =
    "{\"key\":\"id\",\"fields\":{\"id\":{\"type\":\"keyword\"},\"title\":{\"type\":\"text\"},"
    "\"parts\":{\"type\":\"text\",\"chunked\":true},"
    "\"each\":{\"type\":\"dense\",\"dim\":2,\"metric\":\"dot\",\"chunks_of\":\"parts\"},"
    "\"plain\":{\"type\":\"dense\",\"dim\":3},"
    "\"half\":{\"type\":\"dense\",\"dim\":3,\"encoding\":\"f16\"},"
    "\"small\":{\"type\":\"dense\",\"dim\":3,\"encoding\":\"u8\",\"metric\":\"l2\"},"
    "\"box.inner\":{\"type\":\"dense\",\"dim\":2,\"metric\":\"l2\"},"
    "\"hidden\":{\"type\":\"dense\",\"dim\":2,\"metric\":\"dot\",\"stored\":false},"
    "\"bits\":{\"type\":\"binary\",\"dim\":16}}}";

static struct fixture fixture;

static void start(void)
{
    fixture_create_with(&fixture, unsynced_ops(), schema);
}

static void finish(void)
{
    fixture_clear(&fixture);
}

static void expect_document(const char *expected)
{
    varve_snapshot *snapshot = take_snapshot(&fixture);
    AUTO_FREE char *json = NULL;
    MUST(varve_snapshot_get(snapshot, "a", 1, &json, &last_error));
    ck_assert_str_eq(json, expected);
    varve_snapshot_release(snapshot);
}

static varve_status try_near(varve_near near, varve_request request, varve_results **results)
{
    near.size = sizeof near;
    request.size = sizeof request;
    request.limit = 10;
    request.near = (const varve_near *[]){&near, NULL};
    varve_snapshot *snapshot = take_snapshot(&fixture);
    varve_status status = varve_snapshot_search(snapshot, &request, results, &last_error);
    varve_snapshot_release(snapshot);
    return status;
}

#define VALUES(...) \
    .values = (float[]){__VA_ARGS__}, .value_count = sizeof(float[]){__VA_ARGS__} / sizeof(float)

/* Each hit is spelt KEY=SCORE, and then each of its chunks /ORDINAL:SCORE. */
static void expect_hits(varve_near near, const char *expected)
{
    varve_results *results = NULL;
    MUST(try_near(near, (varve_request){0}, &results));
    SCOPED(buffer) found = {0};
    for (size_t place = 0; place < varve_results_count(results); place++) {
        const varve_hit *hit = varve_results_hit(results, place);
        buffer_printf(&found, "%s%s=%.5g", place > 0 ? " " : "", hit->key, hit->score);
        for (size_t i = 0; varve_results_chunk(results, place, i); i++)
            buffer_printf(&found, "/%u:%.5g", varve_results_chunk(results, place, i)->ordinal,
                          varve_results_chunk(results, place, i)->score);
    }
    varve_results_free(results);
    buffer_u8(&found, '\0');
    ck_assert_str_eq((const char *)found.data, expected);
}

#define SOUND_DOCUMENT                                                                      \
    "{\"id\":\"a\",\"plain\":[3,0,-4],\"half\":[0.5,1,-2],\"small\":[0,7,255],"             \
    "\"box\":{\"inner\":[1e-30,3e+38]},\"bits\":\"D/8=\",\"parts\":[\"x\",\"y\"],\"each\":" \
    "[[1,2],[0,0]]}"

START_TEST(vectors_come_back_as_their_encoding_holds_them)
{
    apply(&fixture, "{\"add\":%s}", SOUND_DOCUMENT);
    expect_document(SOUND_DOCUMENT);
    apply(&fixture,
          "{\"upsert\":{\"id\":\"a\",\"plain\":[0.10,1E2,16777217],"
          "\"half\":[0.1,2049,65519],\"small\":[1.0,2e1,0],\"hidden\":[1,2],\"bits\":[15,255]}}");
    expect_document("{\"id\":\"a\",\"plain\":[0.1,100,16777216],"
                    "\"half\":[0.099975586,2048,65504],\"small\":[1,20,0],\"bits\":\"D/8=\"}");
}
END_TEST

START_TEST(each_metric_has_its_score)
{
    apply(&fixture, "{\"add\":%s}", SOUND_DOCUMENT);
    apply(&fixture, "{\"add\":{\"id\":\"b\",\"title\":\"no vectors\"}}");
    expect_hits((varve_near){.field = "plain", VALUES(0, 0, 9)}, "a=-0.8");
    expect_hits((varve_near){.field = "small", VALUES(3, 3, 255)}, "a=-5");
    expect_hits((varve_near){.field = "box.inner", VALUES(0, 0)}, "a=-3e+38");
    expect_hits((varve_near){.field = "bits", .bits = (uint8_t[]){0x1F, 0x0F}, .byte_count = 2},
                "a=-5");
    expect_hits((varve_near){.field = "hidden", VALUES(1, 1)}, "");
}
END_TEST

START_TEST(hits_show_a_vector_only_if_it_is_named)
{
    apply(&fixture, "{\"add\":{\"id\":\"a\",\"plain\":[3,0,-4],\"small\":[1,2,3]}}");
    varve_request request = {.fields = _i ? (const char *[]){"small", NULL} : NULL};
    varve_results *results = NULL;
    MUST(try_near((varve_near){.field = "plain", VALUES(1, 0, 0)}, request, &results));
    ck_assert_str_eq(varve_results_hit(results, 0)->document,
                     _i ? "{\"small\":[1,2,3]}" : "{\"id\":\"a\"}");
    varve_results_free(results);
}
END_TEST

START_TEST(a_vector_is_stored_once)
{
    apply(&fixture, "{\"add\":{\"id\":\"a\",\"title\":\"kept\",\"plain\":[12345,23456,34567]}}");
    const struct segment *segment = fixture.writer->head->segments[0]->segment;
    SCOPED(store_reader) reader = {0};
    struct bytes stored;
    MUST(store_reader_get(&reader, segment->store, 0, &stored, &last_error));
    const float values[] = {12345, 23456, 34567};
    ck_assert(memmem(stored.data, stored.size, "kept", 4));
    ck_assert(!memmem(stored.data, stored.size, "23456", 5));
    ck_assert(!memmem(stored.data, stored.size, values, sizeof values));
    struct bytes whole = segment->artifact.whole;
    const uint8_t *first = memmem(whole.data, whole.size, values, sizeof values);
    ck_assert(first);
    struct bytes rest = bytes_from(whole, (size_t)(first + 1 - whole.data));
    ck_assert(!memmem(rest.data, rest.size, values, sizeof values));
}
END_TEST

START_TEST(an_update_keeps_the_vectors_that_it_does_not_name)
{
    struct transaction *transaction = begin(&fixture);
    MUST(try_stage(transaction, "{\"add\":{\"id\":\"a\",\"plain\":[1,2,3],\"hidden\":[0.1,2]}}"));
    /* First of a version that is still staged, and then of one in a segment. */
    MUST(try_stage(transaction, "{\"update\":{\"id\":\"a\",\"title\":\"one\"}}"));
    MUST(try_commit(transaction));
    apply(&fixture, "{\"update\":{\"id\":\"a\",\"title\":\"two\"}}");
    MUST(try_merge(&fixture, true));
    expect_document("{\"id\":\"a\",\"plain\":[1,2,3],\"title\":\"two\"}");
    expect_hits((varve_near){.field = "hidden", VALUES(10, 1)}, "a=3");
    apply(&fixture, "{\"update\":{\"id\":\"a\",\"plain\":null}}");
    expect_hits((varve_near){.field = "plain", VALUES(1, 1, 1)}, "");
    expect_hits((varve_near){.field = "hidden", VALUES(10, 1)}, "a=3");
}
END_TEST

START_TEST(hits_name_their_chunks_and_combine_them)
{
    apply(&fixture, "{\"add\":{\"id\":\"a\",\"parts\":[\"x\",\"y\"],\"each\":[[-3,1],[9,1]]}}");
    apply(&fixture, "{\"add\":{\"id\":\"b\",\"parts\":[\"x\",\"y\",\"z\"],"
                    "\"each\":[[4,1],[3,1],[5,1]]}}");
    apply(&fixture, "{\"add\":{\"id\":\"c\",\"parts\":[\"x\"],\"each\":[[7,1]]}}");
    apply(&fixture, "{\"add\":{\"id\":\"d\",\"parts\":[\"not embedded yet\"]}}");
    varve_near near = {.field = "each", VALUES(1, 0)};
    expect_hits(near, "a=9/1:9/0:-3 c=7/0:7 b=5/2:5/0:4/1:3");
    near.combine = VARVE_COMBINE_SUM;
    expect_hits(near, "b=12/2:5/0:4/1:3 c=7/0:7 a=6/1:9/0:-3");
    near.combine = VARVE_COMBINE_AVG;
    expect_hits(near, "c=7/0:7 b=4/2:5/0:4/1:3 a=3/1:9/0:-3");
}
END_TEST

static const struct {
    const char *members;
    const char *words;
} bad_members[] = {
    {"\"plain\":[1,2]", "has 2 values, but \"dim\" is 3"},
    {"\"plain\":[1,2,3,4]", "has 4 values"},
    {"\"plain\":[]", "has 0 values"},
    {"\"plain\":[1,1e39,3]", "index 1"},
    {"\"plain\":[1,2,\"3\"]", "index 2"},
    {"\"plain\":[1,null,3]", "index 1"},
    {"\"plain\":[0,-0.0,1e-60]", "all zeros"},
    {"\"plain\":\"AAAA\"", "array of numbers"},
    {"\"plain\":[[1,2,3]]", "\"multi\""},
    {"\"half\":[1,2,65520]", "index 2"},
    {"\"half\":[0,1e-9,0]", "all zeros"},
    {"\"small\":[256,0,0]", "index 0"},
    {"\"small\":[0,-1,0]", "index 1"},
    {"\"small\":[0,0,1.5]", "index 2"},
    {"\"box\":{\"inner\":[1]}", "has 1 value"},
    {"\"hidden\":[1,2,3]", "has 3 values"},
    {"\"bits\":\"AAAA\"", "has 24 bits, but \"dim\" is 16"},
    {"\"bits\":\"!!!=\"", "base64"},
    {"\"bits\":17", "base64"},
    {"\"bits\":[1,2,3]", "has 3 values"},
    {"\"bits\":[1,256]", "255"},
    {"\"parts\":[\"x\",\"y\"],\"each\":[[1,2],[3]]", "vector 1"},
    {"\"parts\":[\"x\",\"y\"],\"each\":[[1,2]]", "has 2 chunks"},
    {"\"parts\":[\"x\"],\"each\":[[1,2],[3,4]]", "has 1 chunk"},
};

static void expect_rejection(const char *verb, const char *members, const char *words)
{
    struct transaction *transaction =
        begin_with(&fixture, (struct transaction_options){.skips_bad = true});
    char operation[256];
    snprintf(operation, sizeof operation, "{\"%s\":{\"id\":\"a\",%s}}", verb, members);
    MUST(try_stage(transaction, "{\"upsert\":{\"id\":\"b\",\"plain\":[0,1,0]}}"));
    MUST(try_stage(transaction, operation));
    MUST(try_stage(transaction, "{\"upsert\":{\"id\":\"c\",\"plain\":[0,0,1]}}"));
    REQUIRE(outcome_listed(&transaction->outcome) == 1, "%s was accepted", operation);
    const struct rejected_operation *rejected =
        BUFFER_ITEMS(&transaction->outcome.rejections, struct rejected_operation);
    REQUIRE(rejected->index == 1 && rejected->code == REJECT_WRONG_TYPE &&
                strstr(rejected->message, words),
            "%s: %s", operation, rejected->message);
    MUST(try_commit(transaction));
    expect_document(SOUND_DOCUMENT);
    expect_hits((varve_near){.field = "plain", VALUES(0, 0, 1)}, "c=1 b=0 a=-0.8");
}

START_TEST(a_bad_vector_is_rejected_by_position_and_the_earlier_row_survives)
{
    apply(&fixture, "{\"add\":%s}", SOUND_DOCUMENT);
    for (size_t i = 0; i < COUNT_OF(bad_members); i++)
        expect_rejection(_i ? "update" : "upsert", bad_members[i].members, bad_members[i].words);
    if (_i)
        expect_rejection("update", "\"parts\":[\"x\",\"y\",\"z\"]", "has 3 chunks");
}
END_TEST

static void expect_refusal(varve_near near, varve_request request, const char *words)
{
    varve_results *results = NULL;
    EXPECT(VARVE_INVALID, try_near(near, request, &results));
    REQUIRE(strstr(last_error.message, words), "\"%s\" lacks \"%s\"", last_error.message, words);
}

START_TEST(a_bad_query_is_refused)
{
    if (_i)
        apply(&fixture, "{\"add\":%s}", SOUND_DOCUMENT);
    const uint8_t bits[3] = {0};
    const struct {
        varve_near near;
        const char *words;
    } cases[] = {
        {{.field = "plain", VALUES(1, 2)}, "has 2 values, but \"dim\" is 3"},
        {{.field = "plain", VALUES(1, NAN, 3)}, "index 1"},
        {{.field = "plain", VALUES(1, 2, -INFINITY)}, "index 2"},
        {{.field = "plain", VALUES(0, 0, -0.0F)}, "all zeros"},
        {{.field = "plain"}, "array of numbers"},
        {{.field = "plain", .bits = bits, .byte_count = 3}, "array of numbers"},
        {{.field = "plain", VALUES(1, 2, 3), .combine = (varve_combine)3}, "\"combine\""},
        {{.field = "half", VALUES(7e4F, 2, 3)}, "index 0"},
        {{.field = "small", VALUES(1, 2, 256)}, "index 2"},
        {{.field = "bits", .bits = bits, .byte_count = 3}, "has 24 bits"},
        {{.field = "bits", VALUES(1, 2)}, "binary"},
        {{.field = "title", VALUES(1)}, "not dense, binary or sparse"},
        {{.field = "plane", VALUES(1)}, "no field \"plane\""},
        {{VALUES(1)}, "no field"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_refusal(cases[i].near, (varve_request){0}, cases[i].words);
    varve_near sound = {.field = "plain", VALUES(1, 2, 3)};
    expect_refusal(sound, (varve_request){.text = "x", .fusion = (varve_fusion)2}, "\"fusion\"");
    expect_refusal(sound, (varve_request){.sort = (const char *[]){"id", NULL}}, "\"sort\"");
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start, finish);
    tcase_add_test(tests, vectors_come_back_as_their_encoding_holds_them);
    tcase_add_test(tests, each_metric_has_its_score);
    tcase_add_loop_test(tests, hits_show_a_vector_only_if_it_is_named, 0, 2);
    tcase_add_test(tests, a_vector_is_stored_once);
    tcase_add_test(tests, an_update_keeps_the_vectors_that_it_does_not_name);
    tcase_add_test(tests, hits_name_their_chunks_and_combine_them);
    tcase_add_loop_test(tests, a_bad_vector_is_rejected_by_position_and_the_earlier_row_survives, 0,
                        2);
    tcase_add_loop_test(tests, a_bad_query_is_refused, 0, 2);
}

int main(void)
{
    return run_tests("vector values", add_tests);
}
