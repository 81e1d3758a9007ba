/* When the daemon tidies an index for its readers, how far, and at what cost. */
#include <errno.h>

#include "daemon/maintenance/background.h"
#include "daemon/maintenance/demand.h"
#include "daemon/maintenance/retire.h"
#include "io/base/clock.h"
#include "libreader/view/columns.h"
#include "tests/support/table.h"

#define COMMITS PLAIN_OR_SANITIZED(300, 70)
/* More than lie between two looks at the pins. */
#define SOME_COMMITS 70

static struct fixture fixture;
static struct table table;
static uint64_t random_state;

struct shape {
    uint32_t segments;
    uint32_t overlays;
};

static void create(int round)
{
    random_state = seed_for(round);
    fixture_create_with(&fixture, unsynced_ops(), table_schema);
    fixture.writer->settings.tidying_share = 1;
    fixture.writer->settings.compaction_threshold = 0.3;
    table_commit_upserts(&table, &fixture, 0, TABLE_KEYS, &random_state);
    MUST(try_merge(&fixture, true));
}

static void commit_change(void)
{
    /* As if a second had passed. */
    fixture.writer->upkeep.demand.look_at_us = 0;
    struct transaction *transaction = begin(&fixture);
    uint32_t key = random_below(&random_state, TABLE_KEYS);
    /* Otherwise its content hash might match. */
    table_delete(&table, transaction, key, "delete");
    table_upsert_random(&table, transaction, key, &random_state);
    table_set(&table, transaction, random_below(&random_state, TABLE_KEYS), PRICE,
              (struct cell){1, {random_below(&random_state, 1000)}});
    MUST(try_commit(transaction));
}

static void widen(struct shape *widest)
{
    const struct view *head = fixture.writer->head;
    uint32_t overlays = 0;
    for (uint32_t i = 0; i < head->segment_count; i++)
        overlays += head->segments[i]->overlay_count;
    widest->segments = GREATER(widest->segments, head->segment_count);
    widest->overlays = GREATER(widest->overlays, overlays);
}

/* Returns the most that maintenance left standing. */
static struct shape churn(uint32_t commits, bool searches)
{
    struct shape widest = {0};
    for (uint32_t i = 0; i < commits; i++) {
        commit_change();
        MUST(try_maintain(&fixture));
        if (searches)
            varve_snapshot_release(take_snapshot(&fixture));
        widen(&widest);
    }
    return widest;
}

static void expect_tidy(struct shape shape)
{
    ck_assert_uint_le(shape.segments, 3);
    ck_assert_uint_le(shape.overlays, 1);
}

static void expect_untidy(struct shape shape)
{
    ck_assert_uint_ge(shape.segments, 8);
    ck_assert_uint_ge(shape.overlays, 2);
}

static void end_test(void)
{
    table_check_index(&table, &fixture, &random_state);
    fixture_clear(&fixture);
}

START_TEST(it_lasts_as_long_as_a_reader_follows_the_commits)
{
    create(0);
    expect_untidy(churn(SOME_COMMITS, false));
    churn(SOME_COMMITS, true);
    expect_tidy(churn(COMMITS, true));
    /* The reader is still open, and its pin grows old. */
    churn(SOME_COMMITS, false);
    expect_untidy(churn(SOME_COMMITS, false));
    end_test();
}
END_TEST

START_TEST(a_pin_from_before_the_commits_does_not_count)
{
    create(5);
    varve_snapshot_release(take_snapshot(&fixture));
    fixture.settings = fixture.writer->settings;
    fixture_close_writer(&fixture);
    MUST(fixture_try_open(&fixture));
    for (uint32_t i = 0; i < SOME_COMMITS; i++) {
        churn(1, false);
        ck_assert(!fixture.writer->upkeep.demand.is_wanted);
    }
    end_test();
}
END_TEST

START_TEST(a_private_daemon_leaves_large_segments_alone)
{
    create(6);
    churn(SOME_COMMITS, true);
    ck_assert(demand_allows(fixture.writer, TIDYING_HEAVY_MERGE, monotonic_us()));
    fixture.writer->settings.is_private = true;
    ck_assert(!demand_allows(fixture.writer, TIDYING_HEAVY_MERGE, monotonic_us()));
    expect_tidy(churn(SOME_COMMITS, true));
    end_test();
}
END_TEST

