/* bench-apply: commits operations of any kind, for harness/changes.py. */
#include <string.h>

#include <varve/client.h>

#include "tools/benchmark/drivers/common/commands.h"
#include "tools/benchmark/drivers/common/measure.h"

static varve_client *client;
static varve_error error;

static void run_open(char **arguments)
{
    varve_client_options options = {.size = sizeof options, .no_private_daemon = true};
    must(varve_client_open(arguments[0], &options, &client, &error), &error);
}

static void run_commit(char **operations)
{
    for (; *operations; operations++)
        must(varve_client_apply(client, *operations, strlen(*operations), &error), &error);
    must(varve_client_commit(client, NULL, &error), &error);
}

static const struct command commands[] = {
    {.name = "open", .run = run_open, .least_arguments = 1},
    {.name = "commit", .run = run_commit, .least_arguments = 1},
    {0},
};

int main(void)
{
    answer_commands(commands);
    varve_client_close(client);
    return EXIT_SUCCESS;
}
