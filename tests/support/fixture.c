#include "tests/support/fixture.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "daemon/maintenance/background.h"
#include "daemon/maintenance/purge.h"
#include "io/schema/parse.h"

#define TEST_TIMEOUT_SECONDS 240

_Thread_local varve_error last_error;

static const char usual_schema[] =
    "{\"key\":\"id\",\"fields\":{\"id\":{\"type\":\"keyword\"},"
    "\"title\":{\"type\":\"text\",\"boost\":2},\"body\":{\"type\":\"text\",\"reorder\":true},"
    "\"notes\":{\"type\":\"text\",\"positions\":false},"
    "\"version\":{\"type\":\"i64\"}}}";

static void submit_unsynced(struct file_queue *queue, struct file_request *request)
{
    (void)queue;
    if (request->action == FILE_READ || request->action == FILE_WRITE)
        posix_perform(request);
}

static int skip_directory_sync(const struct file_ops *ops, int directory)
{
    (void)ops;
    (void)directory;
    return 0;
}

const struct file_ops *unsynced_ops(void)
{
    static struct file_ops ops;
    ops = posix_file_ops;
    ops.submit = submit_unsynced;
    ops.sync_directory = skip_directory_sync;
    return &ops;
}

const struct file_ops *backend(int number)
{
    const struct file_ops *ops = &posix_file_ops;
    if (number == 0 || uring_file_ops(&ops) == 0)
        return ops;
    fprintf(stderr, "the kernel refuses io_uring, so that back end is not tested\n");
    return NULL;
}

void fixture_start(struct fixture *fixture, const struct file_ops *ops)
{
    char root[PATH_MAX / 2];
    const char *temporary = getenv("TMPDIR");
    snprintf(root, sizeof root, "%s/varve-test-XXXXXX", temporary ? temporary : P_tmpdir);
    REQUIRE(mkdtemp(root) && chmod(root, 0755) == 0, "cannot make a temporary folder");
    *fixture = (struct fixture){.root.ops = ops,
                                .settings = {.ops = ops,
                                             .batch_bytes = 32 * MIB,
                                             .budget_bytes = 256 * MIB,
                                             .reorder_budget_bytes = 256 * MIB}};
    MUST(directory_open(&fixture->root.directory, AT_FDCWD, root, root, &last_error));
    snprintf(fixture->path, sizeof fixture->path, "%s/%s", root, INDEX_NAME);
}

varve_status fixture_try_create(struct fixture *fixture)
{
    AUTO(json_parser) *parser = json_parser_new(0);
    const struct json *json = NULL;
    AUTO(schema) *schema = NULL;
    MUST(json_parse(parser, bytes_of(fixture->schema_json ? fixture->schema_json : usual_schema),
                    &json, &last_error));
    MUST(schema_parse(json, &schema, &last_error));
    return index_create(&fixture->root, INDEX_NAME, schema, &last_error);
}

varve_status fixture_try_open(struct fixture *fixture)
{
    return writer_open(fixture->root.directory.fd, INDEX_NAME, fixture->path, &fixture->settings,
                       &fixture->writer, &last_error);
}

void fixture_create(struct fixture *fixture, const struct file_ops *ops)
{
    fixture_create_with(fixture, ops, NULL);
}

void fixture_create_with(struct fixture *fixture, const struct file_ops *ops,
                         const char *schema_json)
{
    fixture_start(fixture, ops);
    fixture->schema_json = schema_json;
    MUST(fixture_try_create(fixture));
    MUST(fixture_try_open(fixture));
}

void fixture_close_writer(struct fixture *fixture)
{
    writer_close(TAKE(fixture->writer));
}

void fixture_restart(struct fixture *fixture)
{
    fixture_close_writer(fixture);
    MUST(fixture_try_open(fixture));
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)info;
    (void)type;
    (void)place;
    return remove(path);
}

