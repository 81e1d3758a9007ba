/* Pins hold exactly their generations' files, through forks, kills and restarts. */
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "daemon/maintenance/retire.h"
#include "io/base/pause.h"
#include "ipc/pins/scan.h"
#include "libreader/handle/state.h"
#include "tests/support/model.h"

/* Enough that each segment has a file of its own. */
#define BALLAST_BYTES 100000
#define KEYS 80

static struct fixture fixture;
static struct key_model model;
static uint32_t version;

static void rewrite_everything(void)
{
    model_commit_range(&model, &fixture, 0, KEYS, ++version, BALLAST_BYTES);
    MUST(try_merge(&fixture, true));
    MUST(try_maintain(&fixture));
}

static void set_up(void)
{
    fixture_create(&fixture, unsynced_ops());
    rewrite_everything();
}

static void tear_down(void)
{
    fixture_clear(&fixture);
}

static size_t held_files(void)
{
    MUST(writer_retire(fixture.writer, &last_error));
    return files_on_disk(&fixture) - files_of_head(&fixture);
}

static size_t live_pins(void)
{
    SCOPED(buffer) pins = {0};
    MUST(pins_scan(&fixture.writer->volume.directory, &pins, &last_error));
    return BUFFER_COUNT(&pins, struct live_pin);
}

static void expect_success(pid_t child)
{
    int status = 0;
    ck_assert(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0);
}

START_TEST(an_old_snapshot_holds_its_own_files_and_nothing_newer)
{
    varve_snapshot *old = take_snapshot(&fixture);
    struct key_model old_model = model;
    for (int round = 0; round < 50; round++) {
        rewrite_everything();
        if (round % 10 == 0)
            fixture_restart(&fixture);
    }
    SCOPED(buffer) old_files = {0};
    view_add_files(old->view, &old_files);
    ck_assert_uint_eq(held_files(), BUFFER_COUNT(&old_files, struct file_id));
    AUTO(view) *reopened = NULL;
    MUST(view_open(&old->state->directory, old->view->generation, &old->view->manifest.ref, NULL,
                   &reopened, &last_error));
    model_check(&old_model, old);

    varve_snapshot_release(old);
    ck_assert_uint_gt(held_files(), 0);
    varve_reader_trim(fixture.reader);
    ck_assert_uint_eq(held_files(), 0);
}
END_TEST

START_TEST(overlapping_snapshots_keep_disk_use_bounded)
{
    varve_snapshot *held[2] = {0};
    for (int round = 0; round < 40; round++) {
        varve_snapshot *next = take_snapshot(&fixture);
        varve_snapshot_release(held[round % 2]);
        held[round % 2] = next;
        rewrite_everything();
        ck_assert_uint_le(held_files(), 4);
    }
    varve_snapshot_release(held[0]);
    varve_snapshot_release(held[1]);
}
END_TEST

START_TEST(two_handles_in_one_process_pin_for_themselves)
{
    varve_reader *other = NULL;
    varve_snapshot *snapshot = take_snapshot(&fixture);
    MUST(varve_reader_open(fixture.path, NULL, &other, &last_error));
    ck_assert_uint_eq(live_pins(), 2);
    varve_reader_close(other);
    /* A snapshot outlives its handle. */
    varve_reader_close(TAKE(fixture.reader));
    struct key_model old_model = model;
    rewrite_everything();
    ck_assert_uint_gt(held_files(), 0);
    model_check(&old_model, snapshot);
    varve_snapshot_release(snapshot);
    ck_assert_uint_eq(held_files() + live_pins(), 0);
}
END_TEST

START_TEST(a_reader_may_hold_more_snapshots_than_one_slot_does)
{
    varve_snapshot *held[3 * PINS_PER_SLOT];
    for (uint32_t i = 0; i < COUNT_OF(held); i++) {
        model_commit_range(&model, &fixture, 0, 1, 100 + i, 0);
        held[i] = take_snapshot(&fixture);
    }
    ck_assert_uint_eq(live_pins(), COUNT_OF(held));
    for (uint32_t i = 0; i < COUNT_OF(held); i++) {
        ck_assert_uint_eq(version_in(held[i], "k0"), 100 + i);
        varve_snapshot_release(held[i]);
    }
}
END_TEST

