/* When a field is trained, what may happen meanwhile, and what it can be trained on. */
#include <math.h>
#include <sched.h>
#include <stdio.h>

#include "daemon/maintenance/background.h"
#include "daemon/maintenance/retire.h"
#include "daemon/maintenance/steering.h"
#include "io/base/pause.h"
#include "tests/support/cloud.h"

#define KEYS 1000

#define DENSE "\"type\":\"dense\",\"dim\":12,"
#define BINARY "\"type\":\"binary\",\"dim\":72,"

/* One for each method that is trained. */
static const char *const trained_options[] = {
    DENSE "\"method\":\"ivf_tq\",\"train_after\":200",
    DENSE "\"method\":\"scann\",\"metric\":\"l2\",\"train_after\":200",
    BINARY "\"method\":\"ivf\",\"train_after\":200",
    BINARY "\"method\":\"scann\",\"train_after\":200",
};

static struct fixture fixture;
static struct cloud cloud;
static uint64_t random_state;

static void start(const char *options)
{
    random_state = seed_for(0);
    cloud_create(&cloud, &fixture, unsynced_ops(), options, KEYS, &random_state);
}

static void check_index(void)
{
    cloud_check_index(&cloud, &fixture, &random_state);
}

static void finish(void)
{
    ck_assert_msg(!pause_hook, "a pause point was never reached");
    check_index();
    fixture_restart(&fixture);
    check_index();
    MUST(writer_retire(fixture.writer, &last_error));
    ck_assert_uint_eq(files_on_disk(&fixture), files_of_head(&fixture));
    cloud_clear(&cloud);
    fixture_clear(&fixture);
}

static void put(uint32_t first, uint32_t end)
{
    cloud_commit_upserts(&cloud, &fixture, first, end, &random_state);
}

/* Returns the model's fingerprint. */
static uint64_t expect_all_encoded(uint64_t trained_on)
{
    struct vector_status status = vector_status_of(&fixture);
    ck_assert_uint_eq(status.trained_on, trained_on);
    ck_assert_uint_eq(status.encoded, status.vectors);
    return status.fingerprint;
}

static void expect_untrained(void)
{
    struct vector_status status = vector_status_of(&fixture);
    ck_assert(status.vectors > 0 && status.encoded == 0 && status.fingerprint == 0);
    varve_snapshot *snapshot = take_snapshot(&fixture);
    struct cloud_search search = {.near = {.probes = 1, .rerank = 1}, .limit = 10};
    ck_assert(cloud_check_search(&cloud, snapshot, search, &random_state) == 1);
    varve_snapshot_release(snapshot);
}

START_TEST(it_begins_at_train_after_and_again_at_fourfold_growth)
{
    start(trained_options[_i]);
    put(0, 199);
    /* Dead rows do not count. */
    put(0, 50);
    MUST(try_maintain(&fixture));
    expect_untrained();
    put(199, 200);
    expect_untrained();
    MUST(try_maintain(&fixture));
    uint64_t first = expect_all_encoded(200);
    check_index();

    put(200, 799);
    ck_assert_uint_eq(expect_all_encoded(200), first);
    MUST(try_maintain(&fixture));
    ck_assert_uint_eq(expect_all_encoded(200), first);
    put(799, 800);
    MUST(try_maintain(&fixture));
    ck_assert_uint_ne(expect_all_encoded(800), first);
    finish();
}
END_TEST

/* It takes more dimensions than elsewhere to keep other clusters well apart from the first. */
static const char *const drifting_options[] = {
    "\"type\":\"dense\",\"dim\":32,\"method\":\"ivf_tq\",\"train_after\":200",
    "\"type\":\"dense\",\"dim\":32,\"method\":\"scann\",\"metric\":\"dot\",\"train_after\":200",
    "\"type\":\"binary\",\"dim\":128,\"method\":\"ivf\",\"train_after\":200",
};

static uint64_t fill_and_train(const char *options)
{
    start(options);
    fixture.writer->settings.compaction_threshold = 0.3;
    put(0, KEYS);
    MUST(try_train(&fixture));
    return expect_all_encoded(KEYS);
}

/* Returns how often the model changed. */
static unsigned replace_every_row(void)
{
    unsigned changes = 0;
    for (uint32_t first = 0; first < KEYS; first += KEYS / 10) {
        uint64_t before = expect_all_encoded(KEYS);
        put(first, first + KEYS / 10);
        MUST(try_maintain(&fixture));
        changes += expect_all_encoded(KEYS) != before;
    }
    return changes;
}

