/* The writer is killed at each step of publication; and files are damaged behind its back. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "daemon/maintenance/retire.h"
#include "io/base/pause.h"
#include "io/format/blocks/row_blocks.h"
#include "tests/support/model.h"

static const enum pause_point fatal_points[] = {
    PAUSE_RECORD_SYNCED,   PAUSE_RING_ENTRY_OPENED, PAUSE_RING_ENTRY_WRITTEN, PAUSE_RING_HEAD_MOVED,
    PAUSE_REWRITE_STARTED, PAUSE_REWRITE_BUILT,     PAUSE_RETIREMENT_CHOSEN,
};
static enum pause_point fatal_point;

static void die_there(enum pause_point point)
{
    if (point == fatal_point)
        raise(SIGKILL);
}

START_TEST(a_killed_writer_blocks_no_reader_and_leaves_no_stray_file)
{
    SCOPED(fixture) fixture;
    struct key_model before = {0};
    fixture_create(&fixture, &posix_file_ops);
    model_commit_range(&before, &fixture, 0, 200, 1, 50000);
    struct key_model after = before;
    for (uint32_t key = 100; key < 300; key++)
        after.versions[key] = 2;
    varve_snapshot_release(take_snapshot(&fixture));
    varve_reader_trim(fixture.reader);
    fixture_close_writer(&fixture);

    pid_t child = fork();
    if (child == 0) {
        MUST(fixture_try_open(&fixture));
        fatal_point = fatal_points[_i];
        pause_hook = die_there;
        model_commit_range(&before, &fixture, 100, 300, 2, 50000);
        MUST(try_merge(&fixture, true));
        _exit(0);
    }
    int status = 0;
    ck_assert(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
    bool was_announced = _i >= 3;
    model_check_index(was_announced ? &after : &before, &fixture);

    MUST(fixture_try_open(&fixture));
    MUST(writer_retire(fixture.writer, &last_error));
    model_check_index(&after, &fixture);
    ck_assert_uint_eq(files_on_disk(&fixture), files_of_head(&fixture));
}
END_TEST

START_TEST(a_second_writer_is_refused)
{
    SCOPED(fixture) fixture;
    fixture_create(&fixture, unsynced_ops());
    struct writer *second = NULL;
    EXPECT(VARVE_BUSY, writer_open(fixture.root.directory.fd, INDEX_NAME, fixture.path,
                                   &fixture.settings, &second, &last_error));
    EXPECT(VARVE_BUSY, index_drop(&fixture.root, INDEX_NAME, &last_error));
}
END_TEST

static void overwrite_records(const struct fixture *fixture, size_t first, size_t count)
{
    static const uint8_t zeros[RECORD_ALIGNMENT];
    AUTO_CLOSE int directory = open(fixture->path, O_RDONLY);
    AUTO_CLOSE int fd = openat(directory, FILE_NAME(((struct file_id){1, FILE_JOURNAL})), O_WRONLY);
    for (size_t i = first; i < first + count; i++)
        ck_assert(pwrite(fd, zeros, sizeof zeros, (off_t)(i * sizeof zeros)) == sizeof zeros);
}

/* The journal holds: the first generation, its seal, three commits, and a seal. */
START_TEST(lost_commits_are_reported_not_forgotten)
{
    SCOPED(fixture) fixture;
    struct key_model model = {0};
    fixture_create(&fixture, unsynced_ops());
    for (uint32_t version = 1; version <= 3; version++)
        model_commit_range(&model, &fixture, 0, 1, version, 0);
    fixture_close_writer(&fixture);
    /* A gap before good records, or an end before the ring's head. */
    overwrite_records(&fixture, _i == 0 ? 2 : 4, _i == 0 ? 1 : 2);
    EXPECT(VARVE_CORRUPT, fixture_try_open(&fixture));
    ck_assert_ptr_nonnull(strstr(last_error.message, "0000000000000001.journal"));
    EXPECT(VARVE_CORRUPT, varve_verify(fixture.path, NULL, &last_error));
}
END_TEST

/* The ring is as a power cut may leave it: from before the newest journal began. */
START_TEST(a_lost_newest_journal_shows_in_the_one_before)
{
    SCOPED(fixture) fixture;
    struct key_model before = {0};
    fixture_create(&fixture, unsynced_ops());
    model_commit_range(&before, &fixture, 0, 10, 1, 0);
    static struct ring_file old_ring;
    memcpy(&old_ring, fixture.writer->ring.file, sizeof old_ring);
    old_ring.stamp = NO_STAMP;
    struct key_model after = before;
    while (fixture.writer->journal.last.journal == 1) {
        before = after;
        model_commit_range(&after, &fixture, 0, 1, after.versions[0] + 1, 0);
    }
    struct file_name newest =
        file_name_of((struct file_id){fixture.writer->journal.last.journal, FILE_JOURNAL});
    fixture_close_writer(&fixture);
    AUTO_CLOSE int directory = open(fixture.path, O_RDONLY);
    AUTO_CLOSE int ring = openat(directory, RING_FILE, O_WRONLY);
    ck_assert(write(ring, &old_ring, sizeof old_ring) > 0 &&
              unlinkat(directory, newest.text, 0) == 0);

    EXPECT(VARVE_CORRUPT, fixture_try_open(&fixture));
    ck_assert_ptr_nonnull(strstr(last_error.message, newest.text));
    ck_assert(unlinkat(directory, RING_FILE, 0) == 0);
    EXPECT(VARVE_CORRUPT, varve_verify(fixture.path, NULL, &last_error));
    ck_assert_ptr_nonnull(strstr(last_error.message, newest.text));
    MUST(fixture_try_open(&fixture));
    model_check_index(&before, &fixture);
}
END_TEST

START_TEST(a_damaged_row_table_never_gives_a_neighbours_document)
{
    SCOPED(fixture) fixture;
    struct key_model model = {0};
    fixture_create(&fixture, unsynced_ops());
    model_commit_range(&model, &fixture, 0, MODEL_KEYS, 1, 0);
    const struct segment *segment = fixture.writer->head->segments[0]->segment;
    const struct mapping *file = segment->artifact.mapping;
    const uint8_t *first_end = row_blocks_of(segment->store)->row_ends;
    char key[16];
    snprintf(key, sizeof key, "k%u", load_u32(first_end) + 2);
    uint8_t flipped = *first_end ^ 1;
    AUTO_CLOSE int fd = open(file->path, O_WRONLY);
    ck_assert(pwrite(fd, &flipped, 1, first_end - file->bytes.data) == 1);

    varve_snapshot *snapshot = take_snapshot(&fixture);
    char *json = NULL;
    EXPECT(VARVE_CORRUPT, varve_snapshot_get(snapshot, key, strlen(key), &json, &last_error));
    varve_snapshot_release(snapshot);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_killed_writer_blocks_no_reader_and_leaves_no_stray_file, 0,
                        COUNT_OF(fatal_points));
    tcase_add_test(tests, a_damaged_row_table_never_gives_a_neighbours_document);
    tcase_add_test(tests, a_second_writer_is_refused);
    tcase_add_test(tests, a_lost_newest_journal_shows_in_the_one_before);
    tcase_add_loop_test(tests, lost_commits_are_reported_not_forgotten, 0, 2);
}

int main(void)
{
    return run_tests("kills", add_tests);
}
