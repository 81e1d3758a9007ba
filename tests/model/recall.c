/* Untuned, each approximate method finds 95% of the ten nearest while scoring few vectors exactly,
 * and goes on finding them through filters, deletes and the replacement of every row, and in
 * data that misleads its estimates. */
#include <stdio.h>

#include "io/simd/vectors.h"
#include "tests/support/cloud.h"

#define KEYS 5000
#define QUERIES 48
#define HITS 10
#define LEAST_RECALL 0.95
/* The queries of the hardest cases lie in so many clusters, which are gone. */
#define EMPTIED_GROUPS 3
/* More than the hits, so that they would be all of a held-out vector's neighbours. */
#define COPIES 12
#define COPY_ROUNDS 8
#define CHUNKS 12

#define DENSE(method, metric) \
    "\"type\":\"dense\",\"dim\":32,\"method\":\"" method "\",\"metric\":\"" metric "\""

/* The first two are enough for the sanitizers. */
static const char *const options[] = {
    DENSE("ivf_tq", "cosine"),
    DENSE("scann", "dot"),
    "\"type\":\"binary\",\"dim\":128,\"method\":\"scann\"",
    DENSE("ivf_tq", "dot"),
    DENSE("ivf_tq", "l2") ",\"encoding\":\"u8\"",
    DENSE("scann", "cosine") ",\"encoding\":\"f16\"",
    DENSE("scann", "l2"),
    DENSE("tq", "cosine"),
    DENSE("tq", "dot"),
    DENSE("tq", "l2"),
    "\"type\":\"binary\",\"dim\":128,\"method\":\"ivf\"",
    DENSE("ivf_tq", "cosine") ",\"multi\":true",
};

static struct fixture fixture;
static struct cloud cloud;
static uint64_t random_state;

static const struct vector_kernels *real_kernels;
static uint64_t scored_exactly;
/* Reranking scores one row at a time, and the exact scan many. */
static uint64_t scored_singly;

static bool count_scores(const struct vector_type *type, const float *query, const uint8_t *values,
                         const uint32_t *numbers, uint32_t count, float *scores)
{
    scored_exactly += count;
    scored_singly += count == 1;
    return real_kernels->score(type, query, values, numbers, count, scores);
}

static void count_distances(size_t bytes, const uint8_t *query, const uint8_t *values,
                            const uint32_t *numbers, uint32_t count, float *scores)
{
    scored_exactly += count;
    real_kernels->score_bits(bytes, query, values, numbers, count, scores);
}

static void watch_kernels(void)
{
    static struct vector_kernels counting;
    real_kernels = vector_kernels;
    counting = *real_kernels;
    counting.score = count_scores;
    counting.score_bits = count_distances;
    vector_kernels = &counting;
}

/* The queries come from the first `groups` clusters. */
static double measure_recall(const char *what, struct cloud_search search, uint32_t groups)
{
    varve_snapshot *snapshot = take_snapshot(&fixture);
    search.limit = HITS;
    scored_exactly = 0;
    scored_singly = 0;
    double sum = 0;
    for (uint32_t query = 0; query < QUERIES; query++) {
        search.group = query % groups;
        sum += cloud_check_search(&cloud, snapshot, search, &random_state);
    }
    varve_snapshot_release(snapshot);
    printf("  %s: recall %.3f, with %" PRIu64 " exact scores a query\n", what, sum / QUERIES,
           scored_exactly / QUERIES);
    return sum / QUERIES;
}

static void expect_recall(const char *what, struct cloud_search search, uint32_t groups)
{
    double recall = measure_recall(what, search, groups);
    REQUIRE(recall >= LEAST_RECALL, "%s: the recall is %.3f", what, recall);
}

static void expect_recall_from_codes(const char *what)
{
    expect_recall(what, (struct cloud_search){0}, CLOUD_GROUPS);
    /* With so few vectors, a hard query rightly turns to the exact scan. */
    REQUIRE(scored_exactly > 0 && scored_exactly < QUERIES * KEYS / 2,
            "%s: the codes did not spare the exact scores", what);
}

