/* What commits and rewrites may do to each other, and what a rewrite does to the disk. */
#include "daemon/maintenance/background.h"
#include "daemon/maintenance/retire.h"
#include "io/base/pause.h"
#include "tests/support/disk.h"
#include "tests/support/model.h"

#define BALLAST_BYTES 100000

static struct fixture fixture;
static struct key_model model;
static enum pause_point chosen_point;

static void create_two_segments(const struct file_ops *ops, uint32_t ballast)
{
    fixture_create(&fixture, ops);
    model_commit_range(&model, &fixture, 0, 200, 1, ballast);
    model_commit_range(&model, &fixture, 150, 400, 2, ballast);
}

static void check_across_restart(void)
{
    model_check_index(&model, &fixture);
    fixture_restart(&fixture);
    model_check_index(&model, &fixture);
    fixture_clear(&fixture);
}

static void overtake(enum pause_point point)
{
    if (point != chosen_point)
        return;
    pause_hook = NULL;
    model_commit_range(&model, &fixture, 7, 8, 0, 0);
    model_commit_range(&model, &fixture, 300, 301, 3, 0);
    /* Enough deletes that the inputs' masks are folded beneath the rewrite. */
    for (uint32_t key = 20; key < 40; key++)
        model_commit_range(&model, &fixture, key, key + 1, 0, 0);
    MUST(try_maintain(&fixture));
}

START_TEST(commits_during_a_rewrite_are_carried_over)
{
    const struct file_ops *ops = backend(_i & 1);
    if (!ops)
        return;
    create_two_segments(ops, BALLAST_BYTES);
    chosen_point = _i & 2 ? PAUSE_REWRITE_STARTED : PAUSE_REWRITE_BUILT;
    pause_hook = overtake;
    MUST(try_merge(&fixture, _i & 4));
    ck_assert_uint_eq(model.versions[300], 3);
    ck_assert_uint_eq(fixture.writer->head->physical_rows, _i & 4 ? 401 : 451);
    check_across_restart();
}
END_TEST

START_TEST(a_staged_delete_takes_effect_only_with_its_commit)
{
    create_two_segments(unsynced_ops(), 0);
    struct key_model staged = model;
    struct transaction *transaction = begin(&fixture);
    MUST(model_delete(&staged, transaction, 160));
    MUST(try_merge(&fixture, true));
    model_check_index(&model, &fixture);
    if (_i == 0) {
        transaction_free(transaction);
    } else {
        MUST(try_commit(transaction));
        model = staged;
    }
    check_across_restart();
}
END_TEST

START_TEST(a_key_that_is_deleted_and_added_again_survives_a_merge)
{
    fixture_create(&fixture, unsynced_ops());
    model_commit_range(&model, &fixture, 0, 2, 1, 0);
    model_commit_range(&model, &fixture, 0, 1, 0, 0);
    model_commit_range(&model, &fixture, 0, 1, 2, 0);
    MUST(try_merge(&fixture, false));
    check_across_restart();
}
END_TEST

START_TEST(with_no_background_work_commits_stay_within_the_limits)
{
    fixture_create(&fixture, unsynced_ops());
    model_commit_range(&model, &fixture, 0, MODEL_KEYS, 1, 0);
    for (uint32_t key = 0; key < MODEL_KEYS; key++) {
        model_commit_range(&model, &fixture, key, key + 1, 2, 0);
        const struct view *head = fixture.writer->head;
        REQUIRE(head->segment_count <= MAX_SEGMENTS_BEFORE_WAIT, "%u segments",
                head->segment_count);
        REQUIRE(segment_state_mask_overlays(head->segments[0]) <= MAX_MASK_OVERLAYS,
                "too many overlays");
    }
    MUST(try_merge(&fixture, true));
    ck_assert_uint_eq(fixture.writer->head->segment_count, 1);
    check_across_restart();
}
END_TEST

static pthread_t requester;

static void *request_merge(void *argument)
{
    MUST(try_merge(&fixture, false));
    return argument;
}

static bool request_has_turn(void)
{
    LOCKED(&fixture.writer->state_lock);
    return fixture.writer->upkeep.request_runs;
}

