/* The searches of from_python.py, made from C. Each takes the newest snapshot, as Python's does. */
#include <varve/reader.h>

#include "io/base/bytes.h"
#include "tools/benchmark/drivers/common/commands.h"
#include "tools/benchmark/drivers/common/measure.h"

static varve_reader *reader;

static void run_open(char **arguments)
{
    varve_error error;
    must(varve_reader_open(arguments[0], NULL, &reader, &error), &error);
}

/* Returns the bytes of the keys whose hits have a score. */
static size_t search(const varve_request *request)
{
    varve_snapshot *snapshot;
    varve_results *results;
    varve_error error;
    must(varve_reader_snapshot(reader, &snapshot, &error), &error);
    must(varve_snapshot_search(snapshot, request, &results, &error), &error);
    varve_snapshot_release(snapshot);
    size_t key_bytes = 0;
    for (size_t i = 0; i < varve_results_count(results); i++) {
        const varve_hit *hit = varve_results_hit(results, i);
        key_bytes += hit->score > 0 ? hit->key_size : 0;
    }
    varve_results_free(results);
    return key_bytes;
}

/* WAY QUERY...: two numbers for each query, its time and its keys' bytes. */
static void run_search(char **arguments)
{
    static const char *const no_fields[] = {NULL};
    varve_request request = {.size = sizeof request, .limit = TOP_HITS};
    request.fields = strcmp(arguments[0], "bare") == 0 ? no_fields : NULL;
    for (char **query = arguments + 1; *query; query++) {
        request.text = *query;
        uint64_t start_ns = monotonic_ns();
        size_t key_bytes = search(&request);
        reply_number(monotonic_ns() - start_ns);
        reply_number(key_bytes);
    }
}

int main(void)
{
    static const struct command commands[] = {
        {"open", run_open, 1, true},
        {"search", run_search, 2, false},
        {0},
    };
    answer_commands(commands);
    varve_reader_close(reader);
    return EXIT_SUCCESS;
}
