/* One story of commits, merges and restarts on the simulated disk, with the power cut before every
 * step, and with every step failing in turn. */
#include "daemon/maintenance/retire.h"
#include "tests/support/disk.h"
#include "tests/support/model.h"

#define BALLAST_BYTES 60000

struct story {
    struct disk disk;
    struct fixture fixture;
    uint64_t random;
    bool is_created;
    /* What has been acknowledged, and what the disk may hold instead. */
    struct key_model acknowledged;
    struct key_model in_doubt;
    bool dies_after_failure;
    uint32_t version;
};

static void story_clear(struct story *story)
{
    story->disk.before_step = NULL;
    fixture_clear(&story->fixture);
    disk_clear(&story->disk);
}

static struct key_model state_of(const struct story *story, struct fixture *fixture)
{
    varve_snapshot *snapshot = take_snapshot(fixture);
    bool is_acknowledged = model_matches(&story->acknowledged, snapshot);
    REQUIRE(is_acknowledged || model_matches(&story->in_doubt, snapshot),
            "at step %" PRIu64 " the index is neither before nor after the commit",
            story->disk.steps);
    varve_snapshot_release(snapshot);
    varve_reader_trim(fixture->reader);
    return is_acknowledged ? story->acknowledged : story->in_doubt;
}

/* A reader must find a whole state with no daemon's help; a daemon must find the same, and go on.
 */
static void check_power_cut(struct story *story, enum survival survival)
{
    SCOPED(fixture) image;
    fixture_start(&image, unsynced_ops());
    disk_write_image(&story->disk, story->fixture.root.directory.fd, image.root.directory.fd,
                     survival, &story->random);
    if (!story->is_created && access(image.path, F_OK) < 0)
        return;
    struct key_model found = state_of(story, &image);
    MUST(fixture_try_open(&image));
    model_commit_range(&found, &image, 0, 1, UINT16_MAX, 0);
    MUST(writer_retire(image.writer, &last_error));
    model_check_index(&found, &image);
    REQUIRE(files_on_disk(&image) == files_of_head(&image), "a stray file is left");
}

static void cut_power_every_way(void *story)
{
    check_power_cut(story, LOSE_ALL);
    check_power_cut(story, KEEP_ALL);
    check_power_cut(story, KEEP_SOME);
}

static void restart(struct story *story, bool is_killed)
{
    story->disk.is_dead = is_killed;
    fixture_close_writer(&story->fixture);
    story->disk.is_dead = false;
    if (fixture_try_open(&story->fixture) != VARVE_OK)
        MUST(fixture_try_open(&story->fixture));
    /* Whatever readers are shown from here on must never be taken back. */
    story->acknowledged = state_of(story, &story->fixture);
    story->in_doubt = story->acknowledged;
}

static void note_outcome(struct story *story, varve_status status)
{
    if (status == VARVE_OK)
        return;
    REQUIRE(story->disk.failing_step > 0 && story->disk.steps >= story->disk.failing_step, "%s",
            last_error.message);
    check_power_cut(story, KEEP_SOME);
    if (story->dies_after_failure)
        restart(story, true);
}

static void change(struct story *story, uint32_t first, uint32_t end, bool deletes)
{
    struct key_model next = story->acknowledged;
    struct transaction *transaction = begin(&story->fixture);
    varve_status status = VARVE_OK;
    story->version++;
    for (uint32_t key = first; key < end && status == VARVE_OK; key++)
        status = deletes
                     ? model_delete(&next, transaction, key)
                     : model_put(&next, transaction, "upsert", key, story->version, BALLAST_BYTES);
    if (status == VARVE_OK && story->version % 3 == 2)
        status = transaction_prepare(transaction, &last_error);
    if (status != VARVE_OK) {
        transaction_free(transaction);
        note_outcome(story, status);
        return;
    }
    struct key_model doubted_before = story->in_doubt;
    story->in_doubt = next;
    status = try_commit(transaction);
    if (status == VARVE_OK)
        story->acknowledged = next;
    else if (status != VARVE_UNKNOWN_OUTCOME)
        story->in_doubt = doubted_before;
    note_outcome(story, status);
}

