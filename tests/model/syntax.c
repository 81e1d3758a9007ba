/* What each form of the two query syntaxes means, on a handful of documents. */
#include "tests/support/fixture.h"

static const char *const bodies[] = {"red fox", "red hen", "blue fox jumps", "fox red", "a a b"};

struct example {
    bool is_strict;
    const char *text;
    /* The numbers of the documents that match, or the start of the error. */
    const char *expected;
};

static const struct example examples[] = {
    {true, "red fox", "0123"},
    {true, "red AND fox", "03"},
    {true, "red && fox || jumps", "023"},
    {true, "hen OR blue AND fox", "12"},
    {true, "(hen OR blue) AND fox", "2"},
    {true, "NOT red", "24"},
    {true, "NOT NOT red", "013"},
    {true, "fox NOT red", "2"},
    {true, "fox AND NOT red", "2"},
    {true, "hen OR NOT red", "124"},
    {true, "NOT red AND NOT fox", "4"},
    {true, "+fox -blue hen", "03"},
    {true, "\"red fox\"", "0"},
    {true, "\"red fox\"~1", "0"},
    {true, "\"red fox\"~2", "03"},
    {true, "\"blue jumps\"~1", "2"},
    {true, "\"a a\"", "4"},
    {true, "\"b b\"~9", ""},
    {true, "ju* he*", "12"},
    {true, "body:(hen jumps)", "12"},
    {true, "`body`:hen^2.5", "1"},
    {true, "title:red", ""},
    {true, "body:*", "01234"},
    {true, "*", "01234"},
    {true, "and or not", ""},
    {true, "red\\:", "013"},
    {true, "", "query: position 1:"},
    {true, "red AND", "query: position 8:"},
    {true, "OR red", "query: position 1:"},
    {true, "é (red", "query: position 3:"},
    {true, "red)", "query: position 4:"},
    {true, "red \"fox", "query: position 5:"},
    {true, "red colour:fox", "query: position 5:"},
    {true, "f*x", "query: position 2:"},
    {true, "fox^x", "query: position 5:"},
    {true, "\"a b\"~1001", "query: position 7:"},
    {true, "fox\\", "query: position 4:"},
    {false, "", "01234"},
    {false, " \t", "01234"},
    {false, "?!", ""},
    {false, "RED +fox", "023"},
    {false, "-red", "24"},
    {false, "fox - red", "0123"},
    {false, "--hen", "1"},
    {false, "\"red fox\" hen", "01"},
    {false, "\u201Cred fox\u201D", "0"},
    {false, "\"red fox", "0123"},
    {false, "fox -\"fox red\"", "02"},
    {false, "(hen AND", "1"},
    {false, "hen\xFF", "1"},
};

static void fill(struct fixture *fixture)
{
    fixture_create(fixture, unsynced_ops());
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        apply(fixture, "{\"add\":{\"id\":%zu,\"body\":\"%s\"}}", i, bodies[i]);
}

static varve_status find(varve_snapshot *snapshot, bool is_strict, const char *text, char *found)
{
    varve_request request = {.size = sizeof request, .limit = 10};
    *(is_strict ? &request.query : &request.text) = text;
    varve_results *results = NULL;
    TRY(varve_snapshot_search(snapshot, &request, &results, &last_error));
    for (size_t number = 0; number < COUNT_OF(bodies); number++)
        for (size_t i = 0; i < varve_results_count(results); i++)
            if (varve_results_hit(results, i)->key[0] == (char)('0' + number))
                *found++ = (char)('0' + number);
    *found = '\0';
    varve_results_free(results);
    return VARVE_OK;
}

START_TEST(each_form_means_what_the_manual_says)
{
    SCOPED(fixture) fixture;
    fill(&fixture);
    varve_snapshot *snapshot = take_snapshot(&fixture);
    for (const struct example *example = examples; example < examples + COUNT_OF(examples);
         example++) {
        char found[COUNT_OF(bodies) + 1];
        bool fails = find(snapshot, example->is_strict, example->text, found) != VARVE_OK;
        bool agrees =
            fails ? example->expected[0] == 'q' &&
                        bytes_start_with(bytes_of(last_error.message), bytes_of(example->expected))
                  : strcmp(found, example->expected) == 0;
        ck_assert_msg(agrees, "%s gave: %s", example->text, fails ? last_error.message : found);
    }
    varve_snapshot_release(snapshot);
}
END_TEST

