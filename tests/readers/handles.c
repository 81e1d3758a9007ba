/* One reader handle: shared by threads, waiting, following, and outliving its index. */
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "daemon/maintenance/retire.h"
#include "tests/support/effort.h"
#include "tests/support/model.h"

#define THREADS 4

static struct fixture fixture;
static struct key_model model;

static void set_up(void)
{
    fixture_create(&fixture, unsynced_ops());
    model_commit_range(&model, &fixture, 0, 80, 1, 100000);
    varve_snapshot_release(take_snapshot(&fixture));
}

static void tear_down(void)
{
    fixture_clear(&fixture);
}

static atomic_bool is_done;

/* Each commit gives two keys the same version, so a torn or stale snapshot shows. */
static void *read_until_done(void *argument)
{
    (void)argument;
    uint32_t last = 0;
    for (uint32_t round = 0; !atomic_load(&is_done); round++) {
        varve_snapshot *snapshot = take_snapshot(&fixture);
        uint32_t version = version_in(snapshot, "k1");
        REQUIRE(version >= last && version_in(snapshot, "k2") == version,
                "a snapshot is torn or stale");
        REQUIRE(count_matches(snapshot, "w1 OR NOT w1") == 80, "a row is missing");
        last = version;
        varve_snapshot_release(snapshot);
        if (round % 50 == 0)
            varve_reader_trim(fixture.reader);
    }
    return NULL;
}

START_TEST(threads_share_a_reader_under_writes)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        ck_assert(pthread_create(&threads[i], NULL, read_until_done, NULL) == 0);
    for (uint32_t version = 2; version < PLAIN_OR_SANITIZED(1500, 400); version++) {
        model_commit_range(&model, &fixture, 1, 3, version, 0);
        varve_snapshot *snapshot = take_snapshot(&fixture);
        REQUIRE(version_in(snapshot, "k1") == version, "a commit is not visible when it returns");
        varve_snapshot_release(snapshot);
        MUST(try_maintain(&fixture));
    }
    atomic_store(&is_done, true);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}
END_TEST

START_TEST(an_unchanged_snapshot_takes_no_system_call)
{
    pid_t child = fork();
    if (child == 0) {
        varve_snapshot_release(take_snapshot(&fixture));
        /* From here the kernel kills the process at any call but read, write and exit. */
        if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) < 0)
            fprintf(stderr, "the kernel refuses strict seccomp, so system calls are not watched\n");
        for (int i = 0; i < 100; i++)
            varve_snapshot_release(take_snapshot(&fixture));
        syscall(SYS_exit, 0);
    }
    int status = 0;
    ck_assert(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0);
}
END_TEST

static void *wait_for_three(void *found)
{
    for (uint64_t i = 0; i < 3; i++)
        MUST(varve_reader_wait(fixture.reader, 3 + i, -1, (varve_generation *)found + i,
                               &last_error));
    EXPECT(VARVE_DROPPED, varve_reader_wait(fixture.reader, 6, -1, NULL, &last_error));
    return NULL;
}

START_TEST(a_waiter_sees_each_generation_and_then_the_drop)
{
    EXPECT(VARVE_TIMEOUT, varve_reader_wait(fixture.reader, 3, 1, NULL, &last_error));
    EXPECT(VARVE_INVALID,
           varve_reader_wait(fixture.reader, 2, 0, &(varve_generation){0}, &last_error));
    varve_snapshot *held = take_snapshot(&fixture);
    struct key_model held_model = model;
    varve_generation found[3] = {
        {.size = sizeof *found}, {.size = sizeof *found}, {.size = sizeof *found}};
    pthread_t waiter;
    ck_assert(pthread_create(&waiter, NULL, wait_for_three, found) == 0);
    for (uint32_t key = 0; key < 3; key++)
        model_commit_range(&model, &fixture, key, key + 1, 0, 0);
    fixture_close_writer(&fixture);
    MUST(index_drop(&fixture.root, INDEX_NAME, &last_error));
    pthread_join(waiter, NULL);
    for (uint64_t i = 0; i < 3; i++)
        ck_assert(found[i].generation == 3 + i && found[i].live_rows == 79 - i);

    /* A new index at the same path is not this reader's. */
    MUST(fixture_try_create(&fixture));
    varve_snapshot *none = NULL;
    EXPECT(VARVE_DROPPED, varve_reader_snapshot(fixture.reader, &none, &last_error));
    model_check(&held_model, held);
    varve_snapshot_release(held);
}
END_TEST

START_TEST(a_follower_lets_old_files_go_unasked)
{
    varve_reader_close(TAKE(fixture.reader));
    varve_reader_options options = {.size = sizeof options, .follow = true};
    MUST(varve_reader_open(fixture.path, &options, &fixture.reader, &last_error));
    model_commit_range(&model, &fixture, 0, 80, 2, 100000);
    MUST(try_merge(&fixture, true));
    /* If it never does, the test's own time limit ends this. */
    while (files_on_disk(&fixture) > files_of_head(&fixture))
        MUST(writer_retire(fixture.writer, &last_error));
    model_check_index(&model, &fixture);
}
END_TEST

static size_t count_lines(const char *path, const char *text)
{
    FILE *file = fopen(path, "r");
    size_t count = 0;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);)
        count += strstr(line, text) != NULL;
    fclose(file);
    return count;
}

START_TEST(mappings_do_not_grow_with_commits)
{
    size_t most = 0;
    for (uint32_t version = 2; version < 3000; version++) {
        model_commit_range(&model, &fixture, version % 80, version % 80 + 1, version, 0);
        MUST(try_maintain(&fixture));
        varve_snapshot_release(take_snapshot(&fixture));
        size_t count = version % 100 == 0 ? count_lines("/proc/self/maps", fixture.path) : 0;
        most = GREATER(most, count);
    }
    ck_assert(most > 0 && most < 20);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, threads_share_a_reader_under_writes);
    /* The thread sanitizer has a thread of its own, which would keep the child alive. */
    if (!HAS_THREAD_SANITIZER)
        tcase_add_test(tests, an_unchanged_snapshot_takes_no_system_call);
    tcase_add_test(tests, a_waiter_sees_each_generation_and_then_the_drop);
    tcase_add_test(tests, a_follower_lets_old_files_go_unasked);
    tcase_add_test(tests, mappings_do_not_grow_with_commits);
}

int main(void)
{
    return run_tests("handles", add_tests);
}
