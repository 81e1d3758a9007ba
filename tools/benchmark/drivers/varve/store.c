/* Varve for the C driver, through the two public libraries alone. The harness runs the daemon. */
#include "tools/benchmark/drivers/common/store.h"

#include <inttypes.h>

#include <varve/client.h>
#include <varve/reader.h>

#include "tools/benchmark/drivers/common/measure.h"

#define WAIT_TIMEOUT_MS 10000
#define SCHEMA_WITH(columns)                                                        \
    "{\"key\":\"id\",\"fields\":{\"id\":{\"type\":\"keyword\"},\"body\":{\"type\":" \
    "\"text\"}" columns "}}"

static const char plain_schema[] = SCHEMA_WITH("");
static const char schema_with_columns[] =
    SCHEMA_WITH(",\"price\":{\"type\":\"i64\",\"stored\":false}"
                ",\"category\":{\"type\":\"keyword\",\"stored\":false}"
                ",\"brand\":{\"type\":\"keyword\",\"stored\":false}");
static const char *const no_fields[] = {NULL};
static const char *const by_price[] = {"price", NULL};
static const char *const by_category[] = {"category", NULL};

static char *index_path;
static varve_client *client;
static varve_reader *reader;
static uint64_t unchanged;
static uint64_t searched_generation;
static varve_error error;

const char *store_version(void)
{
    return VARVE_VERSION;
}

void store_open(const char *path)
{
    varve_client_options options = {.size = sizeof options, .no_private_daemon = true};
    must(varve_client_open(path, &options, &client, &error), &error);
    index_path = strdup(path);
    if (!index_path)
        err(EXIT_FAILURE, "%s", path);
}

void store_create(const char *path, bool has_columns)
{
    const char *schema = has_columns ? schema_with_columns : plain_schema;
    store_open(path);
    must(varve_client_create(client, schema, strlen(schema), NULL, &error), &error);
}

/* A reader is opened only when a query needs one, since its pin would keep old files on disk. */
static void close_reader(void)
{
    varve_reader_close(reader);
    reader = NULL;
}

void store_close(void)
{
    close_reader();
    varve_client_close(client);
    client = NULL;
    free(index_path);
    index_path = NULL;
}

void store_begin(void)
{
    close_reader();
}

void store_upsert(struct bytes json)
{
    must(varve_client_upsert(client, (const char *)json.data, json.size, &error), &error);
}

void store_delete(struct bytes key)
{
    must(varve_client_delete(client, (const char *)key.data, key.size, &error), &error);
}

void store_commit(void)
{
    const varve_commit *commit;
    must(varve_client_commit(client, &commit, &error), &error);
    unchanged = commit->unchanged;
}

uint64_t store_unchanged(void)
{
    return unchanged;
}

void store_merge(void)
{
    close_reader();
    must(varve_client_merge(client, NULL, NULL, &error), &error);
}

void store_compact(void)
{
    close_reader();
    must(varve_client_compact(client, NULL, NULL, &error), &error);
}

const char *store_shape(void)
{
    const char *status;
    must(varve_client_status(client, &status, &error), &error);
    return status;
}

static varve_results *search(const varve_request *request)
{
    varve_snapshot *snapshot;
    varve_results *results;
    if (!reader)
        must(varve_reader_open(index_path, NULL, &reader, &error), &error);
    must(varve_reader_snapshot(reader, &snapshot, &error), &error);
    must(varve_snapshot_search(snapshot, request, &results, &error), &error);
    searched_generation = varve_snapshot_generation(snapshot);
    varve_snapshot_release(snapshot);
    return results;
}

static varve_filter *new_filter(const struct request *request)
{
    if (request->category)
        return varve_filter_equal("category", varve_value_string(request->category));
    if (!request->has_prices)
        return NULL;
    varve_value least = varve_value_i64(request->least_price);
    varve_value most = varve_value_i64(request->most_price);
    return varve_filter_range("price", &least, true, &most, true);
}

static size_t count_facet_values(const varve_results *results)
{
    size_t count = 0;
    while (varve_results_facet(results, 0, count))
        count++;
    return count;
}

static void spell_answer(const varve_results *results, struct answer *answer)
{
    const varve_hit *hit;
    for (size_t i = 0; (hit = varve_results_hit(results, i)); i++)
        buffer_printf(&answer->hits, " %s:%.9g", hit->key, hit->score);
    const varve_facet_value *facet;
    for (size_t i = 0; (facet = varve_results_facet(results, 0, i)); i++)
        buffer_printf(&answer->facets, " %s:%" PRIu64, facet->value, facet->count);
}

uint64_t store_search(const struct request *request, struct answer *answer)
{
    varve_filter *filter = new_filter(request);
    varve_results *results = search(&(varve_request){
        .size = sizeof(varve_request),
        .query = request->text,
        .fields = no_fields,
        .limit = request->limit,
        .count = request->action == ACTION_COUNT,
        .filter_tree = filter,
        .sort = request->action == ACTION_SORT ? by_price : NULL,
        .facets = request->action == ACTION_FACET ? by_category : NULL,
        .facet_limit = request->limit,
    });
    uint64_t tally = varve_results_total(results) + varve_results_count(results);
    if (request->action == ACTION_FACET)
        tally += count_facet_values(results);
    if (answer)
        spell_answer(results, answer);
    varve_results_free(results);
    varve_filter_free(filter);
    return tally;
}

void store_wait(void)
{
    must(varve_reader_wait(reader, searched_generation + 1, WAIT_TIMEOUT_MS, NULL, &error), &error);
}
