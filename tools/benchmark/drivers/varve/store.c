/* Varve for the C driver, through the two public libraries alone. The harness runs the daemon. */
#include "tools/benchmark/drivers/common/store.h"

#include <varve/client.h>
#include <varve/reader.h>

#include "tools/benchmark/drivers/common/measure.h"

static const char schema[] = "{\"key\":\"id\",\"fields\":{"
                             "\"id\":{\"type\":\"keyword\"},\"body\":{\"type\":\"text\"}}}";
static const char *const no_fields[] = {NULL};

static char *index_path;
static varve_client *client;
static varve_reader *reader;
static uint64_t unchanged;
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

void store_create(const char *path)
{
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
    must(varve_client_merge(client, false, NULL, &error), &error);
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
    varve_snapshot_release(snapshot);
    return results;
}

uint64_t store_count(const char *query)
{
    varve_request request = {.size = sizeof request, .query = query, .count = true};
    varve_results *results = search(&request);
    uint64_t total = varve_results_total(results);
    varve_results_free(results);
    return total;
}

uint64_t store_top(const char *query)
{
    varve_request request = {
        .size = sizeof request,
        .query = query,
        .fields = no_fields,
        .limit = TOP_HITS,
    };
    varve_results *results = search(&request);
    uint64_t hits = varve_results_count(results);
    varve_results_free(results);
    return hits;
}