static void delete_rows(uint32_t shades_below, uint32_t groups_below)
{
    struct transaction *transaction = begin(&fixture);
    for (uint32_t key = 0; key < KEYS; key++)
        if (cloud.rows[key].shade < shades_below || cloud.rows[key].group < groups_below)
            cloud_delete(&cloud, transaction, key, "delete");
    MUST(try_commit(transaction));
}

static void check_fresh_index(void)
{
    expect_recall_from_codes("fresh");
    struct cloud_search hasty = {.near.probes = 1};
    /* TQ has only one leaf. */
    hasty.near.rerank = vector_needs_training(&cloud.type) ? 0 : HITS;
    ck_assert_double_lt(measure_recall("told to do little", hasty, CLOUD_GROUPS), LEAST_RECALL);
    expect_recall("a filter of 1%", (struct cloud_search){.shades_below = 1}, CLOUD_GROUPS);
    expect_recall("a filter of 25%", (struct cloud_search){.shades_below = 25}, CLOUD_GROUPS);
    expect_recall("the neighbourhood filtered out",
                  (struct cloud_search){.groups_from = EMPTIED_GROUPS}, EMPTIED_GROUPS);
}

static void check_churn(void)
{
    delete_rows(30, 0);
    expect_recall_from_codes("30% deleted");
    cloud_commit_upserts(&cloud, &fixture, 0, KEYS, &random_state);
    expect_recall_from_codes("every row replaced");
    delete_rows(0, EMPTIED_GROUPS);
    expect_recall("the neighbourhood deleted", (struct cloud_search){0}, EMPTIED_GROUPS);
    MUST(try_merge(&fixture, true));
    expect_recall("and compacted away", (struct cloud_search){0}, EMPTIED_GROUPS);
}

static void start(const char *field_options, uint32_t keys, int round)
{
    random_state = seed_for(round);
    setlinebuf(stdout);
    puts(field_options);
    cloud_create(&cloud, &fixture, unsynced_ops(), field_options, keys, &random_state);
}

static void train_and_watch(void)
{
    if (vector_needs_training(&cloud.type))
        MUST(try_train(&fixture));
    watch_kernels();
}

static void finish(void)
{
    vector_kernels = real_kernels;
    cloud_clear(&cloud);
    fixture_clear(&fixture);
}

START_TEST(the_defaults_find_the_nearest)
{
    start(options[_i], KEYS, _i);
    cloud_commit_upserts(&cloud, &fixture, 0, KEYS / 4, &random_state);
    cloud_commit_upserts(&cloud, &fixture, KEYS / 4, KEYS, &random_state);
    train_and_watch();
    uint64_t fingerprint = vector_status_of(&fixture).fingerprint;
    check_fresh_index();
    check_churn();
    ck_assert_uint_eq(vector_status_of(&fixture).fingerprint, fingerprint);
    finish();
}
END_TEST

/* Each vector is that of so many rows in succession. */
static void commit_copies(uint32_t copies)
{
    struct transaction *transaction = begin(&fixture);
    for (uint32_t key = 0; key < cloud.keys; key++) {
        if (key % copies == 0) {
            cloud_upsert(&cloud, transaction, key, &random_state);
            continue;
        }
        cloud.rows[key] = cloud.rows[key - 1];
        memcpy(cloud_vector(&cloud, key, 0), cloud_vector(&cloud, key - 1, 0),
               cloud.type.dim * sizeof(float));
        cloud_stage_row(&cloud, transaction, key);
    }
    MUST(try_commit(transaction));
}

static void draw_alike_chunks(uint32_t key)
{
    cloud.rows[key] = (struct cloud_row){.exists = true, .count = CHUNKS};
    float topic[CLOUD_MOST_DIM];
    cloud_draw(&cloud, 0, &random_state, topic);
    for (uint32_t ordinal = 0; ordinal < CHUNKS; ordinal++) {
        float *chunk = cloud_vector(&cloud, key, ordinal);
        cloud_draw(&cloud, 0, &random_state, chunk);
        for (uint32_t i = 0; i < cloud.type.dim; i++)
            chunk[i] = topic[i] + chunk[i] / 16;
    }
}

