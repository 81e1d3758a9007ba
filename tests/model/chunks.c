/* Searches of chunked fields give what the definitions give: documents, each scored by its best
 * chunks, and naming those that matched. */
#include <fcntl.h>
#include <math.h>
#include <stdio.h>

#include "io/format/text/text.h"
#include "tests/model/chunk_oracle.h"

#define MOST_DOCUMENTS 4000
#define QUERIES 100
#define RANK_BELOW 6000

static const char *const no_fields[] = {NULL};

static varve_results *search(varve_snapshot *snapshot, varve_request request)
{
    request.size = sizeof request;
    request.fields = no_fields;
    request.count = true;
    varve_results *results = NULL;
    MUST(varve_snapshot_search(snapshot, &request, &results, &last_error));
    return results;
}

static uint32_t number_of(const varve_results *results, size_t hit)
{
    return (uint32_t)strtoul(varve_results_hit(results, hit)->key, NULL, 10);
}

static bool is_near(double found, double expected)
{
    return fabs(found - expected) <= 1e-5 * expected;
}

/* One request, and the oracle's answer to it. */
struct trial {
    const struct corpus *corpus;
    struct random_query query;
    /* Neither kind of clause adds to a score, or names a chunk. */
    struct random_query filter;
    struct buffer filter_text;
    varve_request request;
    size_t match_count;
    double scores[MOST_DOCUMENTS];
    double *text_scores;
};

static void trial_clear(struct trial *trial)
{
    random_query_clear(&trial->query);
    random_query_clear(&trial->filter);
    buffer_clear(&trial->filter_text);
    free(trial->text_scores);
}

static void add_filter(struct trial *trial, uint64_t *random)
{
    random_query_make(&trial->filter, random);
    buffer_printf(&trial->filter_text, "+rank:<%d +%s%c", RANK_BELOW,
                  (const char *)trial->filter.text.data, '\0');
    trial->request.filter = (const char *)trial->filter_text.data;
}

static void trial_make(struct trial *trial, struct corpus *corpus)
{
    trial->corpus = corpus;
    trial->text_scores = calloc(BUFFER_COUNT(&corpus->texts, struct text), sizeof(double));
    random_query_make(&trial->query, &corpus->random);
    trial->request.query = (const char *)trial->query.text.data;
    if (random_below(&corpus->random, 3) == 0)
        add_filter(trial, &corpus->random);
    for (uint32_t number = 0; number < DOCUMENT_COUNT(corpus); number++) {
        bool passes = !trial->request.filter ||
                      (DOCUMENTS(corpus)[number].rank < RANK_BELOW &&
                       corpus_score(corpus, &trial->filter, number, trial->text_scores) >= 0);
        trial->scores[number] =
            passes ? corpus_score(corpus, &trial->query, number, trial->text_scores) : MISS;
        trial->match_count += trial->scores[number] >= 0;
    }
}

static double expected_score(const struct trial *trial, const struct document *document,
                             const varve_chunk *chunk)
{
    const struct text *texts = TEXTS(trial->corpus);
    for (uint32_t i = document->first_text; i < document->end_text; i++)
        if (texts[i].ordinal == chunk->ordinal &&
            strcmp(text_field_names[texts[i].field], chunk->field) == 0)
            return trial->text_scores[i];
    return MISS;
}

/* Of equal scores, the earlier field comes first, and then the lower ordinal. */
static bool comes_before(const varve_chunk *a, const varve_chunk *b)
{
    int order = strcmp(a->field, b->field);
    if (a->score != b->score)
        return a->score > b->score;
    return order != 0 ? order < 0 : a->ordinal < b->ordinal;
}

