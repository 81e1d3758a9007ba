/* Cancelling jobs and pausing maintenance, at the points where order matters. */
#include <sched.h>

#include "daemon/maintenance/background.h"
#include "daemon/maintenance/report.h"
#include "daemon/maintenance/steering.h"
#include "io/base/pause.h"
#include "tests/support/model.h"

#define BALLAST_BYTES 100000

static struct fixture fixture;
static struct key_model model;

/* At `held_point`, another thread begins `intervention`; the job goes on once `has_begun`. */
static enum pause_point held_point;
static void *(*intervention)(void *unused);
static bool (*has_begun)(void);
static pthread_t administrator;
static uint64_t generation_at_reply;

static uint64_t generation(void)
{
    AUTO(view) *head = writer_head(fixture.writer);
    return head->generation;
}

static void intervene(enum pause_point point)
{
    if (point != held_point)
        return;
    pause_hook = NULL;
    ck_assert(pthread_create(&administrator, NULL, intervention, NULL) == 0);
    for (bool is_so = false; !is_so; sched_yield()) {
        LOCKED(&fixture.writer->state_lock);
        is_so = has_begun();
    }
}

static void intervene_at(enum pause_point point, void *(*what)(void *unused), bool (*until)(void))
{
    held_point = point;
    intervention = what;
    has_begun = until;
    pause_hook = intervene;
}

static void await_intervention(void)
{
    ck_assert(!pause_hook && pthread_join(administrator, NULL) == 0);
}

static void *cancel_all(void *unused)
{
    SCOPED(buffer) ids = {0};
    MUST(steering_cancel(fixture.writer, EVERY_JOB, &ids, &last_error));
    ck_assert_uint_eq(BUFFER_COUNT(&ids, uint64_t), 1);
    return unused;
}

static bool is_cancelled(void)
{
    return fixture.writer->upkeep.tickets->is_cancelled;
}

static void *pause_all(void *unused)
{
    MUST(steering_pause(fixture.writer, true, &last_error));
    generation_at_reply = generation();
    return unused;
}

static bool is_paused(void)
{
    return fixture.writer->upkeep.is_paused;
}

static void resume(void)
{
    MUST(steering_pause(fixture.writer, false, &last_error));
}

static bool status_has(const char *wanted)
{
    SCOPED(buffer) text = {0};
    view_unref(report_on_open_index(fixture.writer, &text));
    buffer_u8(&text, 0);
    return strstr((char *)text.data, wanted) != NULL;
}

static uint64_t rows_after_maintenance(void)
{
    MUST(try_maintain(&fixture));
    return fixture.writer->head->physical_rows;
}

/* One segment of 200 rows, whose compaction is due. */
static void start_test(void)
{
    fixture_start(&fixture, unsynced_ops());
    fixture.settings.compaction_threshold = 0.3;
    MUST(fixture_try_create(&fixture));
    MUST(fixture_try_open(&fixture));
    model_commit_range(&model, &fixture, 0, 200, 1, BALLAST_BYTES);
    model_commit_range(&model, &fixture, 0, 100, 0, 0);
}

static void end_test(void)
{
    model_check_index(&model, &fixture);
    fixture_clear(&fixture);
}

static const enum pause_point rewrite_points[] = {PAUSE_REWRITE_STARTED, PAUSE_REWRITE_BUILT};

START_TEST(a_cancelled_request_publishes_nothing_and_leaves_no_file)
{
    uint64_t before = generation();
    intervene_at(rewrite_points[_i], cancel_all, is_cancelled);
    EXPECT(VARVE_CANCELLED, try_compact(&fixture));
    await_intervention();
    ck_assert_uint_eq(generation(), before);
    ck_assert_uint_eq(files_on_disk(&fixture), files_of_head(&fixture));
    MUST(try_compact(&fixture));
    ck_assert_uint_eq(fixture.writer->head->physical_rows, 100);
}
END_TEST

static void *ask_in_vain(void *unused)
{
    EXPECT(VARVE_CANCELLED, try_merge(&fixture, true));
    return unused;
}

static bool is_queued(void)
{
    return fixture.writer->upkeep.tickets->next != NULL;
}

static void queue_and_cancel(enum pause_point point)
{
    intervene(point);
    if (point != held_point)
        return;
    SCOPED(buffer) ids = {0};
    MUST(steering_cancel(fixture.writer, fixture.writer->upkeep.tickets->next->id, &ids,
                         &last_error));
    ck_assert(!is_queued());
}

/* The job ahead of it is a request, or background work. */
START_TEST(a_queued_request_is_cancelled_without_waiting_for_its_turn)
{
    intervene_at(PAUSE_REWRITE_STARTED, ask_in_vain, is_queued);
    pause_hook = queue_and_cancel;
    MUST(_i == 0 ? try_compact(&fixture) : try_maintain(&fixture));
    await_intervention();
    ck_assert_uint_eq(fixture.writer->head->physical_rows, 100);
    model_commit_range(&model, &fixture, 100, 150, 0, 0);
    ck_assert_uint_eq(rows_after_maintenance(), 50);
    MUST(try_merge(&fixture, true));
}
END_TEST

