/* What passes, compactions and merges do to the state of an order, and when passes run unasked.
 * Tests move deadlines rather than wait for them. */
#include "daemon/maintenance/report.h"
#include "io/base/clock.h"
#include "io/base/pause.h"
#include "io/format/order/order.h"
#include "tests/support/model.h"
#include "tests/support/sparse_set.h"

#define OPTIONS "\"method\":\"bmp\",\"reorder\":true"
#define SMALL_ROWS 600
/* The fewest that get a pass unasked. */
#define LARGE_ROWS 4096
#define MOST_PASSES 10
#define COOLDOWN_US (60 * US_PER_SECOND)
/* It has passed before the first step is done. */
#define ONE_STEP_US 1

static struct sparse_set set;
static struct fixture *const fixture = &set.fixture;

static const struct order *order_in(const struct fixture *index, uint32_t segment,
                                    const char *field)
{
    const struct view *head = index->writer->head;
    ck_assert_uint_lt(segment, head->segment_count);
    return segment_order(head->segments[segment]->segment,
                         schema_find(head->schema, bytes_of(field)));
}

enum stage {
    FRESH,
    BEGUN,
    CONVERGED,
};

/* As `status` has it of the first segment. */
static void expect_state(const char *field, enum stage stage, uint32_t passes)
{
    varve_snapshot *snapshot = take_snapshot(fixture);
    AUTO_FREE char *status = NULL;
    MUST(varve_snapshot_status(snapshot, &status, &last_error));
    varve_snapshot_release(snapshot);
    SCOPED(buffer) wanted = {0};
    buffer_printf(&wanted, "\"%s\":{\"reordered\":%c", field, 0);
    const char *found = strstr(status, (const char *)wanted.data);
    wanted.size--;
    buffer_printf(&wanted, "%s,\"converged\":%s,\"unconverged_passes\":%u,",
                  stage != FRESH ? "true" : "false", stage == CONVERGED ? "true" : "false", passes);
    ck_assert_msg(found && bytes_start_with(bytes_of(found), buffer_contents(&wanted)),
                  "found %.80s; expected stage %d after %u passes", found, stage, passes);
}

static void expect_states(enum stage stage, uint32_t passes)
{
    expect_state("terms", stage, passes);
    expect_state("title", stage, passes);
}

static void create(uint32_t rows)
{
    sparse_set_create(&set, OPTIONS, 2 * rows, seed_for(0));
    sparse_set_commit_upserts(&set, 0, rows);
}

static void end_test(void)
{
    sparse_set_check_searches(&set, 5);
    sparse_set_clear(&set);
}

static uint64_t generation(void)
{
    return fixture->writer->head->generation;
}

START_TEST(passes_are_counted_until_one_finishes)
{
    create(SMALL_ROWS);
    expect_states(FRESH, 0);
    MUST(try_reorder(fixture, "terms", 0));
    expect_state("title", FRESH, 0);
    MUST(try_reorder(fixture, NULL, 0));
    expect_state("terms", BEGUN, 2);
    expect_state("title", BEGUN, 1);
    MUST(try_reorder(fixture, "title", NEVER));
    fixture_restart(fixture);
    expect_state("terms", BEGUN, 2);
    expect_state("title", CONVERGED, 0);
    MUST(try_reorder(fixture, NULL, NEVER));
    expect_states(CONVERGED, 0);
    uint64_t before = generation();
    MUST(try_reorder(fixture, NULL, NEVER));
    ck_assert_uint_eq(generation(), before);
    end_test();
}
END_TEST

START_TEST(compaction_keeps_the_count_and_only_bmp_loses_convergence)
{
    create(SMALL_ROWS);
    MUST(try_reorder(fixture, NULL, 0));
    sparse_set_commit_deletes(&set, 0, 10);
    MUST(try_compact(fixture));
    expect_states(BEGUN, 1);

    sparse_set_commit_deletes(&set, 10, 20);
    MUST(try_reorder(fixture, NULL, NEVER));
    expect_states(CONVERGED, 0);
    ck_assert_uint_eq(fixture->writer->head->physical_rows, SMALL_ROWS - 10);
    MUST(try_compact(fixture));
    expect_state("terms", BEGUN, 0);
    expect_state("title", CONVERGED, 0);
    end_test();
}
END_TEST

START_TEST(a_merge_starts_the_count_again_and_may_end_with_a_pass)
{
    create(SMALL_ROWS);
    sparse_set_commit_upserts(&set, SMALL_ROWS, SMALL_ROWS + 10);
    MUST(try_merge(fixture, false));
    expect_states(FRESH, 0);

    MUST(try_reorder(fixture, "terms", 0));
    MUST(try_reorder(fixture, "title", NEVER));
    sparse_set_commit_upserts(&set, 0, 10);
    MUST(try_merge(fixture, false));
    expect_states(BEGUN, 0);

    fixture->writer->settings.reorder_budget_us = ONE_STEP_US;
    sparse_set_commit_upserts(&set, 0, 10);
    MUST(try_merge(fixture, false));
    expect_states(BEGUN, 1);

    fixture->writer->settings.reorder_budget_us = NEVER;
    sparse_set_commit_upserts(&set, 0, 10);
    MUST(try_merge(fixture, true));
    expect_states(CONVERGED, 0);
    end_test();
}
END_TEST