static void check_chunks(const struct trial *trial, const varve_results *results, size_t hit)
{
    const char *query = trial->request.query;
    uint32_t number = number_of(results, hit);
    const struct document *document = &DOCUMENTS(trial->corpus)[number];
    size_t named = 0;
    double least = 0;
    for (const varve_chunk *chunk; (chunk = varve_results_chunk(results, hit, named)); named++) {
        double score = expected_score(trial, document, chunk);
        REQUIRE(is_near(chunk->score, score), "%s: %s %u of document %u scores %g, not %g", query,
                chunk->field, chunk->ordinal, number, chunk->score, score);
        REQUIRE(named == 0 || comes_before(chunk - 1, chunk), "%s: chunks are out of order", query);
        least = score;
    }
    size_t matching = 0;
    size_t better = 0;
    for (uint32_t i = document->first_text; i < document->end_text; i++) {
        matching += trial->text_scores[i] >= 0;
        better += trial->text_scores[i] > least && !is_near(trial->text_scores[i], least);
    }
    REQUIRE(named == LESSER(matching, MAX_HIT_CHUNKS) && better <= named,
            "%s: document %u names %zu chunks, not the best of %zu", query, number, named,
            matching);
}

static void check_hits(const struct trial *trial, const varve_results *results, size_t limit)
{
    const char *query = trial->request.query;
    REQUIRE(varve_results_count(results) == LESSER(limit, trial->match_count) &&
                varve_results_total(results) == trial->match_count,
            "%s: %zu hits and a total of %" PRIu64 ", not %zu", query, varve_results_count(results),
            varve_results_total(results), trial->match_count);
    for (size_t i = 0; i < varve_results_count(results); i++) {
        const varve_hit *hit = varve_results_hit(results, i);
        double score = trial->scores[number_of(results, i)];
        REQUIRE(is_near(hit->score, score), "%s: %s scores %g, not %g", query, hit->key, hit->score,
                score);
        check_chunks(trial, results, i);
    }
}

/* `some` is a page of `all`, from its hit `offset` on. */
static void expect_same_hits(const varve_results *some, const varve_results *all, size_t offset,
                             const char *query)
{
    for (size_t i = 0; i < varve_results_count(some); i++) {
        const varve_hit *hit = varve_results_hit(some, i);
        const varve_hit *wanted = varve_results_hit(all, offset + i);
        REQUIRE(wanted && strcmp(hit->key, wanted->key) == 0 && hit->score == wanted->score,
                "%s: hit %zu should not be %s, at %g", query, offset + i, hit->key, hit->score);
    }
}

static void check_ranking(const struct trial *trial, varve_snapshot *snapshot)
{
    varve_request request = trial->request;
    request.limit = MOST_DOCUMENTS;
    request.exhaustive = true;
    varve_results *all = search(snapshot, request);
    check_hits(trial, all, request.limit);
    for (size_t i = 1; i < varve_results_count(all); i++)
        REQUIRE(varve_results_hit(all, i - 1)->score >= varve_results_hit(all, i)->score,
                "%s: the hits are out of order", request.query);
    request.exhaustive = false;
    for (request.limit = 1; request.limit <= 100; request.limit *= 10) {
        request.offset = request.limit == 10 && trial->match_count >= 13 ? 3 : 0;
        varve_results *best = search(snapshot, request);
        check_hits(trial, best, request.limit);
        expect_same_hits(best, all, request.offset, request.query);
        varve_results_free(best);
    }
    varve_results_free(all);
}

static void check_sorted(const struct trial *trial, varve_snapshot *snapshot)
{
    const struct document *documents = DOCUMENTS(trial->corpus);
    varve_request request = trial->request;
    request.limit = 10;
    request.sort = (const char *const[]){"rank", NULL};
    varve_results *results = search(snapshot, request);
    check_hits(trial, results, request.limit);
    for (size_t i = 0; i < varve_results_count(results); i++) {
        size_t lower = 0;
        uint32_t rank = documents[number_of(results, i)].rank;
        for (uint32_t number = 0; number < DOCUMENT_COUNT(trial->corpus); number++)
            lower += trial->scores[number] >= 0 && documents[number].rank < rank;
        REQUIRE(lower == i, "%s: hit %zu should come at %zu", request.query, i, lower);
    }
    varve_results_free(results);
}

