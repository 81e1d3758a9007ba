/* Random updates, soft deletes, folds, rewrites and restarts against a plain table, with filters,
 * sorts, facets and stats compared on the head and on old snapshots. */
#include "daemon/maintenance/retire.h"
#include "io/base/pause.h"
#include "io/filter/tree.h"
#include "io/json/write.h"
#include "tests/support/table.h"

#define STEPS 150
#define HELD_SNAPSHOTS 6

static struct {
    struct fixture fixture;
    uint64_t random;
    struct table table;
    varve_snapshot *held[HELD_SNAPSHOTS];
    struct table held_tables[HELD_SNAPSHOTS];
} history;

static uint32_t below(uint32_t limit)
{
    return random_below(&history.random, limit);
}

static void maintain_somehow(void)
{
    uint32_t choice = below(12);
    if (choice < 2)
        MUST(try_merge(&history.fixture, choice == 1));
    else
        MUST(choice == 2 ? try_compact(&history.fixture) : try_maintain(&history.fixture));
}

static void stage_something(struct table *table, struct transaction *transaction, uint32_t key)
{
    const struct table_row *row = &table->rows[key];
    uint32_t choice = below(20);
    if (choice < 2)
        table_delete(table, transaction, key, choice == 0 ? "delete" : "soft_delete");
    else if (choice < 4 || !row->exists)
        table_upsert_random(table, transaction, key, &history.random);
    else if (choice < 5 || row->is_soft_deleted)
        table_delete(table, transaction, key, "undelete");
    else
        table_update_random(table, transaction, key, &history.random);
}

static void delete_by_filter(struct table *table, struct transaction *transaction)
{
    bool is_soft = below(2);
    uint32_t word = below(TABLE_WORDS);
    SCOPED(buffer) filter = {0};
    AUTO(varve_filter) *tree = NULL;
    bool passes[TABLE_KEYS];
    buffer_printf(&filter, "title:w%u AND id:<k0500 AND ", word);
    table_make_filter(table, &history.random, &filter, &tree, passes);
    SCOPED(buffer) operation = {0};
    buffer_printf(&operation, "{\"%sdelete_where\":", is_soft ? "soft_" : "");
    json_write_string(&operation, buffer_contents(&filter));
    buffer_append(&operation, "}", sizeof "}");
    MUST(try_stage(transaction, (const char *)operation.data));

    uint64_t matched = 0;
    for (uint32_t key = 0; key < 500; key++) {
        struct table_row *row = &table->rows[key];
        if (!passes[key] || !row->exists || row->word != word || (is_soft && row->is_soft_deleted))
            continue;
        row->exists = row->is_soft_deleted = is_soft;
        row->is_pristine = false;
        matched++;
    }
    ck_assert_uint_eq(transaction->outcome.matched, matched);
}

static void run_transaction(bool may_maintain)
{
    AUTO_FREE struct table *next = malloc(sizeof *next);
    *next = history.table;
    struct transaction *transaction = begin(&history.fixture);
    if (below(12) == 0)
        delete_by_filter(next, transaction);
    uint32_t count = 1 + below(below(10) == 0 ? 1500 : 20);
    uint32_t span = below(3) == 0 ? 8 : TABLE_KEYS;
    for (uint32_t i = 0; i < count; i++) {
        stage_something(next, transaction, below(span));
        if (may_maintain && below(6 * count) == 0)
            maintain_somehow();
    }
    if (below(10) == 0) {
        transaction_free(transaction);
        return;
    }
    MUST(try_commit(transaction));
    history.table = *next;
}

static void commit_during_rewrite(enum pause_point point)
{
    if (point != PAUSE_REWRITE_STARTED && point != PAUSE_REWRITE_BUILT)
        return;
    pause_hook = NULL;
    for (uint32_t left = below(4); left > 0; left--) {
        /* Few enough that no commit has to wait for the rewrite that it has interrupted. */
        if (history.fixture.writer->head->segment_count < MAX_SEGMENTS_BEFORE_WAIT / 2)
            run_transaction(false);
        if (below(2) == 0)
            MUST(try_maintain(&history.fixture));
    }
    pause_hook = commit_during_rewrite;
}

static void check(const struct table *table, varve_snapshot *snapshot, bool documents_too)
{
    for (int i = 0; i < 6; i++)
        table_check_search(table, snapshot, &history.random);
    if (documents_too)
        table_check_documents(table, snapshot);
    varve_snapshot_release(snapshot);
}

static void let_go(uint32_t place)
{
    if (history.held[place])
        check(&history.held_tables[place], TAKE(history.held[place]), true);
}

static void take_step(void)
{
    history.fixture.writer->upkeep.demand.is_wanted = true;
    uint32_t choice = below(20);
    if (choice < 15) {
        run_transaction(true);
    } else if (choice < 17) {
        pause_hook = commit_during_rewrite;
        MUST(below(3) == 0 ? try_merge(&history.fixture, below(2))
                           : try_maintain(&history.fixture));
        pause_hook = NULL;
    } else if (choice < 18) {
        fixture_restart(&history.fixture);
    } else {
        uint32_t place = below(HELD_SNAPSHOTS);
        let_go(place);
        history.held[place] = take_snapshot(&history.fixture);
        history.held_tables[place] = history.table;
    }
    check(&history.table, take_snapshot(&history.fixture), below(20) == 0);
}

START_TEST(columns_follow_their_model)
{
    const struct file_ops *ops = _i < 2 ? backend(_i) : unsynced_ops();
    if (!ops)
        return;
    memset(&history, 0, sizeof history);
    history.random = seed_for(_i);
    struct fixture *fixture = &history.fixture;
    fixture_create_with(fixture, ops, table_schema);
    table_commit_upserts(&history.table, fixture, 0, TABLE_KEYS, &history.random);
    AUTO(task_pool) *pool = NULL;
    if (_i % 2 == 1)
        MUST(task_pool_new(2, &pool, &last_error));
    fixture->settings.pool = pool;
    fixture->settings.batch_bytes = _i % 3 == 2 ? 2 * KIB : 64 * KIB;
    fixture->settings.compaction_threshold = _i % 4 == 3 ? 0 : 0.3;
    fixture->settings.tidying_share = _i % 3 == 1;
    fixture_restart(fixture);

    for (int step = 0; step < STEPS; step++)
        take_step();

    for (uint32_t place = 0; place < HELD_SNAPSHOTS; place++)
        let_go(place);
    table_check_index(&history.table, fixture, &history.random);
    MUST(writer_retire(fixture->writer, &last_error));
    ck_assert_uint_eq(files_on_disk(fixture), files_of_head(fixture));
    fixture_clear(fixture);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, columns_follow_their_model, 0, PLAIN_OR_SANITIZED(4, 2));
}

int main(void)
{
    return run_tests("columns", add_tests);
}
