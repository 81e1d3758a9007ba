/* A small commit costs the same whatever the size of the index, and whatever came before it. */
#include <dirent.h>
#include <stdio.h>

#include "tests/support/fixture.h"

#define MANY_COMMITS PLAIN_OR_SANITIZED(100000, 20000)

static struct fixture fixture;
static uint64_t written_bytes;

static void load(uint32_t rows)
{
    AUTO(json_parser) *parser = json_parser_new(1);
    struct transaction *transaction = begin(&fixture);
    for (uint32_t row = 0; row < rows; row++) {
        char text[64];
        const struct json *operation = NULL;
        snprintf(text, sizeof text, "{\"add\":{\"id\":%u,\"version\":%u}}", row, row);
        MUST(json_parse(parser, bytes_of(text), &operation, &last_error));
        MUST(transaction_stage(transaction, operation, &last_error));
    }
    MUST(try_commit(transaction));
    MUST(try_merge(&fixture, false));
}

static void submit_counted(struct file_queue *queue, struct file_request *request)
{
    (void)queue;
    if (request->action == FILE_WRITE)
        written_bytes += request->size;
    if (request->action == FILE_READ || request->action == FILE_WRITE)
        posix_perform(request);
}

static uint64_t bytes_for_small_commits(const char *verb, uint32_t rows)
{
    struct file_ops counted = *unsynced_ops();
    counted.submit = submit_counted;
    fixture_create(&fixture, unsynced_ops());
    load(rows);
    fixture.settings.ops = &counted;
    fixture_restart(&fixture);
    written_bytes = 0;
    for (uint32_t i = 0; i < 1000; i++) {
        apply(&fixture, "{\"%s\":{\"id\":%u,\"version\":%u}}", verb, i * (rows / 1000), i);
        MUST(try_maintain(&fixture));
    }
    fixture_clear(&fixture);
    ck_assert_uint_gt(written_bytes, 0);
    return written_bytes;
}

START_TEST(a_commit_costs_what_it_changes)
{
    const char *verb = _i == 0 ? "upsert" : "update";
    uint64_t small = bytes_for_small_commits(verb, 10000);
    /* Only the million reaches the code for large files, so the sanitizers see it once. */
    uint32_t rows = PLAIN_OR_SANITIZED(1000000, _i == 0 ? 1000000 : 100000);
    ck_assert_uint_lt(bytes_for_small_commits(verb, rows), small + small / 5);
}
END_TEST

static size_t count_descriptors(void)
{
    size_t count = 0;
    DIR *list = opendir("/proc/self/fd");
    while (list && readdir(list))
        count++;
    REQUIRE(list && closedir(list) == 0, "cannot list descriptors");
    return count;
}

static size_t count_index_mappings(void)
{
    size_t count = 0;
    char line[PATH_MAX];
    FILE *maps = fopen("/proc/self/maps", "re");
    while (maps && fgets(line, sizeof line, maps))
        count += strstr(line, fixture.path) != NULL;
    REQUIRE(maps && fclose(maps) == 0, "cannot list mappings");
    return count;
}

START_TEST(mappings_and_descriptors_stay_flat_under_column_commits)
{
    fixture_create(&fixture, unsynced_ops());
    load(20000);
    varve_snapshot_release(take_snapshot(&fixture));
    size_t descriptors = count_descriptors();
    uint64_t random = seed_for(_i);
    for (uint32_t commit = 1; commit <= MANY_COMMITS; commit++) {
        apply(&fixture, "{\"update\":{\"id\":%u,\"version\":-1}}", random_below(&random, 20000));
        MUST(try_maintain(&fixture));
        varve_snapshot_release(take_snapshot(&fixture));
        if (commit % 997 != 0)
            continue;
        /* The writer and the reader each map the ring, the segment, a folded column and a few
         * journals. */
        REQUIRE(count_index_mappings() <= 16, "%zu mappings", count_index_mappings());
        REQUIRE(count_descriptors() == descriptors, "%zu descriptors", count_descriptors());
    }
    fixture_clear(&fixture);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_commit_costs_what_it_changes, 0, 2);
    tcase_add_test(tests, mappings_and_descriptors_stay_flat_under_column_commits);
}

int main(void)
{
    return run_tests("costs", add_tests);
}