static void check_queries(struct corpus *corpus, struct fixture *fixture)
{
    varve_snapshot *snapshot = take_snapshot(fixture);
    for (int i = 0; i < QUERIES; i++) {
        SCOPED(trial) trial = {0};
        trial_make(&trial, corpus);
        check_ranking(&trial, snapshot);
        check_sorted(&trial, snapshot);
    }
    varve_snapshot_release(snapshot);
}

/* One body in `long_one_in` has hundreds of chunks. The others have fewer than `chunk_limit`. */
static void add_segment(struct corpus *corpus, struct fixture *fixture, uint32_t rows,
                        uint32_t chunk_limit, uint32_t long_one_in)
{
    uint64_t *random = &corpus->random;
    struct transaction *transaction = begin(fixture);
    for (uint32_t i = 0; i < rows; i++) {
        bool is_long = random_below(random, long_one_in) == 0;
        uint32_t body_chunks = is_long ? 600 : random_below(random, chunk_limit);
        corpus_add(corpus, body_chunks, random_below(random, chunk_limit) / 2);
        corpus_stage(corpus, DOCUMENT_COUNT(corpus) - 1, transaction);
    }
    MUST(try_commit(transaction));
}

static void delete_document(struct transaction *transaction, uint32_t number)
{
    char operation[32];
    snprintf(operation, sizeof operation, "{\"delete\":%u}", number);
    MUST(try_stage(transaction, operation));
}

/* A long run of rows goes, and some of the rest. */
static void delete_some(struct corpus *corpus, struct fixture *fixture)
{
    struct transaction *transaction = begin(fixture);
    for (uint32_t number = 0; number < DOCUMENT_COUNT(corpus); number++) {
        if (number / 400 != 1 && random_below(&corpus->random, 10) >= 2)
            continue;
        delete_document(transaction, number);
        DOCUMENTS(corpus)[number].is_live = false;
    }
    MUST(try_commit(transaction));
}

/* A merge may put rows in another order, so ties go by rank. */
static void expect_same_answer(varve_snapshot *snapshot, varve_snapshot *fresh, const char *query)
{
    varve_request request = {
        .query = query, .limit = 100, .sort = (const char *const[]){"_score", "rank", NULL}};
    varve_results *results[] = {search(snapshot, request), search(fresh, request)};
    AUTO_FREE char *found = NULL;
    AUTO_FREE char *expected = NULL;
    MUST(varve_results_json(results[0], &found, &last_error));
    MUST(varve_results_json(results[1], &expected, &last_error));
    REQUIRE(strcmp(strstr(found, "\"total\""), strstr(expected, "\"total\"")) == 0,
            "%s: the answer is not that of a fresh build", query);
    varve_results_free(results[0]);
    varve_results_free(results[1]);
}

static void check_against_fresh_build(struct corpus *corpus, struct fixture *fixture)
{
    SCOPED(fixture) fresh;
    fixture_create_with(&fresh, unsynced_ops(), chunk_schema);
    struct transaction *transaction = begin(&fresh);
    for (uint32_t number = 0; number < DOCUMENT_COUNT(corpus); number++)
        if (DOCUMENTS(corpus)[number].is_live)
            corpus_stage(corpus, number, transaction);
    MUST(try_commit(transaction));
    varve_snapshot *snapshots[] = {take_snapshot(fixture), take_snapshot(&fresh)};
    for (int i = 0; i < QUERIES; i++) {
        SCOPED(random_query) query = {0};
        random_query_make(&query, &corpus->random);
        expect_same_answer(snapshots[0], snapshots[1], (const char *)query.text.data);
    }
    varve_snapshot_release(snapshots[0]);
    varve_snapshot_release(snapshots[1]);
}

/* The third segment has no chunk at all, and the fourth has them in few rows. The second round is
 * reordered. */