/* Forks a child that runs `prepare`, and returns once it has. */
static pid_t start_child(void (*prepare)(void))
{
    int ready[2];
    REQUIRE(pipe(ready) == 0, "no pipe");
    pid_t child = fork();
    if (child == 0) {
        prepare();
        REQUIRE(write(ready[1], "", 1) == 1, "no pipe");
        pause();
    }
    close(ready[1]);
    char byte = 0;
    REQUIRE(read(ready[0], &byte, 1) == 1, "the child failed");
    close(ready[0]);
    return child;
}

static void kill_child(pid_t child)
{
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

static void pin_head(void)
{
    take_snapshot(&fixture);
}

static void do_nothing(void)
{
}

START_TEST(killed_readers_leave_nothing_behind)
{
    for (int i = 0; i < MAX_READER_SLOTS + 10; i++) {
        pid_t child = start_child(pin_head);
        REQUIRE(live_pins() == 1, "reader %d has no pin", i);
        kill_child(child);
    }
    rewrite_everything();
    ck_assert_uint_eq(held_files(), 0);
}
END_TEST

START_TEST(a_child_that_closes_its_handle_leaves_the_parents_pin)
{
    varve_snapshot *snapshot = take_snapshot(&fixture);
    pid_t child = fork();
    if (child == 0) {
        char *json = NULL;
        EXPECT(VARVE_FORKED, varve_snapshot_get(snapshot, "k0", 2, &json, &last_error));
        varve_snapshot_release(snapshot);
        model_check_index(&model, &fixture);
        varve_reader_close(fixture.reader);
        _exit(0);
    }
    expect_success(child);
    struct key_model old_model = model;
    rewrite_everything();
    ck_assert_uint_gt(held_files(), 0);
    model_check(&old_model, snapshot);
    varve_snapshot_release(snapshot);
}
END_TEST

START_TEST(a_child_holds_only_what_it_pins_itself)
{
    varve_snapshot_release(take_snapshot(&fixture));
    pid_t idle = start_child(do_nothing);
    pid_t pinning = start_child(pin_head);
    varve_reader_close(TAKE(fixture.reader));
    rewrite_everything();
    ck_assert_uint_eq(live_pins(), 1);
    ck_assert_uint_gt(held_files(), 0);
    kill_child(pinning);
    ck_assert_uint_eq(held_files(), 0);
    kill_child(idle);
}
END_TEST

START_TEST(a_child_reads_on_after_its_parent_closes_the_handle)
{
    varve_snapshot_release(take_snapshot(&fixture));
    pid_t child = fork();
    if (child == 0) {
        varve_snapshot *snapshot = take_snapshot(&fixture);
        raise(SIGSTOP);
        model_check(&model, snapshot);
        _exit(0);
    }
    int status = 0;
    ck_assert(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    varve_reader_close(TAKE(fixture.reader));
    rewrite_everything();
    size_t held = held_files();
    kill(child, SIGCONT);
    expect_success(child);
    ck_assert_uint_gt(held, 0);
    ck_assert_uint_eq(held_files(), 0);
}
END_TEST

START_TEST(a_reader_past_the_last_slot_reads_without_a_pin)
{
    /* One lock stands for the readers of all slots but the last. */
    AUTO_CLOSE int others = openat(fixture.writer->volume.directory.fd, PINS_FILE, O_RDWR);
    struct flock lock = pin_slot_lock(0, F_WRLCK);
    lock.l_len *= MAX_READER_SLOTS - 1;
    ck_assert(fcntl(others, F_OFD_SETLK, &lock) == 0);
    varve_reader *last = NULL;
    MUST(varve_reader_open(fixture.path, NULL, &last, &last_error));
    ck_assert_uint_eq(live_pins(), 1);

    AUTO(varve_snapshot) *unpinned = take_snapshot(&fixture);
    struct key_model old_model = model;
    varve_reader_close(last);
    rewrite_everything();
    ck_assert_uint_eq(held_files() + live_pins(), 0);
    model_check(&old_model, unpinned);
    AUTO(varve_snapshot) *next = take_snapshot(&fixture);
    ck_assert_uint_eq(live_pins(), 1);
}
END_TEST

static enum pause_point chosen_point;

static void overtake_reader(enum pause_point point)
{
    if (point != chosen_point)
        return;
    pause_hook = NULL;
    for (uint32_t i = 0; i < RING_ENTRIES + 1; i++)
        model_commit_range(&model, &fixture, 0, 1, ++version, 0);
    rewrite_everything();
    ck_assert_uint_eq(held_files(), 0);
}

/* With no pins file a reader cannot pin, so its files may go at any time before it maps them. */
START_TEST(a_reader_that_is_overtaken_tries_again)
{
    chosen_point = _i == 0 ? PAUSE_READER_SAW_HEAD : PAUSE_READER_PINNED;
    if (_i == 1)
        ck_assert(unlinkat(fixture.writer->volume.directory.fd, PINS_FILE, 0) == 0);
    pause_hook = overtake_reader;
    MUST(varve_reader_open(fixture.path, NULL, &fixture.reader, &last_error));
    ck_assert(!pause_hook);
    model_check_index(&model, &fixture);
}
END_TEST

static void start_daemon_and_overtake(enum pause_point point)
{
    if (point != chosen_point)
        return;
    pause_hook = NULL;
    MUST(fixture_try_open(&fixture));
    overtake_reader(point);
}

/* A power cut may lose the ring, and the daemon may start while a reader opens. */
START_TEST(a_reader_with_no_ring_is_overtaken_too)
{
    chosen_point = PAUSE_READER_SAW_HEAD;
    fixture_close_writer(&fixture);
    ck_assert(unlinkat(fixture.root.directory.fd, INDEX_NAME "/" RING_FILE, 0) == 0);
    pause_hook = start_daemon_and_overtake;
    MUST(varve_reader_open(fixture.path, NULL, &fixture.reader, &last_error));
    ck_assert(!pause_hook);
    model_check_index(&model, &fixture);
}
END_TEST

START_TEST(a_pin_that_cannot_be_resolved_suspends_retirement)
{
    varve_snapshot *snapshot = take_snapshot(&fixture);
    snapshot->pin->checksum ^= 1;
    for (int round = 0; round < 5; round++)
        rewrite_everything();
    ck_assert_uint_ge(held_files(), 10);

    varve_reader *other = NULL;
    AUTO(varve_snapshot) *head = NULL;
    AUTO_FREE char *status = NULL;
    MUST(varve_reader_open(fixture.path, NULL, &other, &last_error));
    MUST(varve_reader_snapshot(other, &head, &last_error));
    MUST(varve_snapshot_status(head, &status, &last_error));
    ck_assert_ptr_nonnull(strstr(status, "\"retirement_suspended\":true"));
    varve_reader_close(other);

    varve_snapshot_release(snapshot);
    varve_reader_trim(fixture.reader);
    ck_assert_uint_eq(held_files(), 0);
}
END_TEST

START_TEST(garbage_in_the_shared_files_harms_nobody)
{
    uint64_t random = seed_for(_i);
    int directory = fixture.writer->volume.directory.fd;
    AUTO_CLOSE int pins = openat(directory, PINS_FILE, O_WRONLY | O_TRUNC);
    AUTO_CLOSE int ring = openat(directory, RING_FILE, O_WRONLY);
    fixture_close_writer(&fixture);
    for (int i = 0; i < 1000; i++) {
        uint64_t word = random_next(&random);
        REQUIRE(write(pins, &word, 7) == 7 && write(ring, &word, 7) == 7, "a write failed");
    }
    model_check_index(&model, &fixture);
    MUST(fixture_try_open(&fixture));
    rewrite_everything();
    model_check_index(&model, &fixture);
    ck_assert_uint_eq(held_files(), 0);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, an_old_snapshot_holds_its_own_files_and_nothing_newer);
    tcase_add_test(tests, overlapping_snapshots_keep_disk_use_bounded);
    tcase_add_test(tests, two_handles_in_one_process_pin_for_themselves);
    tcase_add_test(tests, a_reader_may_hold_more_snapshots_than_one_slot_does);
    tcase_add_test(tests, killed_readers_leave_nothing_behind);
    tcase_add_test(tests, a_child_that_closes_its_handle_leaves_the_parents_pin);
    tcase_add_test(tests, a_child_holds_only_what_it_pins_itself);
    tcase_add_test(tests, a_child_reads_on_after_its_parent_closes_the_handle);
    tcase_add_test(tests, a_reader_past_the_last_slot_reads_without_a_pin);
    tcase_add_loop_test(tests, a_reader_that_is_overtaken_tries_again, 0, 2);
    tcase_add_test(tests, a_reader_with_no_ring_is_overtaken_too);
    tcase_add_test(tests, a_pin_that_cannot_be_resolved_suspends_retirement);
    tcase_add_test(tests, garbage_in_the_shared_files_harms_nobody);
}

int main(void)
{
    return run_tests("pins", add_tests);
}
