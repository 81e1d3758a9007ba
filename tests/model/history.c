/* Random transactions, rewrites and restarts against a plain model, with old snapshots held. */
#include "daemon/maintenance/retire.h"
#include "io/base/pause.h"
#include "tests/support/model.h"

#define STEPS 250
#define STEPS_PER_CHECK PLAIN_OR_SANITIZED(1, 5)
#define HELD_SNAPSHOTS 16
#define BALLAST_BYTES 20000

struct history {
    struct fixture fixture;
    uint64_t random;
    struct key_model model;
    uint32_t version;
    varve_snapshot *held[HELD_SNAPSHOTS];
    struct key_model held_models[HELD_SNAPSHOTS];
};

static struct history history;

static uint32_t below(uint32_t limit)
{
    return random_below(&history.random, limit);
}

static void maintain_somehow(void)
{
    uint32_t choice = below(7);
    if (choice < 2)
        MUST(try_merge(&history.fixture, choice == 1));
    else if (choice == 6)
        MUST(try_reorder(&history.fixture, NULL, below(2) == 0 ? 0 : NEVER));
    else
        MUST(choice == 2 ? try_compact(&history.fixture) : try_maintain(&history.fixture));
}

/* Returns whether the operation is one that must be rejected. */
static bool stage_something(struct key_model *model, struct transaction *transaction, uint32_t key,
                            bool may_clash)
{
    uint32_t choice = below(10);
    bool is_taken = model->versions[key] != 0;
    bool adds = choice == 3 && (!is_taken || may_clash);
    if (choice < 3)
        MUST(model_delete(model, transaction, key));
    else
        MUST(model_put(model, transaction, adds ? "add" : "upsert", key, ++history.version,
                       BALLAST_BYTES));
    return adds && is_taken;
}

static void run_transaction(bool may_maintain)
{
    struct key_model next = history.model;
    struct transaction *transaction = begin(&history.fixture);
    uint32_t count = 1 + below(below(8) == 0 ? 600 : 6);
    uint32_t span = below(3) == 0 ? 8 : MODEL_KEYS;
    bool may_clash = below(10) == 0;
    bool is_rejected = false;
    for (uint32_t i = 0; i < count; i++) {
        is_rejected |= stage_something(&next, transaction, below(span), may_clash);
        if (may_maintain && below(4 * count) == 0)
            maintain_somehow();
    }
    if (below(10) == 0) {
        transaction_free(transaction);
        return;
    }
    EXPECT(is_rejected ? VARVE_REJECTED : VARVE_OK, try_commit(transaction));
    if (!is_rejected)
        history.model = next;
}

static void commit_during_rewrite(enum pause_point point)
{
    if (point != PAUSE_REWRITE_STARTED && point != PAUSE_REWRITE_BUILT)
        return;
    pause_hook = NULL;
    /* Few enough that no commit has to wait for the rewrite that it has interrupted. */
    if (history.fixture.writer->head->segment_count < MAX_SEGMENTS_BEFORE_WAIT / 2)
        run_transaction(false);
    if (below(2) == 0)
        MUST(try_maintain(&history.fixture));
    pause_hook = commit_during_rewrite;
}

static void let_go(uint32_t place)
{
    if (history.held[place])
        model_check(&history.held_models[place], history.held[place]);
    varve_snapshot_release(TAKE(history.held[place]));
}

static void take_step(bool checks)
{
    uint32_t choice = below(20);
    if (choice < 14) {
        run_transaction(true);
    } else if (choice < 16) {
        pause_hook = commit_during_rewrite;
        maintain_somehow();
        pause_hook = NULL;
    } else if (choice < 17) {
        fixture_restart(&history.fixture);
    } else {
        uint32_t place = below(HELD_SNAPSHOTS);
        let_go(place);
        history.held[place] = take_snapshot(&history.fixture);
        history.held_models[place] = history.model;
    }
    varve_snapshot *snapshot = take_snapshot(&history.fixture);
    if (checks)
        REQUIRE(model_matches(&history.model, snapshot), "the index differs from the model");
    varve_snapshot_release(snapshot);
}

START_TEST(an_index_follows_its_model)
{
    const struct file_ops *ops = _i < 2 ? backend(_i) : unsynced_ops();
    if (!ops)
        return;
    history = (struct history){.random = seed_for(_i)};
    struct fixture *fixture = &history.fixture;
    fixture_create(fixture, ops);
    AUTO(task_pool) *pool = NULL;
    if (_i % 2 == 1)
        MUST(task_pool_new(2, &pool, &last_error));
    fixture->settings.pool = pool;
    fixture->settings.batch_bytes = _i % 3 == 2 ? 2 * KIB : 64 * KIB;
    fixture->settings.compaction_threshold = _i % 4 == 3 ? 0 : 0.3;
    fixture_restart(fixture);
    for (int step = 0; step < STEPS; step++)
        take_step(step % STEPS_PER_CHECK == 0);
    for (uint32_t place = 0; place < HELD_SNAPSHOTS; place++)
        let_go(place);
    model_check_index(&history.model, fixture);
    MUST(writer_retire(fixture->writer, &last_error));
    ck_assert_uint_eq(files_on_disk(fixture), files_of_head(fixture));
    fixture_clear(fixture);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_index_follows_its_model, 0, PLAIN_OR_SANITIZED(4, 3));
}

int main(void)
{
    return run_tests("history", add_tests);
}