START_TEST(results_follow_the_definitions)
{
    SCOPED(fixture) fixture;
    SCOPED(corpus) corpus = {.random = seed_for(_i)};
    fixture_create_with(&fixture, unsynced_ops(), chunk_schema);
    add_segment(&corpus, &fixture, 1500, 6, UINT32_MAX);
    add_segment(&corpus, &fixture, 3, 6, 1);
    add_segment(&corpus, &fixture, 40, 1, UINT32_MAX);
    add_segment(&corpus, &fixture, 300, 1, 100);
    add_segment(&corpus, &fixture, 500, 4, 250);
    corpus_count_words(&corpus, true);
    delete_some(&corpus, &fixture);

    /* The body gets one order, and the other two share another. */
    if (_i == 1) {
        MUST(try_reorder(&fixture, "body", NEVER));
        MUST(try_reorder(&fixture, NULL, NEVER));
    }
    check_queries(&corpus, &fixture);

    MUST(try_merge(&fixture, false));
    check_queries(&corpus, &fixture);

    MUST(try_compact(&fixture));
    corpus_count_words(&corpus, false);
    check_queries(&corpus, &fixture);
    check_against_fresh_build(&corpus, &fixture);
    MUST(varve_verify(fixture.path, &(varve_verify_options){.size = sizeof(varve_verify_options)},
                      &last_error));
}
END_TEST

static void add_body(struct transaction *transaction, uint32_t number, const char *chunk,
                     uint32_t count)
{
    SCOPED(buffer) json = {0};
    buffer_printf(&json, "{\"add\":{\"id\":%u,\"body\":[", number);
    for (uint32_t i = 0; i < count; i++)
        buffer_printf(&json, "%s\"%s\"", i > 0 ? "," : "", chunk);
    buffer_append(&json, "]}}", sizeof "]}}");
    MUST(try_stage(transaction, (const char *)json.data));
}

START_TEST(one_document_cannot_crowd_out_the_rest)
{
    static const char *const queries[] = {"red", "red fox", "red AND fox", "\"red fox\"", "re*"};
    SCOPED(fixture) fixture;
    fixture_create_with(&fixture, unsynced_ops(), chunk_schema);
    struct transaction *transaction = begin(&fixture);
    add_body(transaction, 0, "red fox red fox", 700);
    for (uint32_t number = 1; number < 30; number++)
        add_body(transaction, number, "a red fox ran far off", 2);
    MUST(try_commit(transaction));
    varve_snapshot *snapshot = take_snapshot(&fixture);
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        varve_results *results =
            search(snapshot, (varve_request){.query = queries[i], .limit = 10});
        ck_assert_uint_eq(varve_results_total(results), 30);
        ck_assert_uint_eq(varve_results_count(results), 10);
        for (uint32_t hit = 0; hit < 10; hit++)
            ck_assert_uint_eq(number_of(results, hit), hit);
        ck_assert_uint_eq(varve_results_chunk(results, 0, MAX_HIT_CHUNKS - 1)->ordinal,
                          MAX_HIT_CHUNKS - 1);
        ck_assert_ptr_null(varve_results_chunk(results, 0, MAX_HIT_CHUNKS));
        varve_results_free(results);
    }
    varve_snapshot_release(snapshot);
}
END_TEST

START_TEST(clauses_cross_chunks_and_phrases_do_not)
{
    SCOPED(fixture) fixture;
    fixture_create_with(&fixture, unsynced_ops(), chunk_schema);
    apply(&fixture, "{\"add\":{\"id\":1,\"body\":[\"big red\",\"fox den\"]}}");
    varve_snapshot *snapshot = take_snapshot(&fixture);
    ck_assert_uint_eq(count_matches(snapshot, "red AND fox"), 1);
    ck_assert_uint_eq(count_matches(snapshot, "red NOT fox"), 0);
    ck_assert_uint_eq(count_matches(snapshot, "\"red big\"~2"), 1);
    ck_assert_uint_eq(count_matches(snapshot, "\"red fox\""), 0);
    ck_assert_uint_eq(count_matches(snapshot, "\"big den\"~1000"), 0);
    varve_snapshot_release(snapshot);
}
END_TEST

