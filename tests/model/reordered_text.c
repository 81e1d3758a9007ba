/* Two indexes get the same writes and rewrites, and one is reordered too. Both give the same
 * answers. */

#include "daemon/commit/fields.h"
#include "io/format/order/order.h"
#include "tests/support/fixture.h"

#define KEYS 2500
#define TOPICS 4
#define TOPIC_WORDS 4
#define QUERIES PLAIN_OR_SANITIZED(40, 15)

static const char schema[] =
    "{\"key\":\"id\",\"fields\":{\"id\":{\"type\":\"keyword\"},\"rank\":{\"type\":\"u64\"},"
    "\"shade\":{\"type\":\"u64\"},\"title\":{\"type\":\"text\",\"boost\":2,\"reorder\":true},"
    "\"body\":{\"type\":\"text\",\"chunked\":true,\"reorder\":true},"
    "\"notes\":{\"type\":\"text\",\"multi\":true},\"label\":{\"type\":\"text\"}}}";
static const char *const text_fields[] = {"title", "body", "notes", "label"};

/* Each topic's are side by side. Some begin alike, or are a slip of the hand apart. */
static const char *const words[TOPICS * TOPIC_WORDS] = {
    "lantern", "harbour", "marble", "winter", "lanterns", "harvest", "garden",  "winder",
    "landing", "harden",  "market", "silver", "pattern",  "warden",  "marbled", "sliver"};

static struct fixture plain;
static struct fixture reordered;
static uint64_t state;

static uint32_t below(uint32_t limit)
{
    return random_below(&state, limit);
}

static void write_string(uint32_t topic, struct buffer *out)
{
    buffer_u8(out, '"');
    for (uint32_t left = below(5); left > 0; left--)
        buffer_printf(out, "%s ",
                      words[below(30) == 0 ? below(COUNT_OF(words))
                                           : topic * TOPIC_WORDS + below(1 + below(TOPIC_WORDS))]);
    buffer_printf(out, "r%u\"", below(KEYS / 8));
}

/* Each field has a topic of its own, so each is best in another order. */
static void write_upsert(uint32_t key, struct buffer *out)
{
    buffer_printf(out, "{\"upsert\":{\"id\":%u,\"rank\":%u,\"shade\":%u", key, key * 7919 % 10007,
                  below(100));
    for (size_t field = 0; field < COUNT_OF(text_fields); field++) {
        bool is_array = field == 1 || field == 2;
        uint32_t topic = below(TOPICS);
        if (below(8) == 0)
            continue;
        buffer_printf(out, ",\"%s\":%s", text_fields[field], is_array ? "[" : "");
        for (uint32_t left = is_array ? 1 + below(3) : 1; left > 0; left--) {
            write_string(topic, out);
            buffer_text(out, left > 1 ? "," : is_array ? "]" : "");
        }
    }
    buffer_text(out, "}}");
}

static void write_change(uint32_t key, struct buffer *out)
{
    uint32_t choice = below(4);
    if (choice == 0)
        write_upsert(key, out);
    else if (choice == 1)
        buffer_printf(out, "{\"update\":{\"id\":%u,\"shade\":%u}}", key, below(100));
    else
        buffer_printf(out, "{\"%s\":%u}", choice == 2 ? "delete" : "soft_delete", key);
}

static void commit_to_both(void (*write)(uint32_t key, struct buffer *out), uint32_t first,
                           uint32_t end, uint32_t step)
{
    struct transaction *transactions[] = {begin(&plain), begin(&reordered)};
    for (uint32_t key = first; key < end; key += step) {
        SCOPED(buffer) operation = {0};
        write(key, &operation);
        buffer_u8(&operation, 0);
        MUST(try_stage(transactions[0], (const char *)operation.data));
        MUST(try_stage(transactions[1], (const char *)operation.data));
    }
    MUST(try_commit(transactions[0]));
    MUST(try_commit(transactions[1]));
}

static void write_clause(struct buffer *out)
{
    static const char *const endings[] = {"", "", "", "~1", "^3"};
    const char *field = text_fields[below(COUNT_OF(text_fields))];
    uint32_t word = below(COUNT_OF(words));
    uint32_t choice = below(10);
    if (choice == 0) {
        buffer_printf(out, "shade:<%u", below(100));
        return;
    }
    if (choice == 1 || below(2) == 0)
        buffer_printf(out, "%s:", field);
    if (choice == 1)
        buffer_u8(out, '*');
    else if (choice == 2)
        buffer_printf(out, "\"%s %s\"~%u", words[word], words[word ^ 1], below(2));
    else if (choice == 3)
        buffer_printf(out, "%.3s*", words[word]);
    else if (choice == 4)
        buffer_printf(out, "r%u", below(KEYS / 8));
    else
        buffer_printf(out, "%s%s", words[word], endings[below(COUNT_OF(endings))]);
}

static const char *write_query(struct buffer *out)
{
    for (uint32_t left = 1 + below(4); left > 0; left--) {
        buffer_printf(out, " %c", "    ++-"[below(7)]);
        write_clause(out);
    }
    buffer_u8(out, 0);
    return (const char *)out->data;
}