START_TEST(a_pass_in_many_parts_gives_the_order_of_a_whole_one)
{
    static const char *const fields[] = {"terms", "title", "body"};
    SCOPED(sparse_set) whole;
    sparse_set_create(&whole, OPTIONS ",\"chunks_of\":\"body\"", SMALL_ROWS, seed_for(_i));
    sparse_set_create(&set, OPTIONS ",\"chunks_of\":\"body\"", SMALL_ROWS, seed_for(_i));
    sparse_set_commit_upserts(&whole, 0, SMALL_ROWS);
    sparse_set_commit_upserts(&set, 0, SMALL_ROWS);
    MUST(try_reorder(&whole.fixture, NULL, NEVER));
    uint32_t passes = 0;
    for (uint64_t before = 0; generation() != before; passes++) {
        before = generation();
        MUST(try_reorder(fixture, NULL, 0));
    }
    ck_assert_uint_gt(passes, MOST_PASSES);
    expect_states(CONVERGED, 0);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        ck_assert_msg(
            orders_equal(order_in(fixture, 0, fields[i]), order_in(&whole.fixture, 0, fields[i])),
            "%s has another order", fields[i]);
    end_test();
}
END_TEST

static unsigned commits;

static void commit_during_pass(enum pause_point point)
{
    if (point != PAUSE_REWRITE_STARTED && point != PAUSE_REWRITE_BUILT)
        return;
    sparse_set_commit_changes(&set, SMALL_ROWS / 2);
    commits++;
}

START_TEST(writes_during_a_pass_are_carried_over)
{
    create(SMALL_ROWS);
    sparse_set_commit_deletes(&set, 100, 150);
    pause_hook = commit_during_pass;
    MUST(try_reorder(fixture, NULL, NEVER));
    pause_hook = NULL;
    ck_assert_uint_eq(commits, 2);
    expect_states(CONVERGED, 0);
    ck_assert_uint_eq(fixture->writer->head->segments[0]->entry.rows, SMALL_ROWS);
    sparse_set_check_searches(&set, 50);
    end_test();
}
END_TEST

START_TEST(a_pass_without_enough_memory_changes_nothing)
{
    create(SMALL_ROWS);
    fixture->writer->settings.reorder_budget_bytes = KIB;
    EXPECT(VARVE_LIMIT, try_reorder(fixture, NULL, NEVER));
    ck_assert(strstr(last_error.message, "reorder-memory-budget-mb"));
    expect_states(FRESH, 0);
    /* This has room for only some of the terms. */
    fixture->writer->settings.reorder_budget_bytes = 28 * KIB;
    MUST(try_reorder(fixture, "terms", NEVER));
    expect_state("terms", CONVERGED, 0);
    end_test();
}
END_TEST

static bool pass_is_due(void)
{
    SCOPED(buffer) text = {0};
    view_unref(report_on_open_index(fixture->writer, &text));
    buffer_u8(&text, 0);
    return strstr((const char *)text.data, "\"due\":[{\"kind\":\"reordering\"") != NULL;
}

static void end_cooldown_and_maintain(void)
{
    fixture->writer->upkeep.deepen_at_us = 0;
    MUST(try_maintain(fixture));
}

START_TEST(background_passes_wait_for_the_cooldown_and_stop_at_ten)
{
    static atomic_bool is_compacting = true;
    create(LARGE_ROWS);
    struct writer_settings *settings = &fixture->writer->settings;
    settings->compaction_cooldown_us = COOLDOWN_US;
    MUST(try_maintain(fixture));
    expect_states(FRESH, 0);
    ck_assert(!pass_is_due());

    settings->reorder_budget_us = ONE_STEP_US;
    settings->is_compacting = &is_compacting;
    MUST(try_maintain(fixture));
    expect_states(FRESH, 0);
    atomic_store(&is_compacting, false);
    MUST(try_maintain(fixture));
    expect_states(BEGUN, 1);
    ck_assert(pass_is_due() && !atomic_load(&is_compacting));
    uint64_t deepen_at_us = fixture->writer->upkeep.deepen_at_us;
    sparse_set_commit_upserts(&set, LARGE_ROWS, 2 * LARGE_ROWS);
    MUST(try_maintain(fixture));
    ck_assert(order_in(fixture, 1, "terms") &&
              fixture->writer->upkeep.deepen_at_us == deepen_at_us);
    sparse_set_commit_deletes(&set, LARGE_ROWS, 2 * LARGE_ROWS);
    settings->compaction_threshold = 0.3;
    settings->is_private = true;
    end_cooldown_and_maintain();
    expect_states(BEGUN, 1);
    settings->is_private = false;
    for (uint32_t passes = 2; passes <= MOST_PASSES + 1; passes++) {
        end_cooldown_and_maintain();
        expect_states(BEGUN, LESSER(passes, MOST_PASSES));
    }
    ck_assert(!pass_is_due());
    end_test();
}
END_TEST

