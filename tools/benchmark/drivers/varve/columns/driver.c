/* bench-columns: answers the commands that harness/columns/driver.py describes, through the two
 * public libraries alone. The harness runs the daemon. */
#include <unistd.h>

#include "io/base/buffer.h"
#include "tools/benchmark/drivers/common/commands.h"
#include "tools/benchmark/drivers/common/measure.h"
#include "tools/benchmark/drivers/varve/columns/changes.h"
#include "tools/benchmark/drivers/varve/columns/reads.h"

static varve_client *client;
static varve_reader *reader;
/* What the reading commands see. */
static varve_snapshot *snapshot;
static struct buffer prepared;
static varve_error error;

static size_t number_of(const char *word)
{
    return strtoull(word, NULL, 10);
}

static void refresh(void)
{
    varve_snapshot_release(snapshot);
    must(varve_reader_snapshot(reader, &snapshot, &error), &error);
}

static void run_open(char **arguments)
{
    const char *path = arguments[0];
    const char *schema = arguments[1];
    varve_client_options options = {.size = sizeof options, .no_private_daemon = true};
    must(varve_client_open(path, &options, &client, &error), &error);
    if (access(path, F_OK) == 0)
        must(varve_client_add_fields(client, schema, strlen(schema), NULL, &error), &error);
    else
        must(varve_client_create(client, schema, strlen(schema), NULL, &error), &error);
    must(varve_reader_open(path, NULL, &reader, &error), &error);
    refresh();
}

static void run_close(char **arguments)
{
    (void)arguments;
    varve_snapshot_release(TAKE(snapshot));
    varve_reader_close(TAKE(reader));
    varve_client_close(TAKE(client));
}

static void run_load(char **arguments)
{
    SCOPED(buffer) lines = {0};
    changes_read(arguments[0], 0, number_of(arguments[1]), &lines);
    changes_apply(client, "upsert", &lines, SIZE_MAX);
    must(varve_client_merge(client, NULL, NULL, &error), &error);
}

static void run_prepare(char **arguments)
{
    changes_read(arguments[0], number_of(arguments[1]), number_of(arguments[2]), &prepared);
}

static void run_change(char **arguments)
{
    uint64_t start_ns = monotonic_ns();
    changes_apply(client, arguments[0], &prepared, number_of(arguments[1]));
    reply_number(monotonic_ns() - start_ns);
    refresh();
}

static void run_refresh(char **arguments)
{
    (void)arguments;
    refresh();
}

static void run_daemon_status(char **arguments)
{
    (void)arguments;
    const char *status;
    must(varve_client_status(client, &status, &error), &error);
    reply_text(status);
}

static void run_snapshot_status(char **arguments)
{
    (void)arguments;
    char *status;
    must(varve_snapshot_status(snapshot, &status, &error), &error);
    reply_text(status);
    varve_free(status);
}

static void run_stats(char **arguments)
{
    uint64_t start_ns = monotonic_ns();
    varve_results *results = read_stats(snapshot, arguments[0], arguments[1]);
    reply_number(monotonic_ns() - start_ns);
    const varve_stats *stats = varve_results_stats(results, 0);
    reply_number(stats->count);
    reply_text(stats->min);
    reply_text(stats->max);
    reply_text(stats->sum);
    varve_results_free(results);
}

static void run_get(char **keys)
{
    for (; *keys; keys++) {
        char *document = NULL;
        varve_status status = varve_snapshot_get(snapshot, *keys, strlen(*keys), &document, &error);
        if (status != VARVE_NOT_FOUND)
            must(status, &error);
        reply_text(document ? document : "null");
        varve_free(document);
    }
}

static void run_start_readers(char **arguments)
{
    readers_start(reader, number_of(arguments[0]), arguments[1], arguments[2]);
}

static void run_stop_readers(char **arguments)
{
    (void)arguments;
    readers_stop();
}

static const struct command commands[] = {
    {.name = "open", .run = run_open, .least_arguments = 2},
    {.name = "close", .run = run_close},
    {.name = "load", .run = run_load, .least_arguments = 2},
    {.name = "prepare", .run = run_prepare, .least_arguments = 3},
    {.name = "change", .run = run_change, .least_arguments = 2},
    {.name = "refresh", .run = run_refresh},
    {.name = "daemon-status", .run = run_daemon_status},
    {.name = "snapshot-status", .run = run_snapshot_status},
    {.name = "stats", .run = run_stats, .least_arguments = 1},
    {.name = "get", .run = run_get},
    {.name = "start-readers", .run = run_start_readers, .least_arguments = 3},
    {.name = "stop-readers", .run = run_stop_readers},
    {0},
};

int main(void)
{
    answer_commands(commands);
    return EXIT_SUCCESS;
}