static void commit_beside_a_waiting_request(enum pause_point point)
{
    if (point != PAUSE_REWRITE_STARTED)
        return;
    pause_hook = NULL;
    ck_assert(pthread_create(&requester, NULL, request_merge, NULL) == 0);
    while (!request_has_turn())
        sched_yield();
    for (uint32_t version = 3; version < 3 * MAX_SEGMENTS_BEFORE_WAIT; version++)
        model_commit_range(&model, &fixture, 0, 1, version, 0);
}

START_TEST(a_request_that_waits_for_a_long_rewrite_stalls_no_commit)
{
    create_two_segments(unsynced_ops(), 0);
    fixture.writer->settings.compaction_threshold = 0.1;
    pause_hook = commit_beside_a_waiting_request;
    bool worked = false;
    MUST(background_step(fixture.writer, LANE_HEAVY, &worked, &last_error));
    ck_assert(worked);
    pthread_join(requester, NULL);
    check_across_restart();
}
END_TEST

START_TEST(a_full_disk_fails_one_job_and_nothing_stays_broken)
{
    SCOPED(disk) disk;
    disk_start(&disk);
    create_two_segments(&disk.ops, BALLAST_BYTES);
    disk.free_bytes = 300 * KIB;
    EXPECT(VARVE_NO_SPACE, try_merge(&fixture, true));
    ck_assert_uint_eq(files_on_disk(&fixture), files_of_head(&fixture));

    /* More deletes than the journal has room for, and a crash. */
    disk.free_bytes = 0;
    for (uint32_t key = 0; key < 70; key++)
        model_commit_range(&model, &fixture, key, key + 1, 0, 0);
    disk.is_dead = true;
    fixture_close_writer(&fixture);
    disk.is_dead = false;
    MUST(fixture_try_open(&fixture));
    struct transaction *transaction = begin(&fixture);
    MUST(try_stage(transaction, "{\"add\":{\"id\":\"new\"}}"));
    EXPECT(VARVE_NO_SPACE, try_commit(transaction));
    model_check_index(&model, &fixture);

    disk.free_bytes = (int64_t)GIB;
    MUST(try_merge(&fixture, true));
    model_commit_range(&model, &fixture, 0, 10, 3, 0);
    check_across_restart();
}
END_TEST

START_TEST(old_journals_make_room_for_deletes_on_a_full_disk)
{
    SCOPED(disk) disk;
    disk_start(&disk);
    fixture_create(&fixture, &disk.ops);
    /* Small enough to lie in the journal, and too large for it to count as dead. */
    for (uint32_t first = 0; first < MODEL_KEYS; first += 100)
        model_commit_range(&model, &fixture, first, first + 100, 1, 0);
    disk.free_bytes = 0;
    bool had_reserve = true;
    for (uint32_t key = 0; key < MODEL_KEYS; key += 2) {
        model_commit_range(&model, &fixture, key, key + 1, 0, 0);
        /* Another program takes what is left of the reserve. */
        if (had_reserve && !fixture.writer->journal.has_reserve)
            disk.free_bytes = 0;
        had_reserve = fixture.writer->journal.has_reserve;
        for (bool worked = true; worked;)
            MUST(background_step(fixture.writer, LANE_LIGHT, &worked, &last_error));
    }
    disk.free_bytes = (int64_t)GIB;
    check_across_restart();
}
END_TEST

START_TEST(background_merges_resume_when_space_returns)
{
    SCOPED(disk) disk;
    disk_start(&disk);
    fixture_create(&fixture, &disk.ops);
    for (uint32_t version = 1; version <= 8; version++)
        model_commit_range(&model, &fixture, 0, 16, version, BALLAST_BYTES);
    disk.free_bytes = 0;
    EXPECT(VARVE_NO_SPACE, try_maintain(&fixture));
    disk.free_bytes = (int64_t)GIB;
    while (background_is_pending(fixture.writer))
        MUST(try_maintain(&fixture));
    ck_assert_uint_eq(fixture.writer->head->segment_count, 1);
    check_across_restart();
}
END_TEST

static varve_status cancel_in_turn(void *context, const struct ticket *ticket, varve_error *err)
{
    (void)ticket;
    unsigned *calls_left = context;
    if ((*calls_left)-- > 0)
        return VARVE_OK;
    error_set(err, VARVE_CANCELLED, "cancelled");
    return VARVE_CANCELLED;
}

