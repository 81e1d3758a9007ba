/* A repair on the simulated disk, with the power cut before every step, and with every step failing
 * in turn. A second repair must finish the work, and the damaged file must outlive both. */
#include <fcntl.h>
#include <stdio.h>

#include "daemon/maintenance/retire.h"
#include "daemon/repair/repair.h"
#include "tests/support/disk.h"
#include "tests/support/model.h"

#define BALLAST_BYTES 60000

struct story {
    struct disk disk;
    struct fixture fixture;
    uint64_t random;
    struct key_model survivors;
    uint64_t damaged_generation;
    char aside_name[64];
    char keys_name[64];
    struct buffer damaged_bytes;
    struct buffer lost_keys;
};

static void story_clear(struct story *story)
{
    story->disk.before_step = NULL;
    fixture_clear(&story->fixture);
    disk_clear(&story->disk);
    buffer_clear(&story->damaged_bytes);
    buffer_clear(&story->lost_keys);
}

/* The middle one of three segments is damaged. It has replaced documents of the first. */
static void damage_an_index(struct story *story)
{
    struct fixture *fixture = &story->fixture;
    struct key_model *model = &story->survivors;
    disk_start(&story->disk);
    fixture_create(fixture, &story->disk.ops);
    model_commit_range(model, fixture, 0, 60, 1, 0);
    model_commit_range(model, fixture, 40, 200, 2, BALLAST_BYTES);
    model_commit_range(model, fixture, 190, 220, 3, 0);
    model_commit_range(model, fixture, 30, 50, 0, 0);
    for (uint32_t key = 50; key < 190; key++) {
        model->versions[key] = 0;
        buffer_printf(&story->lost_keys, "\"k%u\"\n", key);
    }

    AUTO(view) *head = writer_head(fixture->writer);
    fixture_close_writer(fixture);
    const struct artifact *data = &head->segments[1]->segment->artifact;
    flip_byte_of(&(struct section){.artifact = data, .bytes = data->whole}, data->whole.size / 2);
    /* The damage is on the disk, not just in the page cache. */
    AUTO_CLOSE int fd = open(data->mapping->path, O_RDONLY);
    ck_assert(file_sync(&(struct file_queue){.ops = &story->disk.ops}, fd) == 0);
    buffer_bytes(&story->damaged_bytes, data->whole);
    story->damaged_generation = head->generation;
    snprintf(story->aside_name, sizeof story->aside_name, "%s" SET_ASIDE_SUFFIX,
             FILE_NAME(data->mapping->file));
    snprintf(story->keys_name, sizeof story->keys_name, "%016" PRIx64 ".keys" SET_ASIDE_SUFFIX,
             head->segments[1]->entry.id);
    story->disk.steps = 0;
}

static varve_status try_repair(struct fixture *fixture)
{
    SCOPED(buffer) report = {0};
    return index_repair(&fixture->root, INDEX_NAME, &fixture->settings, &(struct pass_progress){0},
                        &report, &last_error);
}

static void expect_file(const struct fixture *fixture, const char *name, const struct buffer *bytes)
{
    AUTO_CLOSE int fd = openat(fixture->writer->volume.directory.fd, name, O_RDONLY);
    AUTO_FREE uint8_t *found = malloc(bytes->size + 1);
    REQUIRE(read(fd, found, bytes->size + 1) == (ssize_t)bytes->size &&
                memcmp(found, bytes->data, bytes->size) == 0,
            "%s is missing or wrong", name);
}

static void repair_again(const struct story *story, struct fixture *fixture)
{
    MUST(try_repair(fixture));
    MUST(fixture_try_open(fixture));
    MUST(writer_retire(fixture->writer, &last_error));
    model_check_index(&story->survivors, fixture);
    REQUIRE(files_on_disk(fixture) == files_of_head(fixture), "a stray file is left");
    expect_file(fixture, story->aside_name, &story->damaged_bytes);
    expect_file(fixture, story->keys_name, &story->lost_keys);
}

/* A daemon that starts after the cut retires what it can, before anyone asks for a repair. */
static void cut_power(struct story *story, enum survival survival, bool must_be_repaired)
{
    SCOPED(fixture) image;
    fixture_start(&image, unsynced_ops());
    disk_write_image(&story->disk, story->fixture.root.directory.fd, image.root.directory.fd,
                     survival, &story->random);
    MUST(fixture_try_open(&image));
    MUST(writer_retire(image.writer, &last_error));
    fixture_close_writer(&image);
    if (must_be_repaired)
        model_check_index(&story->survivors, &image);
    repair_again(story, &image);
}

static void cut_power_every_way(void *story)
{
    cut_power(story, LOSE_ALL, false);
    cut_power(story, KEEP_ALL, false);
    for (int round = 0; round < PLAIN_OR_SANITIZED(3, 1); round++)
        cut_power(story, KEEP_SOME, false);
}

START_TEST(a_second_repair_finishes_what_a_power_cut_interrupted)
{
    SCOPED(story) story = {.random = seed_for(_i)};
    damage_an_index(&story);
    story.disk.before_step = cut_power_every_way;
    story.disk.context = &story;
    MUST(try_repair(&story.fixture));
    cut_power(&story, LOSE_ALL, true);
    repair_again(&story, &story.fixture);
    ck_assert_uint_gt(story.disk.steps, 15);
}
END_TEST

static bool is_published(struct story *story)
{
    varve_snapshot *snapshot = take_snapshot(&story->fixture);
    uint64_t generation = varve_snapshot_generation(snapshot);
    varve_snapshot_release(snapshot);
    varve_reader_trim(story->fixture.reader);
    return generation > story->damaged_generation;
}

/* Only a repair that succeeds says what was lost, and the next would find nothing to tell. */
START_TEST(a_repair_that_fails_has_published_nothing)
{
    for (uint64_t failing_step = 1, steps = 1; failing_step <= steps + 1; failing_step++) {
        SCOPED(story) story = {0};
        damage_an_index(&story);
        story.disk.failing_step = failing_step;
        varve_status status = try_repair(&story.fixture);
        REQUIRE(is_published(&story) == (status == VARVE_OK), "step %" PRIu64 " hides the loss",
                failing_step);
        steps = story.disk.steps;
        story.disk.failing_step = 0;
        repair_again(&story, &story.fixture);
    }
}
END_TEST

START_TEST(on_a_full_disk_it_needs_room_only_for_the_keys)
{
    SCOPED(story) story = {0};
    damage_an_index(&story);
    story.disk.free_bytes = 0;
    EXPECT(VARVE_NO_SPACE, try_repair(&story.fixture));
    AUTO_CLOSE int index = open(story.fixture.path, O_RDONLY | O_DIRECTORY);
    ck_assert(faccessat(index, story.keys_name, F_OK, 0) < 0);
    /* The new journal can have the reserve. */
    story.disk.free_bytes = (int64_t)story.lost_keys.size;
    repair_again(&story, &story.fixture);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_second_repair_finishes_what_a_power_cut_interrupted);
    tcase_add_test(tests, a_repair_that_fails_has_published_nothing);
    tcase_add_test(tests, on_a_full_disk_it_needs_room_only_for_the_keys);
}

int main(void)
{
    return run_tests("repairs", add_tests);
}