/* The first word has lost a letter, and the last is unfinished. */
static const char *write_typed_text(struct buffer *out)
{
    const char *first = words[below(COUNT_OF(words))];
    if (below(2) == 0)
        buffer_printf(out, "%.3s%s ", first, first + 3 + below(2));
    int length = 2 + (int)below(6);
    buffer_printf(out, "%.*s%c", length, words[below(COUNT_OF(words))], 0);
    return (const char *)out->data;
}

/* With a sort that leaves no ties, all that follows the generation and the time is the same. */
static void compare_replies(varve_snapshot *const *snapshots, varve_request request)
{
    static const char *const sorts[][3] = {{"_score", "rank"}, {"shade:desc", "rank"}};
    request.sort = sorts[below(COUNT_OF(sorts))];
    request.limit = 10;
    request.count = true;
    request.highlight = true;
    request.facets = (const char *const[]){"shade", NULL};
    char *replies[2];
    for (size_t i = 0; i < 2; i++) {
        varve_results *results = search_for_keys(snapshots[i], request);
        MUST(varve_results_json(results, &replies[i], &last_error));
        varve_results_free(results);
    }
    REQUIRE(strcmp(strstr(replies[0], "\"total\""), strstr(replies[1], "\"total\"")) == 0,
            "%s: the replies differ", request.query ? request.query : request.text);
    free(replies[0]);
    free(replies[1]);
}

static void compare_rankings(varve_snapshot *const *snapshots, varve_request request)
{
    request.limit = KEYS;
    varve_results *all = search_for_keys(snapshots[0], request);

    request.limit = 1U << below(8);
    request.count = true;
    /* Under a deadline, a search goes in shorter stretches. */
    request.timeout_ms = below(2) == 0 ? UINT32_MAX : 0;
    varve_results *best = search_for_keys(snapshots[1], request);
    ck_assert_uint_eq(varve_results_total(best), varve_results_count(all));
    ck_assert_uint_eq(varve_results_count(best), LESSER(varve_results_count(all), request.limit));
    for (size_t hit = 0; hit < varve_results_count(best); hit++) {
        float score = varve_results_hit(best, hit)->score;
        REQUIRE(hit_number(best, hit) == hit_number(all, hit) &&
                    score == varve_results_hit(all, hit)->score,
                "%s: hit %zu should not be %u, at %g", request.query ? request.query : request.text,
                hit, hit_number(best, hit), score);
    }
    varve_results_free(best);
    varve_results_free(all);
}

static void compare_answers(void)
{
    varve_snapshot *snapshots[] = {take_snapshot(&plain), take_snapshot(&reordered)};
    for (int i = 0; i < QUERIES; i++) {
        SCOPED(buffer) text = {0};
        SCOPED(buffer) filter = {0};
        varve_request request = {.soft_deleted = below(5) == 0};
        request.prefix = request.typos = below(4) == 0;
        request.match_all = request.prefix && below(2) == 0;
        if (request.prefix)
            request.text = write_typed_text(&text);
        else
            request.query = write_query(&text);
        request.filter = below(3) == 0 ? write_query(&filter) : NULL;
        compare_replies(snapshots, request);
        compare_rankings(snapshots, request);
    }
    varve_snapshot_release(snapshots[0]);
    varve_snapshot_release(snapshots[1]);
}

static const struct order *first_order(const char *field)
{
    const struct view *head = reordered.writer->head;
    return segment_order(head->segments[0]->segment, schema_find(head->schema, bytes_of(field)));
}

static void let_notes_be_reordered(void)
{
    AUTO(json_parser) *parser = json_parser_new(0);
    const struct json *addition = NULL;
    uint64_t generation = 0;
    MUST(json_parse(parser,
                    bytes_of("{\"fields\":{\"notes\":{\"type\":\"text\",\"multi\":true,"
                             "\"reorder\":true}}}"),
                    &addition, &last_error));
    MUST(writer_add_fields(reordered.writer, addition, &generation, &last_error));
}

START_TEST(reordering_changes_no_answer)
{
    state = seed_for(_i);
    fixture_create_with(&plain, unsynced_ops(), schema);
    fixture_create_with(&reordered, unsynced_ops(), schema);
    commit_to_both(write_upsert, 0, 2000, 1);
    MUST(try_reorder(&reordered, "title", NEVER));
    ck_assert(first_order("title") && !first_order("body"));
    compare_answers();

    commit_to_both(write_upsert, 2000, KEYS, 1);
    commit_to_both(write_change, 0, KEYS, 4);
    let_notes_be_reordered();
    MUST(try_reorder(&reordered, "body", NEVER));
    ck_assert(first_order("body") && !orders_equal(first_order("body"), first_order("title")));
    compare_answers();
    MUST(try_reorder(&reordered, NULL, NEVER));
    ck_assert(orders_equal(first_order("body"), first_order("notes")) &&
              orders_equal(first_order("body"), first_order("title")));

    commit_to_both(write_change, 1, KEYS, 8);
    MUST(try_merge(&plain, true));
    MUST(try_merge(&reordered, true));
    compare_answers();

    MUST(try_reorder(&reordered, NULL, NEVER));
    ck_assert(orders_equal(first_order("body"), first_order("title")));
    compare_answers();
    MUST(varve_verify(reordered.path, NULL, &last_error));
    fixture_clear(&plain);
    fixture_clear(&reordered);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, reordering_changes_no_answer, 0, PLAIN_OR_SANITIZED(2, 1));
}

int main(void)
{
    return run_tests("reordered_text", add_tests);
}