START_TEST(a_rewrite_that_is_cancelled_at_any_point_leaves_no_file)
{
    const struct file_ops *ops = backend(_i & 1);
    if (!ops)
        return;
    create_two_segments(ops, BALLAST_BYTES);
    AUTO(task_pool) *pool = NULL;
    if (_i & 2)
        MUST(task_pool_new(2, &pool, &last_error));
    fixture.writer->settings.pool = pool;
    size_t files = files_on_disk(&fixture);
    for (unsigned calls = 0;; calls++) {
        unsigned calls_left = calls;
        struct rewrite_request request = {.merges = true,
                                          .drops_dead_rows = true,
                                          .report = cancel_in_turn,
                                          .context = &calls_left};
        varve_status status = run_rewrite_request(fixture.writer, &request, &last_error);
        if (status == VARVE_OK && calls > 5)
            break;
        ck_assert_int_eq(status, VARVE_CANCELLED);
        ck_assert_uint_eq(files_on_disk(&fixture), files);
    }
    check_across_restart();
}
END_TEST

/* Wraps a back end, and counts the requests that are pending whenever another is submitted. */
struct watcher {
    struct file_ops ops;
    const struct file_ops *inner;
    struct file_request *seen[2 * FILE_QUEUE_DEPTH];
    size_t seen_count;
    unsigned most_pending[FILE_WRITE + 1];
    bool reads_met_writes;
};

static void watch_submit(struct file_queue *queue, struct file_request *request)
{
    struct watcher *watcher = (struct watcher *)queue->ops;
    watcher->inner->submit(queue, request);
    if (request->awaited || request->action > FILE_WRITE)
        return;
    watcher->seen[watcher->seen_count++] = request;
    unsigned pending[FILE_WRITE + 1] = {0};
    for (size_t i = 0; i < watcher->seen_count; i++)
        pending[watcher->seen[i]->action] += watcher->seen[i]->pending;
    for (int action = FILE_READ; action <= FILE_WRITE; action++)
        watcher->most_pending[action] = GREATER(watcher->most_pending[action], pending[action]);
    watcher->reads_met_writes |= pending[FILE_READ] > 0 && pending[FILE_WRITE] > 0;
}

static int watch_wait(struct file_queue *queue, struct file_request *request)
{
    struct watcher *watcher = (struct watcher *)queue->ops;
    for (size_t i = 0; i < watcher->seen_count; i++)
        if (watcher->seen[i] == request)
            watcher->seen[i] = watcher->seen[--watcher->seen_count];
    return watcher->inner->wait(queue, request);
}

START_TEST(only_io_uring_overlaps_the_io_of_a_compaction)
{
    struct watcher watcher = {.inner = backend(_i)};
    if (!watcher.inner)
        return;
    create_two_segments(watcher.inner, 4 * BALLAST_BYTES);
    watcher.ops = *watcher.inner;
    watcher.ops.submit = watch_submit;
    watcher.ops.wait = watch_wait;
    fixture.settings.ops = &watcher.ops;
    fixture_restart(&fixture);
    MUST(try_compact(&fixture));
    ck_assert(watcher.reads_met_writes == (_i == 1));
    ck_assert((watcher.most_pending[FILE_READ] > 1) == (_i == 1));
    ck_assert((watcher.most_pending[FILE_WRITE] > 1) == (_i == 1));
    check_across_restart();
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, commits_during_a_rewrite_are_carried_over, 0, 8);
    tcase_add_loop_test(tests, a_staged_delete_takes_effect_only_with_its_commit, 0, 2);
    tcase_add_test(tests, a_key_that_is_deleted_and_added_again_survives_a_merge);
    tcase_add_test(tests, with_no_background_work_commits_stay_within_the_limits);
    tcase_add_test(tests, a_request_that_waits_for_a_long_rewrite_stalls_no_commit);
    tcase_add_test(tests, a_full_disk_fails_one_job_and_nothing_stays_broken);
    tcase_add_test(tests, old_journals_make_room_for_deletes_on_a_full_disk);
    tcase_add_test(tests, background_merges_resume_when_space_returns);
    tcase_add_loop_test(tests, a_rewrite_that_is_cancelled_at_any_point_leaves_no_file, 0, 4);
    tcase_add_loop_test(tests, only_io_uring_overlaps_the_io_of_a_compaction, 0, 2);
}

int main(void)
{
    return run_tests("rewrites", add_tests);
}