void fixture_clear(struct fixture *fixture)
{
    varve_reader_close(TAKE(fixture->reader));
    fixture_close_writer(fixture);
    nftw(fixture->root.directory.path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    directory_clear(&fixture->root.directory);
}

struct transaction *begin(struct fixture *fixture)
{
    struct transaction *transaction = NULL;
    MUST(transaction_begin(fixture->writer, &transaction, &last_error));
    return transaction;
}

struct transaction *begin_with(struct fixture *fixture, struct transaction_options options)
{
    struct transaction *transaction = begin(fixture);
    MUST(transaction_set_options(transaction, &options, &last_error));
    return transaction;
}

varve_status try_stage(struct transaction *transaction, const char *operation)
{
    AUTO(json_parser) *parser = json_parser_new(1);
    const struct json *json = NULL;
    MUST(json_parse(parser, bytes_of(operation), &json, &last_error));
    return transaction_stage(transaction, json, &last_error);
}

varve_status try_commit(struct transaction *transaction)
{
    uint64_t generation = 0;
    varve_status status = transaction_commit(transaction, &generation, &last_error);
    transaction_free(transaction);
    return status;
}

void apply(struct fixture *fixture, const char *format, ...)
{
    AUTO_FREE char *operation = NULL;
    va_list arguments;
    va_start(arguments, format);
    REQUIRE(vasprintf(&operation, format, arguments) > 0, "out of memory");
    va_end(arguments);
    struct transaction *transaction = begin(fixture);
    MUST(try_stage(transaction, operation));
    MUST(try_commit(transaction));
}

varve_status try_merge(struct fixture *fixture, bool compact)
{
    struct rewrite_request request = {.merges = true, .drops_dead_rows = compact};
    return run_rewrite_request(fixture->writer, &request, &last_error);
}

varve_status try_compact(struct fixture *fixture)
{
    return run_rewrite_request(fixture->writer, &(struct rewrite_request){.drops_dead_rows = true},
                               &last_error);
}

varve_status try_reorder(struct fixture *fixture, const char *field, uint64_t budget_us)
{
    return run_reordering_request(fixture->writer, field ? bytes_of(field) : (struct bytes){0},
                                  budget_us, &(struct rewrite_request){0}, &last_error);
}

varve_status try_purge(struct fixture *fixture)
{
    return run_purge(fixture->writer, &(struct purge_request){.timeout_us = 0}, &last_error);
}

varve_status try_maintain(struct fixture *fixture)
{
    for (bool light = true, heavy = true; light || heavy;) {
        TRY(background_step(fixture->writer, LANE_HEAVY, &heavy, &last_error));
        TRY(background_step(fixture->writer, LANE_LIGHT, &light, &last_error));
    }
    return VARVE_OK;
}

varve_snapshot *take_snapshot(struct fixture *fixture)
{
    if (!fixture->reader)
        MUST(varve_reader_open(fixture->path, NULL, &fixture->reader, &last_error));
    varve_snapshot *snapshot = NULL;
    MUST(varve_reader_snapshot(fixture->reader, &snapshot, &last_error));
    return snapshot;
}

uint32_t version_in(varve_snapshot *snapshot, const char *key)
{
    AUTO_FREE char *json = NULL;
    varve_status status = varve_snapshot_get(snapshot, key, strlen(key), &json, &last_error);
    if (status == VARVE_NOT_FOUND)
        return 0;
    MUST(status);
    const char *member = strstr(json, "\"version\":");
    REQUIRE(member, "no version in %s", json);
    return (uint32_t)strtoul(member + strlen("\"version\":"), NULL, 10);
}

uint64_t count_matches(varve_snapshot *snapshot, const char *query)
{
    varve_request request = {.size = sizeof request, .query = query, .count = true};
    varve_results *results = NULL;
    MUST(varve_snapshot_search(snapshot, &request, &results, &last_error));
    uint64_t total = varve_results_total(results);
    varve_results_free(results);
    return total;
}

varve_results *search_for_keys(varve_snapshot *snapshot, varve_request request)
{
    static const char *const no_fields[] = {NULL};
    request.size = sizeof request;
    request.fields = no_fields;
    varve_results *results = NULL;
    MUST(varve_snapshot_search(snapshot, &request, &results, &last_error));
    return results;
}

size_t files_on_disk(const struct fixture *fixture)
{
    SCOPED(buffer) files = {0};
    MUST(directory_files(&fixture->writer->volume.directory, &files, &last_error));
    return BUFFER_COUNT(&files, struct file_id);
}

size_t files_of_head(const struct fixture *fixture)
{
    AUTO(view) *head = writer_head(fixture->writer);
    SCOPED(buffer) files = {0};
    view_add_files(head, &files);
    return BUFFER_COUNT(&files, struct file_id);
}

void flip_byte_of(const struct section *section, size_t offset)
{
    const struct mapping *mapping = section->artifact->mapping;
    AUTO_CLOSE int fd = open(mapping->path, O_WRONLY | O_CLOEXEC);
    uint8_t flipped = section->bytes.data[offset] ^ 0x10;
    ck_assert(pwrite(fd, &flipped, 1, section->bytes.data + offset - mapping->bytes.data) == 1);
}

uint64_t random_next(uint64_t *state)
{
    uint64_t value = *state += UINT64_C(0x9E3779B97F4A7C15);
    value = (value ^ value >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    value = (value ^ value >> 27) * UINT64_C(0x94D049BB133111EB);
    return value ^ value >> 31;
}

uint32_t random_below(uint64_t *state, uint32_t limit)
{
    return (uint32_t)(random_next(state) % limit);
}

uint64_t seed_for(int round)
{
    const char *given = getenv("VARVE_SEED");
    uint64_t first = given ? strtoull(given, NULL, 10) : 1;
    fprintf(stderr, "VARVE_SEED=%" PRIu64 ", round %d\n", first, round);
    return first * 1000003 + (uint64_t)round;
}

int run_tests(const char *name, void (*add_tests)(TCase *tests))
{
    Suite *suite = suite_create(name);
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, TEST_TIMEOUT_SECONDS);
    add_tests(tests);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
