/* bench-vectors: answers the commands that harness/vectors/varve.py describes, through the two
 * public libraries alone. The harness runs the daemon. */
#include "io/base/buffer.h"
#include "tools/benchmark/drivers/common/commands.h"
#include "tools/benchmark/drivers/common/measure.h"
#include "tools/benchmark/drivers/varve/vectors/searches.h"
#include "tools/benchmark/drivers/varve/vectors/writes.h"

static varve_client *client;
static varve_reader *reader;
static varve_error error;

static uint32_t number_of(const char *word)
{
    return (uint32_t)strtoul(word, NULL, 10);
}

static void run_connect(char **arguments)
{
    varve_client_options options = {.size = sizeof options, .no_private_daemon = true};
    must(varve_client_open(arguments[0], &options, &client, &error), &error);
}

static void run_disconnect(char **arguments)
{
    (void)arguments;
    varve_client_close(TAKE(client));
}

static void run_create(char **arguments)
{
    must(varve_client_create(client, arguments[0], strlen(arguments[0]), NULL, &error), &error);
}

static void run_upsert(char **arguments)
{
    SCOPED(vector_file) vectors = vector_file_open(arguments);
    upsert_rows(client, arguments[3], &vectors);
    must(varve_client_commit(client, NULL, &error), &error);
}

static void run_delete(char **arguments)
{
    delete_rows(client, arguments[0]);
    must(varve_client_commit(client, NULL, &error), &error);
}

static void run_merge(char **arguments)
{
    (void)arguments;
    must(varve_client_merge(client, NULL, NULL, &error), &error);
}

static void run_train(char **arguments)
{
    (void)arguments;
    must(varve_client_train(client, "vector", NULL, &error), &error);
}

static void run_compact(char **arguments)
{
    (void)arguments;
    must(varve_client_compact(client, NULL, NULL, &error), &error);
}

static void run_status(char **arguments)
{
    (void)arguments;
    const char *status;
    must(varve_client_status(client, &status, &error), &error);
    reply_text(status);
}

static void run_read(char **arguments)
{
    must(varve_reader_open(arguments[0], NULL, &reader, &error), &error);
}

static void run_search(char **arguments)
{
    SCOPED(vector_file) queries = vector_file_open(arguments);
    struct searches searches = {
        .count = number_of(arguments[3]),
        .probes = number_of(arguments[4]),
        .rerank = number_of(arguments[5]),
        .filter = arguments[6],
    };
    answer_searches(reader, &queries, &searches);
}

static const struct command commands[] = {
    {.name = "connect", .run = run_connect, .least_arguments = 1},
    {.name = "disconnect", .run = run_disconnect},
    {.name = "create", .run = run_create, .least_arguments = 1},
    {.name = "upsert", .run = run_upsert, .least_arguments = 4},
    {.name = "delete", .run = run_delete, .least_arguments = 1},
    {.name = "merge", .run = run_merge},
    {.name = "train", .run = run_train, .timed = true},
    {.name = "compact", .run = run_compact, .timed = true},
    {.name = "status", .run = run_status},
    {.name = "read", .run = run_read, .least_arguments = 1},
    {.name = "search", .run = run_search, .least_arguments = 6},
    {0},
};

int main(void)
{
    answer_commands(commands);
    varve_reader_close(reader);
    return EXIT_SUCCESS;
}
