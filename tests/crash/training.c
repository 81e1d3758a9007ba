/* A first training and a second on the simulated disk, with the power cut before every
 * step, and with every step failing in turn. */
#include "daemon/maintenance/retire.h"
#include "libreader/inspect/backup.h"
#include "tests/support/cloud.h"
#include "tests/support/disk.h"

/* Enough for the first segment's codes to need a file of their own. */
#define KEYS 1900

static const char options[] = "\"type\":\"dense\",\"dim\":256,\"encoding\":\"u8\",\"leaves\":4,"
                              "\"train_after\":0";

/* Built once; each story trains a copy. */
static struct fixture original;
static struct cloud cloud;
static uint64_t random_state;

static struct disk disk;
static struct fixture fixture;
/* Of the model that has been acknowledged. */
static uint64_t fingerprint;

static void build_original(void)
{
    random_state = seed_for(0);
    cloud_create(&cloud, &original, unsynced_ops(), options, KEYS, &random_state);
    cloud_commit_upserts(&cloud, &original, 0, KEYS, &random_state);
    cloud_commit_upserts(&cloud, &original, 0, 30, &random_state);
}

static void clear_original(void)
{
    cloud_clear(&cloud);
    fixture_clear(&original);
}

static void start_story(void)
{
    disk_start(&disk);
    fixture_start(&fixture, &disk.ops);
    MUST(backup_view(&original.writer->volume.directory, original.writer->head, fixture.path,
                     &disk.ops, &(struct pass_progress){0}, &last_error));
    MUST(fixture_try_open(&fixture));
    fingerprint = 0;
}

static void end_story(void)
{
    disk.before_step = NULL;
    fixture_clear(&fixture);
    disk_clear(&disk);
}

/* The model and all its codes are there together, or not at all. */
static void check_whole(struct fixture *index)
{
    struct vector_status status = vector_status_of(index);
    ck_assert_uint_eq(status.encoded, status.fingerprint != 0 ? status.vectors : 0);
    REQUIRE(status.fingerprint != 0 || fingerprint == 0, "the model is lost");
    varve_snapshot *snapshot = take_snapshot(index);
    ck_assert_uint_eq(varve_snapshot_live_rows(snapshot), KEYS);
    struct cloud_search search = {.near.probes = 2, .limit = 10, .shades_below = 10};
    cloud_check_search(&cloud, snapshot, search, &random_state);
    varve_snapshot_release(snapshot);
    varve_reader_trim(index->reader);
    MUST(varve_verify(index->path, NULL, &last_error));
}

static void expect_no_stray_file(struct fixture *index)
{
    MUST(writer_retire(index->writer, &last_error));
    REQUIRE(files_on_disk(index) == files_of_head(index), "a stray file is left");
}

static void cut_power(void *context)
{
    (void)context;
    SCOPED(fixture) image;
    fixture_start(&image, unsynced_ops());
    disk_write_image(&disk, fixture.root.directory.fd, image.root.directory.fd,
                     random_below(&random_state, KEEP_SOME + 1), &random_state);
    check_whole(&image);
    MUST(fixture_try_open(&image));
    expect_no_stray_file(&image);
}

START_TEST(a_power_cut_at_any_step_loses_nothing)
{
    build_original();
    start_story();
    uint64_t first_step = disk.steps;
    disk.before_step = cut_power;
    MUST(try_train(&fixture));
    fingerprint = vector_status_of(&fixture).fingerprint;
    ck_assert_uint_eq(fixture.writer->head->segments[0]->new_codes->artifact.ref.offset, 0);
    MUST(try_train(&fixture));
    cut_power(NULL);
    ck_assert_uint_gt(disk.steps - first_step, 20);
    cloud_check_index(&cloud, &fixture, &random_state);
    end_story();
    clear_original();
}
END_TEST

static void kill_and_restart(void)
{
    disk.is_dead = true;
    fixture_close_writer(&fixture);
    disk.is_dead = false;
    MUST(fixture_try_open(&fixture));
}

/* The writer then goes on, or else is killed; either way it can train again. */
START_TEST(any_one_step_may_fail)
{
    build_original();
    uint64_t step = 1;
    for (bool has_failed = true; has_failed; step++) {
        start_story();
        disk.failing_step = disk.steps + step;
        varve_status status = try_train(&fixture);
        has_failed = disk.steps >= disk.failing_step;
        disk.failing_step = 0;
        REQUIRE(status == VARVE_OK || has_failed, "%s", last_error.message);
        if (status == VARVE_OK)
            fingerprint = vector_status_of(&fixture).fingerprint;
        cut_power(NULL);
        if (step % 2 == 0)
            kill_and_restart();
        MUST(try_train(&fixture));
        fingerprint = vector_status_of(&fixture).fingerprint;
        ck_assert_uint_ne(fingerprint, 0);
        check_whole(&fixture);
        expect_no_stray_file(&fixture);
        end_story();
    }
    ck_assert_uint_gt(step, 10);
    clear_original();
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_power_cut_at_any_step_loses_nothing);
    tcase_add_test(tests, any_one_step_may_fail);
}

int main(void)
{
    return run_tests("training crashes", add_tests);
}