START_TEST(it_begins_again_once_most_vectors_are_unlike_the_first)
{
    fill_and_train(drifting_options[_i]);
    ck_assert_uint_eq(replace_every_row(), 0);
    cloud_move_centres(&cloud, &random_state);
    ck_assert_uint_eq(replace_every_row(), 1);
    ck_assert_uint_eq(replace_every_row(), 0);
    finish();
}
END_TEST

/* In one cluster about the origin, they are no further from the centroids than the first were. */
START_TEST(it_begins_again_once_most_vectors_are_much_shorter)
{
    start("\"type\":\"dense\",\"dim\":32,\"method\":\"scann\",\"metric\":\"l2\"");
    cloud_scale_centres(&cloud, 0);
    put(0, KEYS);
    MUST(try_train(&fixture));
    uint64_t first_model = expect_all_encoded(KEYS);
    cloud.scale = 1.0F / 8;
    put(0, KEYS);
    MUST(try_compact(&fixture));
    MUST(try_maintain(&fixture));
    ck_assert_uint_ne(expect_all_encoded(KEYS), first_model);
    finish();
}
END_TEST

/* The unlike vectors are merged with each other, or in steps with those that they replace. */
START_TEST(merges_do_not_hide_that_vectors_are_unlike_the_first)
{
    uint64_t first_model = fill_and_train(drifting_options[0]);
    cloud_move_centres(&cloud, &random_state);
    for (uint32_t first = 0; first < KEYS; first += KEYS / 4) {
        put(first, first + KEYS / 4);
        if (_i > 0)
            MUST(try_merge(&fixture, _i == 2));
    }
    MUST(try_merge(&fixture, true));
    ck_assert_uint_eq(expect_all_encoded(KEYS), first_model);
    fixture_restart(&fixture);
    MUST(try_maintain(&fixture));
    ck_assert_uint_ne(expect_all_encoded(KEYS), first_model);
    finish();
}
END_TEST

START_TEST(with_train_after_0_it_waits_to_be_asked)
{
    start(DENSE "\"train_after\":0,\"leaves\":7");
    put(0, KEYS);
    MUST(try_maintain(&fixture));
    expect_untrained();
    MUST(try_train(&fixture));
    ck_assert_uint_eq(vector_status_of(&fixture).leaves, 7);
    uint64_t fingerprint = expect_all_encoded(KEYS);
    cloud_move_centres(&cloud, &random_state);
    put(0, KEYS);
    MUST(try_maintain(&fixture));
    ck_assert_uint_eq(expect_all_encoded(KEYS), fingerprint);
    finish();
}
END_TEST

START_TEST(it_waits_while_maintenance_is_paused)
{
    start(trained_options[0]);
    MUST(steering_pause(fixture.writer, true, &last_error));
    put(0, 300);
    MUST(try_maintain(&fixture));
    expect_untrained();
    MUST(steering_pause(fixture.writer, false, &last_error));
    MUST(try_maintain(&fixture));
    expect_all_encoded(300);
    finish();
}
END_TEST

START_TEST(rewrites_and_backups_keep_the_model)
{
    start(trained_options[_i]);
    put(0, 150);
    put(150, 300);
    MUST(try_train(&fixture));
    uint64_t fingerprint = expect_all_encoded(300);
    put(100, 500);

    SCOPED(fixture) copy;
    fixture_start(&copy, unsynced_ops());
    varve_snapshot *snapshot = take_snapshot(&fixture);
    MUST(varve_snapshot_backup(snapshot, copy.path, NULL, &last_error));
    varve_snapshot_release(snapshot);
    struct vector_status copied = vector_status_of(&copy);
    ck_assert(copied.fingerprint == fingerprint && copied.encoded == copied.vectors);
    cloud_check_index(&cloud, &copy, &random_state);

    MUST(try_merge(&fixture, false));
    ck_assert_uint_eq(expect_all_encoded(300), fingerprint);
    cloud_commit_deletes(&cloud, &fixture, 400, 450);
    MUST(try_purge(&fixture));
    ck_assert_uint_eq(expect_all_encoded(300), fingerprint);
    ck_assert_uint_eq(vector_status_of(&fixture).vectors, 450);
    finish();
}
END_TEST

