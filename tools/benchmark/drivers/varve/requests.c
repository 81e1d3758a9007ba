/* bench-requests: times search requests of any kind, for harness/sparse/searchers.py. A request is
 * parsed before its clock starts, and its hits are spelt after it stops. */
#include <inttypes.h>

#include "io/base/buffer.h"
#include "libreader/request/from_json.h"
#include "tools/benchmark/drivers/common/commands.h"
#include "tools/benchmark/drivers/common/measure.h"

static varve_reader *reader;
static struct json_parser *parser;
static struct request_memory memory;
static varve_error error;

static void run_read(char **arguments)
{
    must(varve_reader_open(arguments[0], NULL, &reader, &error), &error);
}

static varve_request parse_request(const char *text)
{
    const struct json *json;
    varve_request request = {.size = sizeof request, .limit = TOP_HITS};
    request_memory_reset(&memory);
    must(json_parse(parser, bytes_at(text, strlen(text)), &json, &error), &error);
    must(request_apply_json(json, &memory, &request, &error), &error);
    return request;
}

static varve_results *search(const varve_request *request)
{
    varve_snapshot *snapshot;
    varve_results *results;
    must(varve_reader_snapshot(reader, &snapshot, &error), &error);
    must(varve_snapshot_search(snapshot, request, &results, &error), &error);
    varve_snapshot_release(snapshot);
    return results;
}

static void reply_page(const varve_results *results, uint64_t took_ns)
{
    SCOPED(buffer) page = {0};
    const varve_pruning *pruning = varve_results_pruning(results, 0);
    buffer_printf(&page, "%" PRIu64 " %" PRIu64 " %" PRIu64, took_ns, pruning ? pruning->blocks : 0,
                  pruning ? pruning->skipped : 0);
    for (size_t i = 0; i < varve_results_count(results); i++) {
        const varve_hit *hit = varve_results_hit(results, i);
        buffer_printf(&page, " %s:%.9g", hit->key, hit->score);
    }
    AUTO_FREE char *text = NULL;
    must(buffer_take_string(&page, &text, &error), &error);
    reply_text(text);
}

static void run_search(char **arguments)
{
    for (size_t i = 0; arguments[i]; i++) {
        varve_request request = parse_request(arguments[i]);
        uint64_t start_ns = monotonic_ns();
        varve_results *results = search(&request);
        reply_page(results, monotonic_ns() - start_ns);
        varve_results_free(results);
    }
}

static const struct command commands[] = {
    {.name = "read", .run = run_read, .least_arguments = 1},
    {.name = "search", .run = run_search, .least_arguments = 1},
    {0},
};

int main(void)
{
    parser = json_parser_new(0);
    if (!parser)
        errx(EXIT_FAILURE, "no memory for a JSON parser");
    answer_commands(commands);
    request_memory_clear(&memory);
    json_parser_free(parser);
    varve_reader_close(reader);
    return EXIT_SUCCESS;
}
