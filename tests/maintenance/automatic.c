/* When automatic compaction runs, when it waits, and what it says of itself. Tests move its
 * deadlines rather than wait for them. */
#include <stdio.h>

#include "daemon/maintenance/background.h"
#include "daemon/maintenance/report.h"
#include "io/base/clock.h"
#include "io/base/pause.h"
#include "tests/support/disk.h"
#include "tests/support/model.h"

#define BALLAST_BYTES 100000
#define COOLDOWN_US (60 * US_PER_SECOND)

static struct fixture fixture;
static struct key_model model;
static atomic_bool is_compacting;
static char last_line[sizeof last_error.message];

static void keep_line(const char *line)
{
    snprintf(last_line, sizeof last_line, "%s", line);
}

/* Of the keys from 0 and from 100. */
static void create_two_segments(const struct file_ops *ops)
{
    fixture_create(&fixture, ops);
    struct writer_settings *settings = &fixture.writer->settings;
    settings->compaction_threshold = 0.3;
    settings->compaction_cooldown_us = COOLDOWN_US;
    settings->is_compacting = &is_compacting;
    settings->log = keep_line;
    model_commit_range(&model, &fixture, 0, 100, 1, BALLAST_BYTES);
    model_commit_range(&model, &fixture, 100, 200, 1, BALLAST_BYTES);
}

static void delete_range(uint32_t first, uint32_t end)
{
    model_commit_range(&model, &fixture, first, end, 0, 0);
}

static uint64_t rows_after_maintenance(void)
{
    MUST(try_maintain(&fixture));
    return fixture.writer->head->physical_rows;
}

static void expect_status(const char *wanted)
{
    SCOPED(buffer) text = {0};
    view_unref(report_on_open_index(fixture.writer, &text));
    buffer_u8(&text, 0);
    ck_assert_msg(strstr((char *)text.data, wanted), "%s lacks %s", text.data, wanted);
}

static void end_test(void)
{
    model_check_index(&model, &fixture);
    fixture_clear(&fixture);
}

START_TEST(it_begins_at_the_threshold_and_then_cools_down)
{
    create_two_segments(unsynced_ops());
    delete_range(0, 29);
    ck_assert_uint_eq(rows_after_maintenance(), 200);
    delete_range(29, 30);
    expect_status("\"due\":[{\"kind\":\"compaction\"");
    uint64_t before_us = monotonic_us();
    ck_assert_uint_eq(rows_after_maintenance(), 170);
    ck_assert(strstr(last_line, "100 input rows, 30 removed (30.0%), 70 output rows, "));
    ck_assert_uint_ge(fixture.writer->upkeep.compact_at_us, before_us + COOLDOWN_US);

    delete_range(100, 150);
    ck_assert_uint_eq(rows_after_maintenance(), 170);
    expect_status("\"due\":[{\"kind\":\"compaction\"");
    fixture.writer->upkeep.compact_at_us = monotonic_us();
    ck_assert_uint_eq(rows_after_maintenance(), 120);
    expect_status("{\"running\":[],\"due\":[],\"failing\":[],\"quarantined\":[]}");
    end_test();
}
END_TEST

START_TEST(staged_deletes_do_not_count_and_a_threshold_of_zero_disables_it)
{
    create_two_segments(unsynced_ops());
    struct transaction *transaction = begin(&fixture);
    for (uint32_t key = 0; key < 150; key++)
        MUST(model_delete(&model, transaction, key));
    ck_assert_uint_eq(rows_after_maintenance(), 200);
    fixture.writer->settings.compaction_threshold = 0;
    MUST(try_commit(transaction));
    ck_assert_uint_eq(rows_after_maintenance(), 200);
    /* A request handles the segment that has no live row, too. */
    MUST(try_compact(&fixture));
    ck_assert_uint_eq(fixture.writer->head->physical_rows, 50);
    end_test();
}
END_TEST

START_TEST(the_cooldown_holds_back_neither_a_dead_segment_nor_a_merge)
{
    create_two_segments(unsynced_ops());
    fixture.writer->upkeep.compact_at_us = NEVER;
    delete_range(0, 100);
    ck_assert_uint_eq(fixture.writer->head->segment_count, 1);
    /* Eight small segments of ten rows. One has passed the threshold, and one has not. */
    for (uint32_t first = 200; first < 280; first += 10)
        model_commit_range(&model, &fixture, first, first + 10, 1, 0);
    delete_range(207, 212);
    ck_assert_uint_eq(rows_after_maintenance(), 177);
    ck_assert_uint_eq(fixture.writer->head->segment_count, 2);
    end_test();
}
END_TEST

static void look_at_running_compaction(enum pause_point point)
{
    if (point != PAUSE_REWRITE_STARTED)
        return;
    pause_hook = NULL;
    ck_assert(atomic_load(&is_compacting));
    expect_status("\"running\":[{\"kind\":\"compaction\"");
}

