/* Random writes, rewrites, trainings and restarts against a plain cloud of vectors, with `near`
 * compared on the head and on old snapshots. */
#include "daemon/maintenance/retire.h"
#include "io/base/pause.h"
#include "tests/support/cloud.h"

#define KEYS 400
#define STEPS PLAIN_OR_SANITIZED(100, 40)
#define HELD_SNAPSHOTS 4

static const char *const options[] = {
    "\"type\":\"dense\",\"dim\":19,\"method\":\"ivf_tq\",\"train_after\":100",
    ("\"type\":\"dense\",\"dim\":8,\"method\":\"scann\",\"metric\":\"dot\",\"encoding\":\"f16\","
     "\"multi\":true,\"train_after\":150"),
    ("\"type\":\"dense\",\"dim\":21,\"method\":\"ivf_tq\",\"metric\":\"l2\",\"encoding\":\"u8\","
     "\"multi\":true,\"stored\":false,\"train_after\":0"),
    "\"type\":\"dense\",\"dim\":33,\"method\":\"tq\",\"metric\":\"l2\",\"stored\":false",
    "\"type\":\"dense\",\"dim\":5,\"method\":\"flat\",\"multi\":true",
    "\"type\":\"binary\",\"dim\":72,\"method\":\"ivf\",\"multi\":true,\"train_after\":100",
    "\"type\":\"binary\",\"dim\":136,\"method\":\"scann\",\"train_after\":50",
};

static struct {
    struct fixture fixture;
    uint64_t random;
    struct cloud cloud;
    varve_snapshot *held[HELD_SNAPSHOTS];
    struct cloud held_clouds[HELD_SNAPSHOTS];
    uint32_t trainings;
} history;

static uint32_t below(uint32_t limit)
{
    return random_below(&history.random, limit);
}

static void train_if_possible(void)
{
    uint32_t vectors = 0;
    for (uint32_t key = 0; key < KEYS; key++)
        vectors += history.cloud.rows[key].exists ? history.cloud.rows[key].count : 0;
    bool can = vector_needs_training(&history.cloud.type) && vectors >= FEWEST_TRAINING_VECTORS;
    EXPECT(can ? VARVE_OK : VARVE_INVALID, try_train(&history.fixture));
    history.trainings += can;
}

static void maintain_somehow(void)
{
    uint32_t choice = below(8);
    if (choice < 2)
        MUST(try_merge(&history.fixture, choice == 1));
    else if (choice < 5)
        train_if_possible();
    else
        MUST(choice == 5 ? try_compact(&history.fixture) : try_maintain(&history.fixture));
}

static void stage_something(struct cloud *cloud, struct transaction *transaction, uint32_t key)
{
    const struct cloud_row *row = &cloud->rows[key];
    uint32_t choice = below(12);
    if (choice < 2)
        cloud_delete(cloud, transaction, key, choice == 0 ? "delete" : "soft_delete");
    else if (choice < 5 || !row->exists)
        cloud_upsert(cloud, transaction, key, &history.random);
    else if (row->is_soft_deleted)
        cloud_delete(cloud, transaction, key, "undelete");
    else
        cloud_update(cloud, transaction, key, &history.random);
}

static void run_transaction(bool may_maintain)
{
    SCOPED(cloud) next = {0};
    cloud_copy(&next, &history.cloud);
    struct transaction *transaction = begin(&history.fixture);
    uint32_t count = 1 + below(below(6) == 0 ? 300 : 20);
    uint32_t span = below(4) == 0 ? 8 : KEYS;
    for (uint32_t i = 0; i < count; i++) {
        stage_something(&next, transaction, below(span));
        if (may_maintain && below(4 * count) == 0)
            maintain_somehow();
    }
    if (below(10) == 0) {
        transaction_free(transaction);
        return;
    }
    MUST(try_commit(transaction));
    cloud_copy(&history.cloud, &next);
}

static void commit_during_job(enum pause_point point)
{
    if (point != PAUSE_REWRITE_STARTED && point != PAUSE_REWRITE_BUILT &&
        point != PAUSE_MODEL_TRAINED && point != PAUSE_CODES_BUILT)
        return;
    pause_hook = NULL;
    /* Few enough that no commit has to wait for the job that it has interrupted. */
    if (history.fixture.writer->head->segment_count < MAX_SEGMENTS_BEFORE_WAIT / 2)
        run_transaction(false);
    if (below(2) == 0)
        MUST(try_maintain(&history.fixture));
    pause_hook = commit_during_job;
}

static void check(const struct cloud *cloud, varve_snapshot *snapshot, bool documents_too)
{
    cloud_check_searches(cloud, snapshot, &history.random);
    if (documents_too)
        cloud_check_documents(cloud, snapshot);
    varve_snapshot_release(snapshot);
}

static void let_go(uint32_t place)
{
    if (history.held[place])
        check(&history.held_clouds[place], TAKE(history.held[place]), true);
    cloud_clear(&history.held_clouds[place]);
}

static void take_step(void)
{
    uint32_t choice = below(20);
    if (choice < 13) {
        run_transaction(true);
    } else if (choice < 17) {
        pause_hook = commit_during_job;
        maintain_somehow();
        pause_hook = NULL;
    } else if (choice < 18) {
        fixture_restart(&history.fixture);
    } else {
        uint32_t place = below(HELD_SNAPSHOTS);
        let_go(place);
        history.held[place] = take_snapshot(&history.fixture);
        cloud_copy(&history.held_clouds[place], &history.cloud);
    }
    check(&history.cloud, take_snapshot(&history.fixture), below(10) == 0);
}

START_TEST(near_follows_its_model)
{
    memset(&history, 0, sizeof history);
    history.random = seed_for(_i);
    struct fixture *fixture = &history.fixture;
    cloud_create(&history.cloud, fixture, unsynced_ops(), options[_i], KEYS, &history.random);
    history.cloud.is_sparse = _i % 3 != 0;
    AUTO(task_pool) *pool = NULL;
    if (_i % 2 == 1)
        MUST(task_pool_new(2, &pool, &last_error));
    fixture->settings.pool = pool;
    fixture->settings.batch_bytes = _i % 3 == 2 ? 4 * KIB : 64 * KIB;
    fixture->settings.compaction_threshold = 0.3;
    fixture_restart(fixture);

    for (int step = 0; step < STEPS; step++)
        take_step();

    for (uint32_t place = 0; place < HELD_SNAPSHOTS; place++)
        let_go(place);
    ck_assert_int_eq(history.trainings > 0, vector_needs_training(&history.cloud.type));
    MUST(try_maintain(fixture));
    struct vector_status status = vector_status_of(fixture);
    ck_assert_uint_eq(status.encoded,
                      history.cloud.type.method == METHOD_FLAT ? 0 : status.vectors);
    cloud_check_index(&history.cloud, fixture, &history.random);
    MUST(writer_retire(fixture->writer, &last_error));
    ck_assert_uint_eq(files_on_disk(fixture), files_of_head(fixture));
    cloud_clear(&history.cloud);
    fixture_clear(fixture);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, near_follows_its_model, 0, COUNT_OF(options));
}

int main(void)
{
    return run_tests("near", add_tests);
}