static int refuse_to_allocate(const struct file_ops *ops, int fd, uint64_t size)
{
    (void)ops;
    (void)fd;
    (void)size;
    return -ENOSPC;
}

START_TEST(on_a_full_disk_it_spares_the_reserve_and_holds_nothing_back)
{
    create(7);
    churn(SOME_COMMITS, true);
    commit_change();
    commit_change();
    struct writer *writer = fixture.writer;
    MUST(writer_retire(writer, &last_error));
    struct file_ops full = *unsynced_ops();
    full.allocate = refuse_to_allocate;
    writer->volume.ops = &full;
    uint64_t journal_bytes = writer->journal.size;
    /* So the next record must begin a journal. */
    writer->journal.size = 0;
    bool worked = false;
    EXPECT(VARVE_NO_SPACE, background_step(writer, LANE_LIGHT, &worked, &last_error));
    ck_assert(writer->journal.has_reserve);
    ck_assert_int_eq(writer->upkeep.lanes[LANE_LIGHT].failed.chore, CHORE_NONE);
    ck_assert_uint_eq(writer->upkeep.lanes[LANE_LIGHT].retry_at_us, 0);
    ck_assert(!background_is_due(writer, LANE_LIGHT));
    writer->volume.ops = unsynced_ops();
    writer->journal.size = journal_bytes;
    end_test();
}
END_TEST

START_TEST(a_few_commits_keep_their_segments)
{
    create(1);
    ck_assert_uint_eq(churn(5, true).segments, 6);
    end_test();
}
END_TEST

START_TEST(a_share_of_zero_or_a_pause_stops_it)
{
    create(2);
    churn(SOME_COMMITS, true);
    fixture.writer->settings.tidying_share = _i == 0 ? 0 : 1;
    fixture.writer->upkeep.is_paused = _i == 1;
    expect_untidy(churn(SOME_COMMITS, true));
    end_test();
}
END_TEST

START_TEST(it_rests_after_each_step_and_wakes_for_the_next)
{
    create(3);
    churn(SOME_COMMITS, true);
    fixture.writer->settings.tidying_share = 1e-9;
    churn(5, true);
    struct demand *demand = &fixture.writer->upkeep.demand;
    uint64_t at_us = demand->tidy_at_us[TIDYING_LIGHT_MERGE];
    ck_assert_uint_gt(at_us, monotonic_us() + 600 * US_PER_SECOND);
    ck_assert_uint_le(background_next_look_us(fixture.writer, at_us - 1), at_us);
    uint32_t segments = fixture.writer->head->segment_count;
    ck_assert_uint_ge(segments, 4);
    demand->tidy_at_us[TIDYING_LIGHT_MERGE] = 0;
    MUST(try_maintain(&fixture));
    ck_assert_uint_lt(fixture.writer->head->segment_count, segments);
    end_test();
}
END_TEST

START_TEST(its_merges_drop_dead_rows_unless_the_threshold_is_zero)
{
    create(4);
    fixture.writer->settings.compaction_threshold = _i == 0 ? 0 : 0.3;
    uint64_t first = fixture.writer->head->segments[0]->entry.id;
    uint32_t commits = 0;
    for (; view_segment(fixture.writer->head, first); commits++) {
        REQUIRE(commits < TABLE_KEYS / 4, "the large segment is never merged");
        churn(1, true);
    }
    /* It waited until the others were a fair share of it. */
    ck_assert_uint_ge(commits, SOME_COMMITS);
    ck_assert_uint_eq(fixture.writer->head->physical_rows, TABLE_KEYS + (_i == 0 ? commits : 0));
    end_test();
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, it_lasts_as_long_as_a_reader_follows_the_commits);
    tcase_add_test(tests, a_few_commits_keep_their_segments);
    tcase_add_test(tests, a_pin_from_before_the_commits_does_not_count);
    tcase_add_test(tests, a_private_daemon_leaves_large_segments_alone);
    tcase_add_test(tests, on_a_full_disk_it_spares_the_reserve_and_holds_nothing_back);
    tcase_add_loop_test(tests, a_share_of_zero_or_a_pause_stops_it, 0, 2);
    tcase_add_test(tests, it_rests_after_each_step_and_wakes_for_the_next);
    tcase_add_loop_test(tests, its_merges_drop_dead_rows_unless_the_threshold_is_zero, 0, 2);
}

int main(void)
{
    return run_tests("tidying", add_tests);
}
