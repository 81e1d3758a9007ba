/* The driver of each engine with a C API: answers the commands that harness/driver.py describes,
 * and does all the timing, so that those engines are timed by the same code. */
#include <stdio.h>

#include "io/base/buffer.h"
#include "io/base/cleanup.h"
#include "tools/benchmark/drivers/common/commands.h"
#include "tools/benchmark/drivers/common/measure.h"
#include "tools/benchmark/drivers/common/store.h"

#define READ_BUFFER_BYTES (256 * 1024)
#define NS_PER_MS UINT64_C(1000000)

static void commit_lines(const char *path, void (*change)(struct bytes line), size_t lines_a_commit)
{
    static char read_buffer[READ_BUFFER_BYTES];
    FILE *file = fopen(path, "re");
    if (!file)
        err(EXIT_FAILURE, "%s", path);
    setvbuf(file, read_buffer, _IOFBF, sizeof read_buffer);
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    size_t staged = 0;
    store_begin();
    for (ssize_t size; (size = getline(&line, &capacity, file)) > 0; staged++) {
        if (staged == lines_a_commit) {
            store_commit();
            store_begin();
            staged = 0;
        }
        change(bytes_at(line, (size_t)size - (line[size - 1] == '\n')));
    }
    if (ferror(file))
        err(EXIT_FAILURE, "%s", path);
    store_commit();
    fclose(file);
}

static void run_version(char **arguments)
{
    (void)arguments;
    reply_text(store_version());
}

static void run_create(char **arguments)
{
    store_create(arguments[0]);
}

static void run_open(char **arguments)
{
    store_open(arguments[0]);
}

static void run_close(char **arguments)
{
    (void)arguments;
    store_close();
}

static void run_load(char **arguments)
{
    commit_lines(arguments[0], store_upsert, SIZE_MAX);
}

static void run_replace(char **arguments)
{
    commit_lines(arguments[0], store_upsert, strtoull(arguments[1], NULL, 10));
}

static void run_unchanged(char **arguments)
{
    (void)arguments;
    reply_number(store_unchanged());
}

static void run_delete(char **arguments)
{
    commit_lines(arguments[0], store_delete, SIZE_MAX);
}

static void run_delete_keys(char **keys)
{
    store_begin();
    for (; *keys; keys++)
        store_delete(bytes_of(*keys));
    store_commit();
}

static void run_merge(char **arguments)
{
    (void)arguments;
    store_merge();
}

static void run_compact(char **arguments)
{
    (void)arguments;
    store_compact();
}

static void run_upsert(char **documents)
{
    for (; *documents; documents++) {
        uint64_t start_ns = monotonic_ns();
        store_begin();
        store_upsert(bytes_of(*documents));
        store_commit();
        reply_number(monotonic_ns() - start_ns);
    }
}

static void run_shape(char **arguments)
{
    (void)arguments;
    reply_text(store_shape());
}

static void run_count(char **queries)
{
    for (; *queries; queries++)
        reply_number(store_count(*queries));
}

static void run_search(char **arguments)
{
    uint64_t hits = 0;
    for (long passes = strtol(arguments[0], NULL, 10); passes > 0; passes--) {
        for (char **query = arguments + 1; *query; query++) {
            uint64_t start_ns = monotonic_ns();
            hits += store_top(*query);
            reply_number(monotonic_ns() - start_ns);
        }
    }
    reply_number(hits);
}

static int compare_times(const void *left, const void *right)
{
    uint64_t left_ns = *(const uint64_t *)left;
    uint64_t right_ns = *(const uint64_t *)right;
    return (left_ns > right_ns) - (left_ns < right_ns);
}

static void reply_percentiles(struct buffer *times_ns)
{
    static const size_t thousandths[] = {500, 990, 999, 1000};
    varve_error error;
    must(buffer_check(times_ns, &error), &error);
    buffer_sort(times_ns, sizeof(uint64_t), compare_times);
    size_t last = BUFFER_COUNT(times_ns, uint64_t) - 1;
    for (size_t i = 0; i < COUNT_OF(thousandths); i++)
        reply_number(BUFFER_ITEMS(times_ns, uint64_t)[last * thousandths[i] / 1000]);
}

/* The times are summed up here, since the harness would need a core to parse so many. */
static void run_search_for(char **arguments)
{
    uint64_t deadline_ns = monotonic_ns() + strtoull(arguments[0], NULL, 10) * NS_PER_MS;
    SCOPED(buffer) times_ns = {0};
    uint64_t passes = 0;
    uint64_t hits = 0;
    do {
        for (char **query = arguments + 1; *query; query++) {
            uint64_t start_ns = monotonic_ns();
            hits += store_top(*query);
            buffer_u64(&times_ns, monotonic_ns() - start_ns);
        }
        passes++;
    } while (monotonic_ns() < deadline_ns);
    reply_number(passes);
    reply_number(hits);
    reply_percentiles(&times_ns);
}

static const struct command commands[] = {
    {.name = "version", .run = run_version},
    {.name = "create", .run = run_create, .least_arguments = 1},
    {.name = "open", .run = run_open, .least_arguments = 1},
    {.name = "close", .run = run_close},
    {.name = "load", .run = run_load, .least_arguments = 1, .timed = true},
    {.name = "delete", .run = run_delete, .least_arguments = 1, .timed = true},
    {.name = "delete-keys", .run = run_delete_keys, .timed = true},
    {.name = "replace", .run = run_replace, .least_arguments = 2, .timed = true},
    {.name = "unchanged", .run = run_unchanged},
    {.name = "merge", .run = run_merge, .timed = true},
    {.name = "compact", .run = run_compact, .timed = true},
    {.name = "upsert", .run = run_upsert},
    {.name = "shape", .run = run_shape},
    {.name = "count", .run = run_count},
    {.name = "search", .run = run_search, .least_arguments = 1},
    {.name = "search-for", .run = run_search_for, .least_arguments = 2},
    {0},
};

int main(void)
{
    answer_commands(commands);
    return EXIT_SUCCESS;
}
