/* Searches give what the definitions give, and pruning changes nothing. */
#include <math.h>
#include <stdio.h>

#include "tests/model/oracle.h"

#define MOST_DOCUMENTS 16000
#define QUERIES 120

static const char *const no_fields[] = {NULL};

static varve_results *search(varve_snapshot *snapshot, const char *query, uint32_t limit,
                             bool exhaustive)
{
    varve_request request = {.size = sizeof request,
                             .query = query,
                             .fields = no_fields,
                             .limit = limit,
                             .count = true,
                             .exhaustive = exhaustive};
    varve_results *results = NULL;
    MUST(varve_snapshot_search(snapshot, &request, &results, &last_error));
    return results;
}

static void check_against_oracle(const varve_results *all, const char *query, const double *scores,
                                 uint32_t count)
{
    size_t expected = 0;
    for (uint32_t i = 0; i < count; i++)
        expected += !(scores[i] < 0);
    REQUIRE(varve_results_count(all) == expected && varve_results_total(all) == expected,
            "%s: %zu hits and a total of %" PRIu64 ", not %zu", query, varve_results_count(all),
            varve_results_total(all), expected);
    for (size_t i = 0; i < expected; i++) {
        const varve_hit *hit = varve_results_hit(all, i);
        double score = scores[strtoul(hit->key, NULL, 10)];
        REQUIRE(isnan(score) || fabs(hit->score - score) <= 1e-5 * score,
                "%s: %s scores %g, not %g", query, hit->key, hit->score, score);
        REQUIRE(i == 0 || hit[-1].score >= hit->score, "%s: the hits are out of order", query);
    }
}

static void check_pruned(varve_snapshot *snapshot, const char *query, uint32_t limit,
                         const varve_results *all)
{
    varve_results *best = search(snapshot, query, limit, false);
    REQUIRE(varve_results_count(best) == LESSER(limit, varve_results_count(all)),
            "%s: too few hits", query);
    for (size_t i = 0; i < varve_results_count(best); i++) {
        const varve_hit *hit = varve_results_hit(best, i);
        const varve_hit *wanted = varve_results_hit(all, i);
        REQUIRE(strcmp(hit->key, wanted->key) == 0 && hit->score == wanted->score,
                "%s: hit %zu of %u is %s, not %s", query, i, limit, hit->key, wanted->key);
    }
    varve_results_free(best);
}

static void check_queries(struct oracle *oracle, struct fixture *fixture)
{
    static double scores[MOST_DOCUMENTS];
    varve_snapshot *snapshot = take_snapshot(fixture);
    for (int i = 0; i < QUERIES; i++) {
        SCOPED(buffer) text = {0};
        oracle_query(oracle, &text, scores);
        const char *query = (const char *)text.data;
        varve_results *all = search(snapshot, query, MOST_DOCUMENTS, true);
        check_against_oracle(all, query, scores, oracle->count);
        for (uint32_t limit = 1; limit <= 100; limit *= 10)
            check_pruned(snapshot, query, limit, all);
        varve_results_free(all);
    }
    varve_snapshot_release(snapshot);
}

static void add_segment(struct oracle *oracle, struct fixture *fixture, uint32_t rows,
                        uint32_t long_one_in)
{
    struct transaction *transaction = begin(fixture);
    for (uint32_t i = 0; i < rows; i++)
        oracle_add(oracle, transaction, random_below(&oracle->random, long_one_in) == 0 ? 2500 : 5);
    MUST(try_commit(transaction));
}

static void delete_document(struct transaction *transaction, const char *key)
{
    char operation[32];
    snprintf(operation, sizeof operation, "{\"delete\":%s}", key);
    MUST(try_stage(transaction, operation));
}

static void delete_some(struct oracle *oracle, struct fixture *fixture)
{
    struct transaction *transaction = begin(fixture);
    for (uint32_t i = 0; i < oracle->count; i++) {
        if (random_below(&oracle->random, 10) >= 3)
            continue;
        char key[16];
        snprintf(key, sizeof key, "%u", i);
        delete_document(transaction, key);
        oracle->documents[i].is_live = false;
    }
    MUST(try_commit(transaction));
}