START_TEST(no_text_fails_in_the_search_box_or_upsets_the_parser)
{
    static const char *const pieces[] = {
        "red", "fox", " ", " ", "\"", "(", ")", "+",    "-",  "AND",    "OR", "NOT", ":", "body",
        "*",   "^",   "~", "2", "\\", "`", "é", "\xC3", "用", "\u3000", "[",  "&&",  "!"};
    SCOPED(fixture) fixture;
    fill(&fixture);
    varve_snapshot *snapshot = take_snapshot(&fixture);
    uint64_t random = seed_for(_i);
    for (int round = 0; round < 20000; round++) {
        SCOPED(buffer) text = {0};
        for (uint32_t left = random_below(&random, 10); left > 0; left--)
            buffer_text(&text, pieces[random_below(&random, COUNT_OF(pieces))]);
        buffer_u8(&text, '\0');
        char found[COUNT_OF(bodies) + 1];
        MUST(find(snapshot, false, (const char *)text.data, found));
        varve_status status = find(snapshot, true, (const char *)text.data, found);
        REQUIRE(status == VARVE_OK || status == VARVE_BAD_QUERY, "%s: %s", text.data,
                last_error.message);
    }
    varve_snapshot_release(snapshot);
}
END_TEST

START_TEST(queries_past_the_limits_are_refused)
{
    static const struct {
        const char *piece;
        int count;
        varve_status status;
    } excesses[] = {{"(", 10000, VARVE_BAD_QUERY},  {"NOT ", 10000, VARVE_BAD_QUERY},
                    {"a ", 10000, VARVE_LIMIT},     {"a* ", 600, VARVE_LIMIT},
                    {"body:* ", 2000, VARVE_LIMIT}, {"a", 70000, VARVE_LIMIT}};
    SCOPED(fixture) fixture;
    fill(&fixture);
    varve_snapshot *snapshot = take_snapshot(&fixture);
    for (size_t i = 0; i < COUNT_OF(excesses); i++) {
        SCOPED(buffer) text = {0};
        for (int left = excesses[i].count; left > 0; left--)
            buffer_text(&text, excesses[i].piece);
        buffer_append(&text, "a", sizeof "a");
        char found[COUNT_OF(bodies) + 1];
        EXPECT(excesses[i].status, find(snapshot, true, (const char *)text.data, found));
        ck_assert_ptr_nonnull(strstr(last_error.message, "limit"));
    }
    varve_snapshot_release(snapshot);
}
END_TEST

START_TEST(a_quoted_phrase_passes_over_fields_without_positions)
{
    SCOPED(fixture) fixture;
    fill(&fixture);
    apply(&fixture, "{\"upsert\":{\"id\":1,\"notes\":\"fox and red\"}}");
    varve_snapshot *snapshot = take_snapshot(&fixture);
    char found[COUNT_OF(bodies) + 1];
    for (int is_strict = 0; is_strict < 2; is_strict++) {
        MUST(find(snapshot, is_strict, "\"red fox\"", found));
        ck_assert_str_eq(found, "0");
        MUST(find(snapshot, is_strict, "red-fox", found));
        ck_assert_str_eq(found, "01");
    }
    EXPECT(VARVE_BAD_QUERY, find(snapshot, true, "notes:\"red fox\"", found));
    varve_snapshot_release(snapshot);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_form_means_what_the_manual_says);
    tcase_add_test(tests, no_text_fails_in_the_search_box_or_upsets_the_parser);
    tcase_add_test(tests, a_quoted_phrase_passes_over_fields_without_positions);
    tcase_add_test(tests, queries_past_the_limits_are_refused);
}

int main(void)
{
    return run_tests("syntax", add_tests);
}
