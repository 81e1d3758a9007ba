/* The driver of each engine with a C API: answers the commands that harness/driver.py describes,
 * and does all the timing, so that those engines are timed by the same code. */
#include <stdio.h>

#include "io/base/cleanup.h"
#include "tools/benchmark/drivers/common/commands.h"
#include "tools/benchmark/drivers/common/measure.h"
#include "tools/benchmark/drivers/common/searches.h"
#include "tools/benchmark/drivers/common/store.h"

#define READ_BUFFER_BYTES (256 * 1024)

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
    store_create(arguments[0], arguments[1] != NULL);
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

static void commit_upsert(const char *document)
{
    store_begin();
    store_upsert(bytes_of(document));
    store_commit();
}

static void run_upsert(char **documents)
{
    for (; *documents; documents++) {
        uint64_t start_ns = monotonic_ns();
        commit_upsert(*documents);
        reply_number(monotonic_ns() - start_ns);
    }
}

static void run_upsert_paced(char **arguments)
{
    uint64_t pause_ns = strtoull(arguments[0], NULL, 10) * NS_PER_US;
    for (char **document = arguments + 1; *document; document++) {
        sleep_until(monotonic_ns() + pause_ns);
        reply_number(monotonic_ns());
        commit_upsert(*document);
    }
}

static void run_shape(char **arguments)
{
    (void)arguments;
    reply_text(store_shape());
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
    {.name = "upsert-paced", .run = run_upsert_paced, .least_arguments = 1},
    {.name = "shape", .run = run_shape},
    {.name = "answer", .run = run_answer},
    {.name = "await", .run = run_await, .least_arguments = 1},
    {.name = "search", .run = run_search, .least_arguments = 1},
    {.name = "search-for", .run = run_search_for, .least_arguments = 2},
    {0},
};

int main(void)
{
    answer_commands(commands);
    return EXIT_SUCCESS;
}