START_TEST(it_waits_for_that_of_another_index)
{
    create_two_segments(unsynced_ops());
    delete_range(0, 50);
    atomic_store(&is_compacting, true);
    ck_assert_uint_eq(rows_after_maintenance(), 200);
    ck_assert(background_is_pending(fixture.writer));
    atomic_store(&is_compacting, false);
    pause_hook = look_at_running_compaction;
    ck_assert_uint_eq(rows_after_maintenance(), 150);
    ck_assert(!pause_hook && !atomic_load(&is_compacting));
    end_test();
}
END_TEST

START_TEST(its_retries_back_off_from_half_a_minute_to_half_an_hour)
{
    SCOPED(disk) disk;
    disk_start(&disk);
    create_two_segments(&disk.ops);
    delete_range(0, 30);
    disk.free_bytes = 0;
    const struct buffer *setbacks = &fixture.writer->upkeep.setbacks;
    static const uint64_t waits[] = {30, 60, 120, 240, 480, 960, 1800, 1800};
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        uint64_t before_us = monotonic_us();
        EXPECT(VARVE_NO_SPACE, try_maintain(&fixture));
        uint64_t failed_us = SETBACKS(setbacks)->retry_at_us - waits[i] * US_PER_SECOND;
        ck_assert(failed_us >= before_us && failed_us <= monotonic_us());
        ck_assert_uint_eq(rows_after_maintenance(), 200);
        SETBACKS(setbacks)->retry_at_us = monotonic_us();
    }
    expect_status("\"attempts\":8");
    disk.free_bytes = (int64_t)GIB;
    ck_assert_uint_eq(rows_after_maintenance(), 170);
    ck_assert_uint_eq(setbacks->size, 0);
    end_test();
}
END_TEST

START_TEST(a_damaged_source_is_quarantined_and_the_others_go_on)
{
    create_two_segments(unsynced_ops());
    delete_range(40, 140);
    flip_byte_of(fixture.writer->head->segments[0]->segment->store, 20);
    uint64_t damaged = fixture.writer->head->segments[0]->entry.id;
    EXPECT(VARVE_CORRUPT, try_maintain(&fixture));
    ck_assert_uint_eq(rows_after_maintenance(), 160);
    fixture.writer->upkeep.compact_at_us = 0;
    ck_assert_uint_eq(rows_after_maintenance(), 160);
    ck_assert(view_segment(fixture.writer->head, damaged));
    expect_status("\"due\":[],\"failing\":[],\"quarantined\":[{\"segment\"");
    /* Upserting its documents again is the cure. */
    model_commit_range(&model, &fixture, 0, 40, 2, 0);
    ck_assert_uint_eq(rows_after_maintenance(), 100);
    expect_status("\"quarantined\":[]");
    end_test();
}
END_TEST

static atomic_bool has_started;

static void note_start(enum pause_point point)
{
    if (point == PAUSE_REWRITE_STARTED)
        atomic_store(&has_started, true);
}

static void *compact_until_stopped(void *argument)
{
    EXPECT(VARVE_CANCELLED, try_maintain(&fixture));
    return argument;
}

/* At a byte a second it could never end, however slow or fast the machine is. */
START_TEST(the_rate_limit_holds_it_back_but_not_a_shutdown)
{
    create_two_segments(unsynced_ops());
    delete_range(0, 30);
    fixture.writer->settings.rate_bytes = 1;
    pause_hook = note_start;
    pthread_t thread;
    ck_assert(pthread_create(&thread, NULL, compact_until_stopped, NULL) == 0);
    while (!atomic_load(&has_started))
        sched_yield();
    for (uint32_t key = 30; key < 50; key++) {
        delete_range(key, key + 1);
        model_check_index(&model, &fixture);
    }
    writer_stop(fixture.writer);
    pthread_join(thread, NULL);
    ck_assert_uint_eq(fixture.writer->head->physical_rows, 200);
    end_test();
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, it_begins_at_the_threshold_and_then_cools_down);
    tcase_add_test(tests, staged_deletes_do_not_count_and_a_threshold_of_zero_disables_it);
    tcase_add_test(tests, the_cooldown_holds_back_neither_a_dead_segment_nor_a_merge);
    tcase_add_test(tests, it_waits_for_that_of_another_index);
    tcase_add_test(tests, its_retries_back_off_from_half_a_minute_to_half_an_hour);
    tcase_add_test(tests, a_damaged_source_is_quarantined_and_the_others_go_on);
    tcase_add_test(tests, the_rate_limit_holds_it_back_but_not_a_shutdown);
}

int main(void)
{
    return run_tests("automatic", add_tests);
}