static uint64_t disk_bytes(const char *cause)
{
    varve_snapshot *snapshot = take_snapshot(&fixture);
    AUTO_FREE char *text = NULL;
    MUST(varve_snapshot_status(snapshot, &text, &last_error));
    varve_snapshot_release(snapshot);
    AUTO(json_parser) *parser = json_parser_new(0);
    const struct json *json = NULL;
    MUST(json_parse(parser, bytes_of(text), &json, &last_error));
    return json_member_u64(json_member(json, "disk"), cause);
}

START_TEST(replaced_codes_are_dead_bytes_until_a_compaction)
{
    start(trained_options[0]);
    put(0, 100);
    MUST(try_train(&fixture));
    /* Only this segment has codes in its own file. */
    put(100, KEYS);
    ck_assert_uint_eq(disk_bytes("dead_bytes"), 0);
    MUST(try_train(&fixture));
    uint64_t fingerprint = expect_all_encoded(KEYS);
    uint64_t dead = disk_bytes("dead_bytes");
    uint64_t live = disk_bytes("live_bytes");
    ck_assert_uint_ge(dead, (KEYS - 100) * (uint64_t)(cloud.type.dim + 32));

    MUST(try_compact(&fixture));
    ck_assert_uint_eq(disk_bytes("dead_bytes"), 0);
    ck_assert_uint_lt(disk_bytes("live_bytes"), live + dead / 2);
    ck_assert_uint_eq(expect_all_encoded(KEYS), fingerprint);
    finish();
}
END_TEST

/* The segment comes with no codes, or with those of the model before. */
static void expect_encoded_soon(uint64_t trained_on)
{
    struct vector_status status = vector_status_of(&fixture);
    ck_assert_uint_lt(status.encoded, status.vectors);
    check_index();
    fixture_restart(&fixture);
    MUST(try_maintain(&fixture));
    ck_assert_uint_eq(expect_all_encoded(trained_on), status.fingerprint);
}

static void fill(bool has_model)
{
    start(trained_options[0]);
    put(0, 150);
    if (has_model)
        MUST(try_train(&fixture));
    put(100, 300);
}

START_TEST(a_transaction_may_span_a_training)
{
    fill(_i % 2);
    fixture.writer->settings.batch_bytes = 4 * KIB;
    struct transaction *transaction = begin(&fixture);
    for (uint32_t key = 250; key < 400; key++)
        cloud_upsert(&cloud, transaction, key, &random_state);
    if (_i >= 2)
        MUST(transaction_prepare(transaction, &last_error));
    MUST(try_train(&fixture));
    MUST(try_commit(transaction));
    expect_encoded_soon(300);
    finish();
}
END_TEST

static enum pause_point held_point;
static void (*intervention)(void);

static void intervene(enum pause_point point)
{
    if (point != held_point)
        return;
    pause_hook = NULL;
    intervention();
}

static void intervene_at(enum pause_point point, void (*what)(void))
{
    held_point = point;
    intervention = what;
    pause_hook = intervene;
}

static const enum pause_point training_points[] = {PAUSE_MODEL_TRAINED, PAUSE_CODES_BUILT};

static uint64_t fingerprint_before;

/* The first segment dies altogether. */
static void write_and_delete(void)
{
    ck_assert_uint_eq(vector_status_of(&fixture).fingerprint, fingerprint_before);
    put(280, 350);
    cloud_commit_deletes(&cloud, &fixture, 0, 120);
    check_index();
}

START_TEST(writes_go_on_meanwhile)
{
    fill(_i % 2);
    fingerprint_before = vector_status_of(&fixture).fingerprint;
    intervene_at(training_points[_i / 2], write_and_delete);
    MUST(try_train(&fixture));
    /* The second segment and the new one. The dead one only waits to be removed. */
    ck_assert_uint_ge(vector_status_of(&fixture).encoded, 200 + 70);
    check_index();
    MUST(try_compact(&fixture));
    ck_assert_uint_ne(expect_all_encoded(300), fingerprint_before);
    finish();
}
END_TEST

static void run_lane(enum lane lane)
{
    bool has_run = false;
    MUST(background_step(fixture.writer, lane, &has_run, &last_error));
    ck_assert(has_run);
}

static void merge_in_the_background(void)
{
    uint32_t before = fixture.writer->head->segment_count;
    while (fixture.writer->head->segment_count >= before)
        run_lane(LANE_LIGHT);
}

