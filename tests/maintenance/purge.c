/* After a purge, no file holds a trace of what was deleted or replaced. The search knows nothing of
 * the formats but zstd: each marker ends its word, where no shared prefix can hide it. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "daemon/maintenance/purge.h"
#include "io/base/clock.h"
#include "io/base/pause.h"
#include "tests/support/fixture.h"

#define ROWS 3000
#define LARGEST_FRAME_BYTES MIB

static const char schema[] =
    "{\"key\":\"id\",\"content_hash\":\"rev\",\"fields\":{\"id\":{\"type\":\"keyword\"},"
    "\"rev\":{\"type\":\"keyword\"},\"body\":{\"type\":\"text\",\"stored\":false},"
    "\"parts\":{\"type\":\"text\",\"chunked\":true,\"stored\":false},"
    "\"tag\":{\"type\":\"keyword\"}}}";

/* One for each place where a document leaves something. */
static const char *const places[] = {"key", "rev", "body", "chunk", "tag", "note"};

static struct fixture fixture;

static bool frames_hold(struct bytes file, const char *marker)
{
    AUTO_FREE uint8_t *plain = malloc(LARGEST_FRAME_BYTES);
    const uint32_t magic = ZSTD_MAGICNUMBER;
    const uint8_t *end = file.data + file.size;
    for (const uint8_t *at = file.data; (at = memmem(at, (size_t)(end - at), &magic, sizeof magic));
         at++) {
        size_t size = ZSTD_findFrameCompressedSize(at, (size_t)(end - at));
        if (!ZSTD_isError(size))
            size = ZSTD_decompress(plain, LARGEST_FRAME_BYTES, at, size);
        if (!ZSTD_isError(size) && memmem(plain, size, marker, strlen(marker)))
            return true;
    }
    return false;
}

static bool file_holds(const char *name, const char *marker)
{
    AUTO_CLOSE int fd = openat(fixture.writer->volume.directory.fd, name, O_RDONLY | O_CLOEXEC);
    struct stat info;
    ck_assert(fstat(fd, &info) == 0);
    AUTO_FREE uint8_t *data = malloc((size_t)info.st_size + 1);
    ck_assert(read(fd, data, (size_t)info.st_size) == info.st_size);
    return memmem(data, (size_t)info.st_size, marker, strlen(marker)) ||
           frames_hold(bytes_at(data, (size_t)info.st_size), marker);
}

static bool index_holds(const char *fate, const char *place)
{
    char marker[32];
    snprintf(marker, sizeof marker, "%s%s", fate, place);
    SCOPED(buffer) names = {0};
    MUST(directory_names(fixture.writer->volume.directory.fd, "", &names, &last_error));
    EACH_NAME (name, &names)
        if (file_holds(name, marker))
            return true;
    return false;
}

static void expect_traces(const char *fate, bool are_there)
{
    for (size_t i = 0; i < COUNT_OF(places); i++)
        ck_assert_msg(index_holds(fate, places[i]) == are_there, "%s%s", fate, places[i]);
}

static void stage_document(struct transaction *transaction, uint32_t number, const char *key_fate,
                           const char *fate)
{
    char operation[512];
    snprintf(operation, sizeof operation,
             "{\"upsert\":{\"id\":\"n%u%skey\",\"rev\":\"n%u%srev\",\"body\":\"all n%u%sbody\","
             "\"parts\":[\"all\",\"n%u%schunk\"],\"tag\":\"n%u%stag\",\"note\":\"n%u%snote\"}}",
             number, key_fate, number, fate, number, fate, number, fate, number, fate, number,
             fate);
    MUST(try_stage(transaction, operation));
}

static void commit_document(uint32_t number, const char *key_fate, const char *fate)
{
    struct transaction *transaction = begin(&fixture);
    stage_document(transaction, number, key_fate, fate);
    MUST(try_commit(transaction));
}

/* What is to go lies in a file of its own, in a journal, and in a segment with no other row. */
static void create_and_delete(void)
{
    fixture_create_with(&fixture, unsynced_ops(), schema);
    struct transaction *transaction = begin(&fixture);
    for (uint32_t number = 0; number < ROWS; number++) {
        const char *fate = number % 1000 == 7 ? "gone" : "kept";
        stage_document(transaction, number, fate, number == 8 ? "gone" : fate);
    }
    MUST(try_commit(transaction));
    commit_document(8, "kept", "kept");
    commit_document(ROWS + 7, "gone", "gone");
    for (uint32_t number = 7; number <= ROWS + 7; number += 1000)
        apply(&fixture, "{\"delete\":\"n%ugonekey\"}", number);
    expect_traces("gone", true);
}