START_TEST(a_cancelled_background_rewrite_rests_and_is_no_failure)
{
    intervene_at(rewrite_points[_i], cancel_all, is_cancelled);
    EXPECT(VARVE_CANCELLED, try_maintain(&fixture));
    await_intervention();
    ck_assert_uint_eq(rows_after_maintenance(), 200);
    ck_assert(status_has("\"failing\":[]"));
    ck_assert(status_has("\"in_seconds\":") && !status_has("\"in_seconds\":0"));
    ck_assert(background_is_pending(fixture.writer));
    fixture.writer->upkeep.lanes[LANE_HEAVY].rests_until_us = monotonic_us();
    ck_assert_uint_eq(rows_after_maintenance(), 100);
}
END_TEST

START_TEST(a_pause_ends_a_background_rewrite_and_resume_begins_it_again)
{
    intervene_at(rewrite_points[_i], pause_all, is_paused);
    EXPECT(VARVE_CANCELLED, try_maintain(&fixture));
    await_intervention();
    ck_assert_uint_eq(rows_after_maintenance(), 200);
    resume();
    ck_assert_uint_eq(rows_after_maintenance(), 100);
}
END_TEST

START_TEST(a_pause_leaves_a_request_alone)
{
    intervene_at(PAUSE_REWRITE_STARTED, pause_all, is_paused);
    MUST(try_compact(&fixture));
    await_intervention();
    ck_assert_uint_eq(fixture.writer->head->physical_rows, 100);
}
END_TEST

START_TEST(no_fold_is_published_after_a_pause_has_been_answered)
{
    for (uint32_t key = 100; key < 120; key++)
        model_commit_range(&model, &fixture, key, key + 1, 0, 0);
    intervene_at(PAUSE_FOLDS_BUILT, pause_all, is_paused);
    for (bool worked = true; worked;)
        MUST(background_step(fixture.writer, LANE_LIGHT, &worked, &last_error));
    await_intervention();
    ck_assert_uint_eq(generation(), generation_at_reply);
}
END_TEST

START_TEST(a_pause_outlasts_a_restart_and_so_does_its_end)
{
    pause_all(NULL);
    fixture_restart(&fixture);
    ck_assert_uint_eq(rows_after_maintenance(), 200);
    resume();
    fixture_restart(&fixture);
    ck_assert_uint_eq(rows_after_maintenance(), 100);
}
END_TEST

/* The daemon's own threads start whatever is due while a commit waits. */
static void expect_no_heavy_work(enum pause_point point)
{
    if (point == PAUSE_FOLDS_BUILT || point == PAUSE_REWRITE_STARTED)
        ck_assert(!background_is_due(fixture.writer, LANE_HEAVY));
}

START_TEST(commits_pass_the_limits_with_only_the_work_that_they_need)
{
    bool adds_segments = _i == 1;
    uint64_t large = fixture.writer->head->segments[0]->entry.id;
    pause_all(NULL);
    pause_hook = expect_no_heavy_work;
    uint32_t limit = adds_segments ? MAX_SEGMENTS_BEFORE_WAIT : MAX_MASK_OVERLAYS;
    uint32_t first = adds_segments ? 200 : 100;
    for (uint32_t commits = 1; commits < limit + 20; commits++) {
        model_commit_range(&model, &fixture, first + commits, first + commits + 1, adds_segments,
                           0);
        MUST(try_maintain(&fixture));
        const struct view *head = fixture.writer->head;
        REQUIRE(commits >= limit || generation() == generation_at_reply + commits,
                "maintenance ran below the limit");
        ck_assert_uint_le(head->segment_count, MAX_SEGMENTS_BEFORE_WAIT);
        ck_assert_uint_le(segment_state_mask_overlays(view_segment(head, large)),
                          MAX_MASK_OVERLAYS);
    }
    pause_hook = NULL;
    resume();
    ck_assert_uint_eq(rows_after_maintenance(), fixture.writer->head->live_rows);
    ck_assert_uint_lt(fixture.writer->head->segment_count, 16);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start_test, end_test);
    tcase_add_loop_test(tests, a_cancelled_request_publishes_nothing_and_leaves_no_file, 0, 2);
    tcase_add_loop_test(tests, a_queued_request_is_cancelled_without_waiting_for_its_turn, 0, 2);
    tcase_add_loop_test(tests, a_cancelled_background_rewrite_rests_and_is_no_failure, 0, 2);
    tcase_add_loop_test(tests, a_pause_ends_a_background_rewrite_and_resume_begins_it_again, 0, 2);
    tcase_add_test(tests, a_pause_leaves_a_request_alone);
    tcase_add_test(tests, no_fold_is_published_after_a_pause_has_been_answered);
    tcase_add_test(tests, a_pause_outlasts_a_restart_and_so_does_its_end);
    tcase_add_loop_test(tests, commits_pass_the_limits_with_only_the_work_that_they_need, 0, 2);
}

int main(void)
{
    return run_tests("steering", add_tests);
}