/* So many small segments are due for a merge, and their vectors for a training. */
static void fill_with_small_segments(bool has_model)
{
    start(trained_options[1]);
    put(0, 40);
    if (has_model)
        MUST(try_train(&fixture));
    for (uint32_t first = 40; first < 300; first += 20)
        put(first, first + 20);
}

static void train_in_the_background(void)
{
    run_lane(LANE_HEAVY);
    expect_all_encoded(300);
}

START_TEST(a_merge_may_span_a_training)
{
    fill_with_small_segments(_i % 2);
    intervene_at(_i < 2 ? PAUSE_REWRITE_STARTED : PAUSE_REWRITE_BUILT, train_in_the_background);
    merge_in_the_background();
    expect_encoded_soon(300);
    finish();
}
END_TEST

START_TEST(a_training_may_span_a_merge)
{
    fill_with_small_segments(_i % 2);
    intervene_at(training_points[_i / 2], merge_in_the_background);
    run_lane(LANE_HEAVY);
    check_index();
    MUST(try_maintain(&fixture));
    expect_all_encoded(300);
    finish();
}
END_TEST

static pthread_t administrator;

static void *cancel_all(void *unused)
{
    SCOPED(buffer) ids = {0};
    MUST(steering_cancel(fixture.writer, EVERY_JOB, &ids, &last_error));
    return unused;
}

static void cancel_from_another_thread(void)
{
    ck_assert(pthread_create(&administrator, NULL, cancel_all, NULL) == 0);
    for (bool is_cancelled = false; !is_cancelled; sched_yield()) {
        LOCKED(&fixture.writer->state_lock);
        is_cancelled = fixture.writer->upkeep.tickets->is_cancelled;
    }
}

START_TEST(a_cancelled_training_changes_nothing)
{
    fill(true);
    uint64_t fingerprint = expect_all_encoded(150);
    size_t files = files_on_disk(&fixture);
    intervene_at(training_points[_i], cancel_from_another_thread);
    EXPECT(VARVE_CANCELLED, try_train(&fixture));
    ck_assert(!pause_hook && pthread_join(administrator, NULL) == 0);
    ck_assert_uint_eq(expect_all_encoded(150), fingerprint);
    ck_assert_uint_eq(files_on_disk(&fixture), files);
    finish();
}
END_TEST

static void expect_refusal(const char *words)
{
    EXPECT(VARVE_INVALID, try_train(&fixture));
    REQUIRE(strstr(last_error.message, words) && strstr(last_error.message, "\"vector\""), "%s",
            last_error.message);
}

START_TEST(too_few_vectors_are_refused_with_the_number_needed)
{
    start(trained_options[_i]);
    expect_refusal("has 0 vectors");
    put(0, FEWEST_TRAINING_VECTORS);
    cloud_commit_deletes(&cloud, &fixture, 0, 1);
    expect_refusal("needs at least");
    expect_untrained();
    put(0, 1);
    MUST(try_train(&fixture));
    expect_all_encoded(FEWEST_TRAINING_VECTORS);
    finish();
}
END_TEST

START_TEST(each_leaf_needs_a_vector)
{
    start(DENSE "\"method\":\"scann\",\"leaves\":100,\"train_after\":50");
    put(0, 99);
    expect_refusal("at least 100");
    MUST(try_maintain(&fixture));
    expect_untrained();
    put(99, 100);
    MUST(try_maintain(&fixture));
    expect_all_encoded(100);
    finish();
}
END_TEST

START_TEST(some_methods_need_no_training)
{
    start(_i == 0 ? DENSE "\"method\":\"tq\"" : DENSE "\"method\":\"flat\"");
    put(0, 100);
    expect_refusal("needs no training");
    ck_assert_uint_eq(vector_status_of(&fixture).encoded, _i == 0 ? 100 : 0);
    finish();
}
END_TEST

/* Of one vector, or of three. Others come afterwards. */
START_TEST(duplicates_can_be_trained_on)
{
    start(trained_options[_i / 2]);
    uint32_t distinct = _i % 2 ? 3 : 1;
    put(0, distinct);
    struct transaction *transaction = begin(&fixture);
    for (uint32_t key = distinct; key < 400; key++) {
        cloud.rows[key] = cloud.rows[key % distinct];
        memcpy(cloud_vector(&cloud, key, 0), cloud_vector(&cloud, key % distinct, 0),
               cloud.type.dim * sizeof(float));
        cloud_stage_row(&cloud, transaction, key);
    }
    MUST(try_commit(transaction));
    MUST(try_train(&fixture));
    check_index();
    put(400, 600);
    expect_all_encoded(400);
    finish();
}
END_TEST