static void create(struct story *story)
{
    varve_status status = fixture_try_create(&story->fixture);
    if (status == VARVE_UNKNOWN_OUTCOME)
        MUST(volume_sync(&story->fixture.root, &last_error));
    else if (status != VARVE_OK)
        MUST(fixture_try_create(&story->fixture));
    story->is_created = true;
    restart(story, false);
}

static void tell(struct story *story)
{
    fixture_start(&story->fixture, &story->disk.ops);
    story->fixture.settings.batch_bytes = 100 * KIB;
    story->fixture.settings.compaction_threshold = 0.3;
    create(story);
    change(story, 0, 3, false);
    /* It spills, and so has files of its own. */
    change(story, 0, 100, false);
    change(story, 10, 20, true);
    note_outcome(story, try_merge(&story->fixture, false));
    note_outcome(story, try_reorder(&story->fixture, NULL, NEVER));
    restart(story, true);
    /* Together these fill a journal. */
    for (uint32_t round = 0; round < 6; round++)
        change(story, 16 * round, 16 * round + 16, false);
    restart(story, false);
    change(story, 30, 90, true);
    note_outcome(story, try_maintain(&story->fixture));
    change(story, 5, 6, false);
    note_outcome(story, try_compact(&story->fixture));
    change(story, 7, 8, false);
    note_outcome(story, try_purge(&story->fixture));
    change(story, 8, 9, true);
}

START_TEST(every_acknowledged_commit_survives_a_power_cut_at_any_step)
{
    SCOPED(story) story = {.random = seed_for(_i)};
    disk_start(&story.disk);
    story.disk.before_step = cut_power_every_way;
    story.disk.context = &story;
    tell(&story);
    cut_power_every_way(&story);
    ck_assert_uint_gt(story.disk.steps, 80);
}
END_TEST

START_TEST(any_one_step_may_fail)
{
    uint64_t random = seed_for(_i);
    for (uint64_t failing_step = 1;; failing_step++) {
        SCOPED(story) story = {.random = random_next(&random), .dies_after_failure = _i == 1};
        disk_start(&story.disk);
        story.disk.failing_step = failing_step;
        tell(&story);
        check_power_cut(&story, LOSE_ALL);
        model_check_index(&story.acknowledged, &story.fixture);
        if (story.disk.steps < failing_step)
            break;
    }
}
END_TEST

static void check_whole_or_gone(void *context)
{
    struct story *story = context;
    story->is_created = false;
    cut_power_every_way(story);
}

START_TEST(a_drop_leaves_the_whole_index_or_none)
{
    SCOPED(story) story = {.random = seed_for(_i)};
    disk_start(&story.disk);
    fixture_start(&story.fixture, &story.disk.ops);
    create(&story);
    change(&story, 0, 50, false);
    fixture_close_writer(&story.fixture);
    story.disk.before_step = check_whole_or_gone;
    story.disk.context = &story;
    MUST(index_drop(&story.fixture.root, INDEX_NAME, &last_error));

    SCOPED(fixture) image;
    fixture_start(&image, unsynced_ops());
    disk_write_image(&story.disk, story.fixture.root.directory.fd, image.root.directory.fd,
                     LOSE_ALL, NULL);
    root_sweep(&image.root);
    SCOPED(buffer) names = {0};
    MUST(directory_names(image.root.directory.fd, "", &names, &last_error));
    ck_assert_uint_eq(names.size, 0);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_acknowledged_commit_survives_a_power_cut_at_any_step);
    tcase_add_loop_test(tests, any_one_step_may_fail, PLAIN_OR_SANITIZED(0, 1), 2);
    tcase_add_test(tests, a_drop_leaves_the_whole_index_or_none);
}

int main(void)
{
    return run_tests("power cuts", add_tests);
}