START_TEST(deleting_the_best_rows_leaves_the_next_best)
{
    SCOPED(fixture) fixture;
    SCOPED(corpus) corpus = {.random = seed_for(_i)};
    fixture_create_with(&fixture, unsynced_ops(), chunk_schema);
    add_segment(&corpus, &fixture, 1000, 6, 200);
    varve_request request = {.query = _i == 0 ? "body:w0" : "w0 w1", .limit = 210};
    varve_snapshot *snapshot = take_snapshot(&fixture);
    varve_results *before = search(snapshot, request);
    varve_snapshot_release(snapshot);
    struct transaction *transaction = begin(&fixture);
    for (size_t i = 0; i < 200; i++)
        delete_document(transaction, number_of(before, i));
    MUST(try_commit(transaction));

    request.limit = 10;
    snapshot = take_snapshot(&fixture);
    varve_results *after = search(snapshot, request);
    ck_assert_uint_eq(varve_results_count(after), 10);
    expect_same_hits(after, before, 200, request.query);
    varve_results_free(before);
    varve_results_free(after);
    varve_snapshot_release(snapshot);
}
END_TEST

static void search_damaged(varve_snapshot *snapshot, uint64_t *random)
{
    SCOPED(random_query) query = {0};
    random_query_make(&query, random);
    varve_request request = {
        .size = sizeof request, .query = (const char *)query.text.data, .limit = 10, .count = true};
    varve_results *results = NULL;
    varve_status status = varve_snapshot_search(snapshot, &request, &results, &last_error);
    REQUIRE(status == VARVE_OK || status == VARVE_CORRUPT, "%s", last_error.message);
    varve_results_free(results);
}

/* A query checks no page, so such damage may just be other values. Run this under a sanitizer. */
START_TEST(a_damaged_table_of_chunks_is_read_safely)
{
    const uint32_t rows = 60;
    SCOPED(fixture) fixture;
    SCOPED(corpus) corpus = {.random = seed_for(_i)};
    fixture_create_with(&fixture, unsynced_ops(), chunk_schema);
    add_segment(&corpus, &fixture, rows, 6, 20);
    varve_snapshot *snapshot = take_snapshot(&fixture);
    AUTO(view) *head = writer_head(fixture.writer);
    const struct segment *segment = head->segments[0]->segment;
    const struct text_section *text = text_section_of(
        segment_section(segment, schema_find(head->schema, bytes_of("body")), REPRESENTATION_TEXT));
    const struct mapping *mapping = segment->artifact.mapping;
    AUTO_CLOSE int fd = open(mapping->path, O_WRONLY | O_CLOEXEC);
    for (int round = 0; round < 2000; round++) {
        const uint8_t *entry =
            text->chunk_ends + random_below(&corpus.random, rows) * sizeof(uint32_t);
        uint32_t sound = load_u32(entry);
        uint32_t wrong = random_below(&corpus.random, round % 4 == 0 ? UINT32_MAX : text->rows);
        REQUIRE(pwrite(fd, &wrong, sizeof wrong, entry - mapping->bytes.data) > 0, "cannot write");
        search_damaged(snapshot, &corpus.random);
        REQUIRE(pwrite(fd, &sound, sizeof sound, entry - mapping->bytes.data) > 0, "cannot write");
    }
    varve_snapshot_release(snapshot);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, results_follow_the_definitions, PLAIN_OR_SANITIZED(0, 1), 2);
    tcase_add_test(tests, one_document_cannot_crowd_out_the_rest);
    tcase_add_test(tests, clauses_cross_chunks_and_phrases_do_not);
    tcase_add_loop_test(tests, deleting_the_best_rows_leaves_the_next_best, 0, 2);
    tcase_add_test(tests, a_damaged_table_of_chunks_is_read_safely);
}

int main(void)
{
    return run_tests("chunks", add_tests);
}