/* The defaults find most of the nearest, unless the values' squares leave the range of a float.
 * Even then, the pages are full and the scores are right. */
static void train_and_search(const char *options, float scale)
{
    start(options);
    cloud.scale = scale;
    put(0, 400);
    if (vector_needs_training(&cloud.type))
        MUST(try_train(&fixture));
    varve_snapshot *snapshot = take_snapshot(&fixture);
    double sum = 0;
    for (uint32_t group = 0; group < CLOUD_GROUPS; group++)
        sum += cloud_check_search(&cloud, snapshot, (struct cloud_search){group, .limit = 10},
                                  &random_state);
    varve_snapshot_release(snapshot);
    bool is_extreme = scale < 1e-12F || scale > 1e12F;
    REQUIRE(is_extreme || sum > 0.85 * CLOUD_GROUPS, "%s, times %g: the recall is %.2f", options,
            scale, sum / CLOUD_GROUPS);
    finish();
}

static const char *const dense_methods[] = {"ivf_tq", "scann", "tq"};

static void train_dense(const char *method, const char *metric, uint32_t dim, float scale)
{
    char options[128];
    snprintf(options, sizeof options,
             "\"type\":\"dense\",\"dim\":%u,\"method\":\"%s\",\"metric\":\"%s\"", dim, method,
             metric);
    train_and_search(options, scale);
}

START_TEST(values_may_be_huge_or_tiny)
{
    static const int exponents[] = {-140, -70, -30, 30, 55, 124};
    /* Each size meets each metric and each method, though not every pair of them. */
    int size = _i / 3;
    train_dense(dense_methods[(_i + size) % 3], metric_names[_i % 3], 16,
                ldexpf(1, exponents[size]));
}
END_TEST

START_TEST(one_dimension_is_enough)
{
    train_dense(dense_methods[_i % 3], metric_names[_i / 3], 1, 1);
}
END_TEST

START_TEST(one_byte_is_enough)
{
    train_and_search(_i ? "\"type\":\"binary\",\"dim\":8,\"method\":\"ivf\""
                        : "\"type\":\"binary\",\"dim\":8,\"method\":\"scann\"",
                     1);
}
END_TEST

static void add_tests(TCase *tests)
{
    int methods = COUNT_OF(trained_options);
    tcase_add_loop_test(tests, it_begins_at_train_after_and_again_at_fourfold_growth, 0, methods);
    tcase_add_loop_test(tests, it_begins_again_once_most_vectors_are_unlike_the_first, 0,
                        PLAIN_OR_SANITIZED(COUNT_OF(drifting_options), 1));
    tcase_add_test(tests, it_begins_again_once_most_vectors_are_much_shorter);
    tcase_add_loop_test(tests, merges_do_not_hide_that_vectors_are_unlike_the_first, 0, 3);
    tcase_add_test(tests, with_train_after_0_it_waits_to_be_asked);
    tcase_add_test(tests, it_waits_while_maintenance_is_paused);
    tcase_add_loop_test(tests, rewrites_and_backups_keep_the_model, 0, methods);
    tcase_add_test(tests, replaced_codes_are_dead_bytes_until_a_compaction);
    tcase_add_loop_test(tests, a_transaction_may_span_a_training, 0, 4);
    tcase_add_loop_test(tests, writes_go_on_meanwhile, 0, 4);
    tcase_add_loop_test(tests, a_merge_may_span_a_training, 0, 4);
    tcase_add_loop_test(tests, a_training_may_span_a_merge, 0, 4);
    tcase_add_loop_test(tests, a_cancelled_training_changes_nothing, 0, 2);
    tcase_add_loop_test(tests, too_few_vectors_are_refused_with_the_number_needed, 0, methods);
    tcase_add_test(tests, each_leaf_needs_a_vector);
    tcase_add_loop_test(tests, some_methods_need_no_training, 0, 2);
    tcase_add_loop_test(tests, duplicates_can_be_trained_on, 0, 2 * methods);
    tcase_add_loop_test(tests, values_may_be_huge_or_tiny, 0, 18);
    tcase_add_loop_test(tests, one_dimension_is_enough, 0, PLAIN_OR_SANITIZED(9, 3));
    tcase_add_loop_test(tests, one_byte_is_enough, 0, 2);
}

int main(void)
{
    return run_tests("training", add_tests);
}
