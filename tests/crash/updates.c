/* Updates, soft deletes, folds and a merge on the simulated disk, with the power cut before every
 * step. */
#include <stdio.h>

#include "tests/support/disk.h"
#include "tests/support/table.h"

static struct {
    struct disk disk;
    struct fixture fixture;
    uint64_t random;
    /* The last acknowledged commit, and the one that is under way. */
    struct table before;
    struct table after;
} story;

static void cut_power(void *context)
{
    (void)context;
    SCOPED(fixture) image;
    fixture_start(&image, unsynced_ops());
    disk_write_image(&story.disk, story.fixture.root.directory.fd, image.root.directory.fd,
                     story.disk.steps % 2 ? LOSE_ALL : KEEP_SOME, &story.random);
    MUST(fixture_try_open(&image));
    MUST(varve_verify(image.path, NULL, &last_error));
    varve_snapshot *snapshot = take_snapshot(&image);
    /* Each commit gives the last key a price of its own. */
    char query[48];
    snprintf(query, sizeof query, "id:k%u AND price:%u", TABLE_KEYS - 1,
             story.after.rows[TABLE_KEYS - 1].cells[PRICE].values[0]);
    table_check_documents(count_matches(snapshot, query) == 1 ? &story.after : &story.before,
                          snapshot);
    varve_snapshot_release(snapshot);
}

static void change(uint32_t first, uint32_t end)
{
    struct transaction *transaction =
        table_stage_sets(&story.after, &story.fixture, first, end, &story.random);
    table_delete(&story.after, transaction, 2000 + first, "soft_delete");
    table_set(&story.after, transaction, first, FLAG, (struct cell){1, {first % 2}});
    table_set(&story.after, transaction, TABLE_KEYS - 1, PRICE, (struct cell){1, {2000 + first}});
    MUST(try_commit(transaction));
    story.before = story.after;
    MUST(try_maintain(&story.fixture));
}

START_TEST(every_acknowledged_update_survives_a_power_cut_at_any_step)
{
    story.random = seed_for(_i);
    disk_start(&story.disk);
    fixture_create_with(&story.fixture, &story.disk.ops, table_schema);
    table_commit_upserts(&story.after, &story.fixture, 0, TABLE_KEYS, &story.random);
    story.before = story.after;

    uint64_t first_step = story.disk.steps;
    story.disk.before_step = cut_power;
    for (uint32_t round = 0; round < 4; round++)
        change(round, 10);
    change(4, 1500);
    MUST(try_merge(&story.fixture, true));
    change(5, 10);
    cut_power(NULL);
    ck_assert_uint_gt(story.disk.steps - first_step, 30);

    story.disk.before_step = NULL;
    fixture_clear(&story.fixture);
    disk_clear(&story.disk);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_acknowledged_update_survives_a_power_cut_at_any_step);
}

int main(void)
{
    return run_tests("updates", add_tests);
}