static void end_test(uint64_t live_rows)
{
    expect_traces("kept", true);
    fixture_restart(&fixture);
    varve_snapshot *snapshot = take_snapshot(&fixture);
    ck_assert_uint_eq(count_matches(snapshot, "body:all AND parts:all"), live_rows);
    varve_snapshot_release(snapshot);
    MUST(varve_verify(fixture.path, NULL, &last_error));
    fixture_clear(&fixture);
}

START_TEST(deleted_and_replaced_documents_leave_no_trace)
{
    create_and_delete();
    /* After a compaction, only a journal still holds them. */
    if (_i > 0)
        MUST(try_merge(&fixture, _i == 2));
    ck_assert(index_holds("gone", "note"));
    MUST(try_purge(&fixture));
    expect_traces("gone", false);
    end_test(ROWS - 3);
}
END_TEST

START_TEST(values_that_updates_replaced_leave_no_trace)
{
    create_and_delete();
    MUST(try_purge(&fixture));
    apply(&fixture, "{\"update\":{\"id\":\"n1keptkey\",\"tag\":\"n1oldtag\"}}");
    if (_i == 1)
        MUST(try_merge(&fixture, false));
    apply(&fixture, "{\"update\":{\"id\":\"n1keptkey\",\"tag\":null}}");
    ck_assert(index_holds("old", "tag"));
    MUST(try_purge(&fixture));
    ck_assert(!index_holds("old", "tag"));
    end_test(ROWS - 3);
}
END_TEST

START_TEST(a_damaged_segment_fails_it_but_shields_no_other)
{
    create_and_delete();
    commit_document(2 * ROWS, "other", "other");
    apply(&fixture, "{\"delete\":\"n%uotherkey\"}", 2 * ROWS);
    flip_byte_of(fixture.writer->head->segments[0]->segment->store, 20);
    expect_traces("other", true);
    EXPECT(VARVE_CORRUPT, try_purge(&fixture));
    expect_traces("other", false);
    fixture_clear(&fixture);
}
END_TEST

static void write_meanwhile(enum pause_point point)
{
    if (point != PAUSE_REWRITE_BUILT)
        return;
    pause_hook = NULL;
    commit_document(2 * ROWS, "kept", "kept");
    apply(&fixture, "{\"delete\":\"n1keptkey\"}");
    apply(&fixture, "{\"delete\":\"n2keptkey\"}");
}

START_TEST(commits_go_on_during_a_purge)
{
    create_and_delete();
    pause_hook = write_meanwhile;
    MUST(try_purge(&fixture));
    expect_traces("gone", false);
    end_test(ROWS - 4);
}
END_TEST

static varve_status let_go(void *snapshot, varve_error *err)
{
    (void)err;
    varve_snapshot_release(snapshot);
    varve_reader_trim(fixture.reader);
    return VARVE_OK;
}

START_TEST(it_waits_for_a_pin_and_names_it)
{
    create_and_delete();
    varve_reader_options options = {.size = sizeof options, .name = "slow report"};
    MUST(varve_reader_open(fixture.path, &options, &fixture.reader, &last_error));
    varve_snapshot *snapshot = take_snapshot(&fixture);
    EXPECT(VARVE_TIMEOUT, try_purge(&fixture));
    ck_assert(strstr(last_error.message, "slow report"));
    ck_assert_uint_eq(count_matches(snapshot, "body:all"), ROWS - 3);
    expect_traces("gone", true);

    struct purge_request request = {
        .rewrite.context = snapshot, .timeout_us = NEVER, .keep_waiting = let_go};
    MUST(run_purge(fixture.writer, &request, &last_error));
    expect_traces("gone", false);
    end_test(ROWS - 3);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, deleted_and_replaced_documents_leave_no_trace, 0, 3);
    tcase_add_loop_test(tests, values_that_updates_replaced_leave_no_trace, 0, 2);
    tcase_add_test(tests, a_damaged_segment_fails_it_but_shields_no_other);
    tcase_add_test(tests, commits_go_on_during_a_purge);
    tcase_add_test(tests, it_waits_for_a_pin_and_names_it);
}

int main(void)
{
    return run_tests("purge", add_tests);
}