START_TEST(the_background_compacts_first_and_then_reorders)
{
    create(2 * LARGE_ROWS);
    sparse_set_commit_deletes(&set, 0, LARGE_ROWS);
    struct writer_settings *settings = &fixture->writer->settings;
    settings->compaction_threshold = 0.3;
    settings->reorder_budget_us = NEVER;
    fixture->writer->upkeep.compact_at_us = NEVER;
    MUST(try_maintain(fixture));
    expect_states(FRESH, 0);
    fixture->writer->upkeep.compact_at_us = 0;
    MUST(try_maintain(fixture));
    ck_assert_uint_eq(fixture->writer->head->physical_rows, LARGE_ROWS);
    expect_states(CONVERGED, 0);
    end_test();
}
END_TEST

START_TEST(a_failed_pass_holds_back_no_merge_or_compaction)
{
    create(LARGE_ROWS);
    sparse_set_commit_upserts(&set, LARGE_ROWS, 2 * LARGE_ROWS);
    struct writer_settings *settings = &fixture->writer->settings;
    settings->reorder_budget_us = NEVER;
    settings->reorder_budget_bytes = KIB;
    MUST(try_merge(fixture, false));
    ck_assert_uint_eq(fixture->writer->head->segment_count, 1);
    ck_assert_uint_eq(SETBACK_COUNT(&fixture->writer->upkeep.setbacks), 1);
    MUST(try_maintain(fixture));

    settings->compaction_threshold = 0.3;
    sparse_set_commit_deletes(&set, 0, LARGE_ROWS + 1);
    MUST(try_maintain(fixture));
    ck_assert_uint_eq(fixture->writer->head->physical_rows, LARGE_ROWS - 1);
    end_test();
}
END_TEST

/* Ballast alone makes the segments heavy, so no pass but a merge's would be worth their few rows.
 */
START_TEST(only_a_heavy_background_merge_ends_with_a_pass)
{
    bool is_heavy = _i == 1;
    struct key_model model = {0};
    fixture_create(fixture, unsynced_ops());
    fixture->writer->settings.reorder_budget_us = NEVER;
    for (uint32_t first = 0; first < 8 * 16; first += 16)
        model_commit_range(&model, fixture, first, first + 16, 1, is_heavy ? 3 * MIB : 0);
    MUST(try_maintain(fixture));
    ck_assert_uint_eq(fixture->writer->head->segment_count, 1);
    expect_state("body", is_heavy ? CONVERGED : FRESH, 0);
    model_check_index(&model, fixture);
    fixture_clear(fixture);
}
END_TEST

START_TEST(a_damaged_segment_is_not_reordered)
{
    static const enum representation kinds[] = {REPRESENTATION_BMP, REPRESENTATION_ORDER};
    create(SMALL_ROWS);
    MUST(try_reorder(fixture, NULL, 0));
    const struct section *section =
        segment_section(fixture->writer->head->segments[0]->segment, &set.field, kinds[_i]);
    flip_byte_of(section, section->bytes.size / 3);
    uint64_t before = generation();
    EXPECT(VARVE_CORRUPT, try_reorder(fixture, NULL, NEVER));
    ck_assert_uint_eq(generation(), before);
    flip_byte_of(section, section->bytes.size / 3);
    end_test();
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, passes_are_counted_until_one_finishes);
    tcase_add_test(tests, compaction_keeps_the_count_and_only_bmp_loses_convergence);
    tcase_add_test(tests, a_merge_starts_the_count_again_and_may_end_with_a_pass);
    tcase_add_test(tests, a_pass_in_many_parts_gives_the_order_of_a_whole_one);
    tcase_add_test(tests, writes_during_a_pass_are_carried_over);
    tcase_add_test(tests, a_pass_without_enough_memory_changes_nothing);
    tcase_add_test(tests, background_passes_wait_for_the_cooldown_and_stop_at_ten);
    tcase_add_test(tests, the_background_compacts_first_and_then_reorders);
    tcase_add_test(tests, a_failed_pass_holds_back_no_merge_or_compaction);
    tcase_add_loop_test(tests, only_a_heavy_background_merge_ends_with_a_pass, 0, 2);
    tcase_add_loop_test(tests, a_damaged_segment_is_not_reordered, 0, 2);
}

int main(void)
{
    return run_tests("reordering", add_tests);
}
