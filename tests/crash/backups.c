/* A backup on the simulated disk: the power cut before every step, every step failing in turn, the
 * disk filling up, and the caller giving up. */
#include <fcntl.h>

#include "daemon/maintenance/retire.h"
#include "io/file/hidden.h"
#include "libreader/inspect/backup.h"
#include "tests/support/disk.h"
#include "tests/support/model.h"

#define BALLAST_BYTES 60000

static struct fixture source;
static struct view *view;
static struct key_model model;
static struct disk disk;
/* A root on the simulated disk, whose index is the copy. */
static struct fixture target;
static uint64_t random_state;

/* A segment in a file of its own, and others in two journals. */
static void make_source(void)
{
    random_state = seed_for(0);
    fixture_create(&source, unsynced_ops());
    model_commit_range(&model, &source, 0, 150, 1, BALLAST_BYTES);
    for (uint32_t first = 140; source.writer->journal.last.offset > 0; first += 16)
        model_commit_range(&model, &source, first, first + 16, 2, BALLAST_BYTES);
    model_commit_range(&model, &source, 10, 20, 0, 0);
    ck_assert_uint_eq(files_of_head(&source), 3);
    view = writer_head(source.writer);
}

static void clear_source(void)
{
    view_unref(TAKE(view));
    fixture_clear(&source);
}

static void start_target(void)
{
    disk_start(&disk);
    fixture_start(&target, &disk.ops);
}

static void clear_target(void)
{
    disk.before_step = NULL;
    fixture_clear(&target);
    disk_clear(&disk);
}

static varve_status try_backup(struct pass_progress progress)
{
    return backup_view(&source.writer->volume.directory, view, target.path, &disk.ops, &progress,
                       &last_error);
}

static bool is_empty(const struct fixture *fixture)
{
    SCOPED(buffer) names = {0};
    MUST(directory_names(fixture->root.directory.fd, "", &names, &last_error));
    return names.size == 0;
}

static void check_copy(struct fixture *copy)
{
    varve_snapshot *snapshot = take_snapshot(copy);
    ck_assert_uint_eq(varve_snapshot_generation(snapshot), view->generation);
    varve_snapshot_release(snapshot);
    model_check_index(&model, copy);
}

/* Returns whether the copy is there. */
static bool cut_power(enum survival survival)
{
    SCOPED(fixture) image;
    fixture_start(&image, unsynced_ops());
    disk_write_image(&disk, target.root.directory.fd, image.root.directory.fd, survival,
                     &random_state);
    root_sweep(&image.root);
    if (is_empty(&image))
        return false;
    check_copy(&image);
    struct key_model changed = model;
    MUST(fixture_try_open(&image));
    model_commit_range(&changed, &image, 0, 1, 3, 0);
    model_check_index(&changed, &image);
    return true;
}

static void cut_power_every_way(void *context)
{
    (void)context;
    cut_power(LOSE_ALL);
    cut_power(KEEP_ALL);
    cut_power(KEEP_SOME);
}

START_TEST(a_power_cut_leaves_the_whole_copy_or_none)
{
    start_target();
    disk.before_step = cut_power_every_way;
    MUST(try_backup((struct pass_progress){0}));
    ck_assert(cut_power(LOSE_ALL));
    ck_assert_uint_gt(disk.steps, 20);
    clear_target();
}
END_TEST

START_TEST(a_failed_step_leaves_nothing)
{
    varve_status status = VARVE_IO;
    for (uint64_t failing_step = 1; status != VARVE_OK; failing_step++) {
        start_target();
        disk.failing_step = failing_step;
        status = try_backup((struct pass_progress){0});
        REQUIRE((status == VARVE_OK) == (disk.steps < failing_step), "a failure was passed over");
        if (status == VARVE_OK || status == VARVE_UNKNOWN_OUTCOME)
            check_copy(&target);
        else
            REQUIRE(is_empty(&target), "step %" PRIu64 " left something", failing_step);
        clear_target();
    }
}
END_TEST

START_TEST(a_full_disk_leaves_nothing)
{
    varve_status status = VARVE_NO_SPACE;
    for (int64_t room = 0; status == VARVE_NO_SPACE; room += 32 * KIB) {
        start_target();
        disk.free_bytes = room;
        status = try_backup((struct pass_progress){0});
        ck_assert(is_empty(&target) == (status == VARVE_NO_SPACE));
        if (status != VARVE_NO_SPACE)
            check_copy(&target);
        clear_target();
    }
    MUST(status);
}
END_TEST

static varve_status count_down(void *left, uint64_t done_bytes, uint64_t total_bytes,
                               varve_error *err)
{
    ck_assert_uint_le(done_bytes, total_bytes);
    (void)err;
    return (*(int *)left)-- > 0 ? VARVE_OK : VARVE_CANCELLED;
}

START_TEST(giving_up_at_any_report_leaves_nothing)
{
    start_target();
    int reports = 0;
    while (try_backup((struct pass_progress){count_down, &(int){reports++}}) == VARVE_CANCELLED)
        ck_assert(is_empty(&target));
    ck_assert_int_gt(reports, 3);
    check_copy(&target);
    clear_target();
}
END_TEST

static varve_status overtake(void *context, uint64_t done_bytes, uint64_t total_bytes,
                             varve_error *err)
{
    (void)done_bytes;
    (void)total_bytes;
    struct key_model *newer = context;
    model_commit_range(newer, &source, 0, 30, newer->versions[0] + 1, 0);
    MUST(try_purge(&source));
    /* As another backup to the same folder would. */
    root_sweep(&target.root);
    return writer_retire(source.writer, err);
}

START_TEST(its_files_may_be_retired_while_it_copies)
{
    start_target();
    struct key_model newer = model;
    model_commit_range(&newer, &source, 20, 40, 0, 0);
    MUST(try_backup((struct pass_progress){overtake, &newer}));
    ck_assert(!directory_has(&source.writer->volume.directory,
                             FILE_NAME(artifact_file(&view->manifest.ref))));
    check_copy(&target);
    clear_target();
}
END_TEST

/* The older journal is whole, and so is all that it names. */
START_TEST(a_copy_that_loses_its_newest_journal_is_not_taken_for_an_older_generation)
{
    start_target();
    MUST(try_backup((struct pass_progress){0}));
    AUTO_CLOSE int copy = open(target.path, O_RDONLY | O_DIRECTORY);
    ck_assert(unlinkat(copy, FILE_NAME(artifact_file(&view->manifest.ref)), 0) == 0);
    EXPECT(VARVE_CORRUPT, varve_verify(target.path, NULL, &last_error));
    EXPECT(VARVE_CORRUPT, fixture_try_open(&target));
    clear_target();
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, make_source, clear_source);
    tcase_add_test(tests, a_power_cut_leaves_the_whole_copy_or_none);
    tcase_add_test(tests, a_failed_step_leaves_nothing);
    tcase_add_test(tests, a_full_disk_leaves_nothing);
    tcase_add_test(tests, giving_up_at_any_report_leaves_nothing);
    tcase_add_test(tests, its_files_may_be_retired_while_it_copies);
    tcase_add_test(tests,
                   a_copy_that_loses_its_newest_journal_is_not_taken_for_an_older_generation);
}

int main(void)
{
    return run_tests("backups", add_tests);
}
