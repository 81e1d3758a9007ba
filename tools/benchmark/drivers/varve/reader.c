/* bench-reader: one of many readers, for harness/measures/readers.py. It links no client library,
 * since the memory of the whole process is measured. */
#include <varve/reader.h>

#include "tools/benchmark/drivers/common/commands.h"
#include "tools/benchmark/drivers/common/measure.h"

static const char *const no_fields[] = {NULL};

static varve_reader *reader;
static varve_error error;

static size_t count_top_hits(const char *query, const char *const *fields)
{
    varve_request request = {
        .size = sizeof request,
        .query = query,
        .fields = fields,
        .limit = TOP_HITS,
    };
    varve_snapshot *snapshot;
    varve_results *results;
    must(varve_reader_snapshot(reader, &snapshot, &error), &error);
    must(varve_snapshot_search(snapshot, &request, &results, &error), &error);
    varve_snapshot_release(snapshot);
    size_t hits = varve_results_count(results);
    varve_results_free(results);
    return hits;
}

static void run_open(char **arguments)
{
    must(varve_reader_open(arguments[0], NULL, &reader, &error), &error);
}

/* Asks each query once, the first with its documents. Replies with the hits. */
static void run_warm_up(char **queries)
{
    uint64_t hits = count_top_hits(*queries, NULL);
    while (*++queries)
        hits += count_top_hits(*queries, no_fields);
    reply_number(hits);
}

/* START_NS END_NS QUERY...: goes round the queries between those readings of the clock. Replies
 * with how many ended in time, and their hits. */
static void run_search_between(char **arguments)
{
    uint64_t end_ns = strtoull(arguments[1], NULL, 10);
    char **queries = arguments + 2;
    uint64_t answered = 0;
    uint64_t hits = 0;
    sleep_until(strtoull(arguments[0], NULL, 10));
    for (size_t at = 0;; at = queries[at + 1] ? at + 1 : 0) {
        size_t found = count_top_hits(queries[at], no_fields);
        if (monotonic_ns() > end_ns)
            break;
        answered++;
        hits += found;
    }
    reply_number(answered);
    reply_number(hits);
}

static const struct command commands[] = {
    {.name = "open", .run = run_open, .least_arguments = 1},
    {.name = "warm-up", .run = run_warm_up, .least_arguments = 1},
    {.name = "search-between", .run = run_search_between, .least_arguments = 3},
    {0},
};

int main(void)
{
    answer_commands(commands);
    varve_reader_close(reader);
    return EXIT_SUCCESS;
}
