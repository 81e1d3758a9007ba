/* A prepared transaction shows nothing, needs nothing more than its record, and dies with a crash.
 */
#include "daemon/maintenance/retire.h"
#include "tests/support/disk.h"
#include "tests/support/model.h"

#define BALLAST_BYTES 60000

static struct disk disk;
static struct fixture fixture;
static struct key_model model;
static struct key_model staged;

/* A large one spills. */
static struct transaction *prepare(bool is_large)
{
    disk_start(&disk);
    fixture_create(&fixture, &disk.ops);
    fixture.writer->settings.batch_bytes = 100 * KIB;
    model_commit_range(&model, &fixture, 0, 100, 1, 0);
    model_commit_range(&model, &fixture, 50, 200, 2, 0);
    staged = model;
    struct transaction *transaction = begin(&fixture);
    MUST(model_delete(&staged, transaction, 3));
    for (uint32_t key = 10; key < (is_large ? 300 : 20); key++)
        MUST(model_put(&staged, transaction, "upsert", key, 3, BALLAST_BYTES));
    MUST(transaction_prepare(transaction, &last_error));
    model_check_index(&model, &fixture);
    return transaction;
}

static void end_with(const struct key_model *expected)
{
    disk.free_bytes = (int64_t)GIB;
    model_check_index(expected, &fixture);
    fixture_restart(&fixture);
    MUST(writer_retire(fixture.writer, &last_error));
    ck_assert_uint_eq(files_on_disk(&fixture), files_of_head(&fixture));
    model_check_index(expected, &fixture);
    fixture_clear(&fixture);
    disk_clear(&disk);
}

START_TEST(its_commit_is_one_write_and_one_sync_on_a_full_disk)
{
    struct transaction *transaction = prepare(_i);
    disk.free_bytes = 0;
    uint64_t before = disk.steps;
    MUST(try_commit(transaction));
    ck_assert_uint_eq(disk.steps, before + 2);
    end_with(&staged);
}
END_TEST

static void publish_nothing(void)
{
    LOCKED(&fixture.writer->publish_lock);
    AUTO(view) *head = writer_head(fixture.writer);
    SCOPED(edit) edit;
    edit_start(&edit, &fixture.writer->volume, head);
    MUST(writer_publish(fixture.writer, &edit, &last_error));
}

START_TEST(maintenance_leaves_it_its_room)
{
    struct transaction *transaction = prepare(_i);
    MUST(try_merge(&fixture, true));
    while (journal_has_room(&fixture.writer->journal, RECORD_ALIGNMENT))
        publish_nothing();
    model_check_index(&model, &fixture);
    uint64_t before = disk.steps;
    MUST(try_commit(transaction));
    ck_assert_uint_eq(disk.steps, before + 2);
    end_with(&staged);
}
END_TEST

START_TEST(abort_leaves_no_trace)
{
    transaction_free(prepare(_i));
    ck_assert_uint_eq(fixture.writer->journal.promised_bytes, 0);
    MUST(writer_retire(fixture.writer, &last_error));
    ck_assert_uint_eq(files_on_disk(&fixture), files_of_head(&fixture));
    end_with(&model);
}
END_TEST

START_TEST(a_crash_aborts_it)
{
    struct transaction *transaction = prepare(_i);
    disk.is_dead = true;
    transaction_free(transaction);
    fixture_close_writer(&fixture);
    disk.is_dead = false;
    MUST(fixture_try_open(&fixture));
    end_with(&model);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, its_commit_is_one_write_and_one_sync_on_a_full_disk, 0, 2);
    tcase_add_loop_test(tests, maintenance_leaves_it_its_room, 0, 2);
    tcase_add_loop_test(tests, abort_leaves_no_trace, 0, 2);
    tcase_add_loop_test(tests, a_crash_aborts_it, 0, 2);
}

int main(void)
{
    return run_tests("prepared", add_tests);
}