/* Training finds about one probe enough, though a new query's neighbours lie in many leaves. */
static void expect_wider_search(void)
{
    train_and_watch();
    struct cloud_search hasty = {.near.probes = 1};
    ck_assert_double_lt(measure_recall("one probe", hasty, 1), 0.8);
    expect_recall("new queries", (struct cloud_search){0}, 1);
}

START_TEST(copies_do_not_narrow_the_search)
{
    start(options[_i], KEYS, _i);
    cloud_scale_centres(&cloud, 0);
    commit_copies(COPIES);
    train_and_watch();
    /* A query finds all ten or none, so it takes many to tell. */
    double sum = 0;
    for (unsigned round = 0; round < COPY_ROUNDS; round++)
        sum += measure_recall("copies", (struct cloud_search){0}, CLOUD_GROUPS);
    ck_assert_double_ge(sum / COPY_ROUNDS, LEAST_RECALL);
    finish();
}
END_TEST

/* With shorter vectors, most searches would turn exact whatever the probes. */
START_TEST(alike_chunks_do_not_narrow_the_search)
{
    start("\"type\":\"dense\",\"dim\":128,\"multi\":true", KEYS / CHUNKS, 0);
    cloud_scale_centres(&cloud, 0);
    cloud_allow_vectors(&cloud, CHUNKS);
    struct transaction *transaction = begin(&fixture);
    for (uint32_t key = 0; key < cloud.keys; key++) {
        draw_alike_chunks(key);
        cloud_stage_row(&cloud, transaction, key);
    }
    MUST(try_commit(transaction));
    expect_wider_search();
    finish();
}
END_TEST

/* No estimate rules any of them out, and the exact scan is the cheaper way to score them all. */
START_TEST(reranking_gives_up_among_very_many_equal_vectors)
{
    start(_i == 0 ? DENSE("tq", "l2") : DENSE("ivf_tq", "l2"), KEYS, _i);
    commit_copies(KEYS / 2);
    train_and_watch();
    ck_assert(measure_recall("two vectors", (struct cloud_search){0}, CLOUD_GROUPS) == 1);
    ck_assert_uint_le(scored_exactly / QUERIES, 2 * (uint64_t)KEYS);
    ck_assert_uint_gt(scored_singly, 0);
    ck_assert_uint_lt(scored_singly / QUERIES, KEYS / 8);
    finish();
}
END_TEST

/* The codes' errors exceed the gaps between neighbours. */
START_TEST(the_defaults_find_the_nearest_in_tight_clusters)
{
    start(_i == 0 ? DENSE("tq", "l2")
                  : "\"type\":\"dense\",\"dim\":8,\"method\":\"ivf_tq\",\"metric\":\"l2\"",
          KEYS, _i);
    cloud_scale_centres(&cloud, 128);
    cloud_commit_upserts(&cloud, &fixture, 0, cloud.keys, &random_state);
    train_and_watch();
    /* Most of these searches turn exact, which hides much of what the others miss. */
    ck_assert_double_ge(measure_recall("tight clusters", (struct cloud_search){0}, CLOUD_GROUPS),
                        0.98);
    finish();
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_defaults_find_the_nearest, 0,
                        PLAIN_OR_SANITIZED(COUNT_OF(options), 2));
    tcase_add_loop_test(tests, copies_do_not_narrow_the_search, 0, PLAIN_OR_SANITIZED(3, 1));

    tcase_add_loop_test(tests, alike_chunks_do_not_narrow_the_search, 0, PLAIN_OR_SANITIZED(1, 0));
    tcase_add_loop_test(tests, reranking_gives_up_among_very_many_equal_vectors, 0,
                        PLAIN_OR_SANITIZED(2, 1));
    tcase_add_loop_test(tests, the_defaults_find_the_nearest_in_tight_clusters, 0,
                        PLAIN_OR_SANITIZED(2, 1));
}

int main(void)
{
    return run_tests("recall", add_tests);
}