/* Each segment's bounds are made for its own average length, and these differ a thousandfold. */
START_TEST(results_follow_the_definitions)
{
    SCOPED(fixture) fixture;
    SCOPED(oracle) oracle;
    fixture_create(&fixture, unsynced_ops());
    oracle_start(&oracle, seed_for(_i), MOST_DOCUMENTS);
    add_segment(&oracle, &fixture, 10000, UINT32_MAX);
    add_segment(&oracle, &fixture, 3, 1);
    add_segment(&oracle, &fixture, 600, 12);
    add_segment(&oracle, &fixture, 1, UINT32_MAX);
    add_segment(&oracle, &fixture, 3000, 1000);
    oracle_count_words(&oracle, true);
    check_queries(&oracle, &fixture);

    delete_some(&oracle, &fixture);
    MUST(try_merge(&fixture, false));
    check_queries(&oracle, &fixture);

    MUST(try_compact(&fixture));
    oracle_count_words(&oracle, false);
    check_queries(&oracle, &fixture);
}
END_TEST

START_TEST(reordered_fields_follow_the_definitions)
{
    SCOPED(fixture) fixture;
    SCOPED(oracle) oracle;
    fixture_create_with(&fixture, unsynced_ops(),
                        "{\"key\":\"id\",\"fields\":{\"id\":{\"type\":\"keyword\"},"
                        "\"title\":{\"type\":\"text\",\"boost\":2,\"reorder\":true},"
                        "\"body\":{\"type\":\"text\",\"reorder\":true}}}");
    oracle_start(&oracle, seed_for(_i), MOST_DOCUMENTS);
    add_segment(&oracle, &fixture, 5000, 1000);
    /* Only in the first segment do the two fields have different orders. */
    MUST(try_reorder(&fixture, "title", NEVER));
    add_segment(&oracle, &fixture, 1000, UINT32_MAX);
    delete_some(&oracle, &fixture);
    MUST(try_reorder(&fixture, NULL, NEVER));
    oracle_count_words(&oracle, true);
    check_queries(&oracle, &fixture);
}
END_TEST

START_TEST(deleting_the_best_rows_leaves_the_next_best)
{
    SCOPED(fixture) fixture;
    SCOPED(oracle) oracle;
    fixture_create(&fixture, unsynced_ops());
    oracle_start(&oracle, seed_for(_i), MOST_DOCUMENTS);
    add_segment(&oracle, &fixture, 1000, UINT32_MAX);
    varve_snapshot *snapshot = take_snapshot(&fixture);
    varve_results *before = search(snapshot, "w0 w1", 210, false);
    varve_snapshot_release(snapshot);
    struct transaction *transaction = begin(&fixture);
    for (size_t i = 0; i < 200; i++)
        delete_document(transaction, varve_results_hit(before, i)->key);
    MUST(try_commit(transaction));

    snapshot = take_snapshot(&fixture);
    varve_results *after = search(snapshot, "w0 w1", 10, false);
    ck_assert_uint_eq(varve_results_count(after), 10);
    for (size_t i = 0; i < 10; i++)
        ck_assert_str_eq(varve_results_hit(after, i)->key, varve_results_hit(before, 200 + i)->key);
    varve_results_free(before);
    varve_results_free(after);
    varve_snapshot_release(snapshot);
}
END_TEST

/* Exact words could fill the page, which spares the text its other readings, but not the filter. */
START_TEST(a_filter_keeps_its_typos_beside_an_unfinished_word)
{
    SCOPED(fixture) fixture;
    fixture_create(&fixture, unsynced_ops());
    apply(&fixture, "{\"add\":{\"id\":0,\"title\":\"marbled\",\"body\":\"harbour\"}}");
    apply(&fixture, "{\"add\":{\"id\":1,\"title\":\"marble\",\"body\":\"harbour wall\"}}");
    apply(&fixture, "{\"add\":{\"id\":2,\"title\":\"slate\",\"body\":\"old harbour wall\"}}");
    apply(&fixture, "{\"add\":{\"id\":3,\"title\":\"slate\",\"body\":\"harbours\"}}");
    varve_snapshot *snapshot = take_snapshot(&fixture);
    varve_results *results = search_for_keys(
        snapshot, (varve_request){.text = "harbour",
                                  .prefix = true,
                                  .filter = _i == 0 ? "title:marble~1" : "-title:marble~1",
                                  .limit = 1});
    ck_assert_uint_eq(hit_number(results, 0), _i == 0 ? 0 : 2);
    varve_results_free(results);
    varve_snapshot_release(snapshot);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, results_follow_the_definitions);
    tcase_add_test(tests, reordered_fields_follow_the_definitions);
    tcase_add_test(tests, deleting_the_best_rows_leaves_the_next_best);
    tcase_add_loop_test(tests, a_filter_keeps_its_typos_beside_an_unfinished_word, 0, 2);
}

int main(void)
{
    return run_tests("ranking", add_tests);
}
