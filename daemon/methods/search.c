/* The methods that read documents, for clients that cannot map the index. The work takes turns on
 * the searchers' threads, and is bounded in time and size, since the daemon's memory is at stake.
 */
#include "libreader/search/search.h"

#include "daemon/methods/reading.h"
#include "io/base/semaphore.h"
#include "libreader/request/from_json.h"
#include "libreader/search/fetch.h"
#include "libreader/search/results.h"
#include "libreader/search/walk.h"

#define EXPORT_REPLY_BYTES (256 * KIB)
#define CHECK_CLIENT_US (100 * US_PER_MS)

struct inquiry {
    struct connection *connection;
    struct reading reading;
    struct request_memory memory;
    varve_request request;
    struct deadline deadline;
    /* The client has gone, or the daemon is stopping. */
    atomic_bool is_abandoned;
    uint64_t hits;
    /* Only for an export. */
    struct walk walk;
    bool has_ended;

    varve_status (*step)(struct inquiry *inquiry, struct scratch *scratch, varve_error *err);
    varve_error outcome;
    sem_t has_stepped;
};

static struct inquiry inquiry_of(struct connection *connection)
{
    return (struct inquiry){
        .connection = connection,
        .reading = READING_CLOSED,
        .request = {.size = sizeof(varve_request), .limit = DEFAULT_HIT_LIMIT},
        .deadline = {connection->service->search_timeout_ms, monotonic_us()},
    };
}

static void inquiry_clear(struct inquiry *inquiry)
{
    walk_clear(&inquiry->walk);
    request_memory_clear(&inquiry->memory);
    reading_clear(&inquiry->reading);
}

static varve_status try_step(struct inquiry *inquiry, varve_error *err)
{
    AUTO(scratch) *scratch = NULL;
    TRY(scratch_take(&inquiry->connection->service->scratch, &scratch, err));
    return inquiry->step(inquiry, scratch, err);
}

static void run_step(void *argument)
{
    struct inquiry *inquiry = argument;
    inquiry->outcome.status = try_step(inquiry, &inquiry->outcome);
    sem_post(&inquiry->has_stepped);
}

/* False after a while, and at the deadline. */
static bool wait_a_while(struct inquiry *inquiry)
{
    uint64_t now_us = monotonic_us();
    uint64_t due_us = inquiry->deadline.started_us + inquiry->deadline.timeout_ms * US_PER_MS;
    uint64_t until_us = LESSER(now_us + CHECK_CLIENT_US, due_us > now_us ? due_us : NEVER);
    return semaphore_wait_until(&inquiry->has_stepped, until_us);
}

/* A step that is still in line is taken back. One that has begun gives up by itself. */
static void await_step(struct inquiry *inquiry, struct task *task)
{
    while (!wait_a_while(inquiry)) {
        varve_error cause;
        inquiry->is_abandoned = connection_check(inquiry->connection, &cause) != VARVE_OK;
        if ((inquiry->is_abandoned || deadline_check(&inquiry->deadline, &cause) != VARVE_OK) &&
            task_withdraw(inquiry->connection->service->searchers, task)) {
            inquiry->outcome = cause;
            return;
        }
    }
}

static varve_status
take_step(struct inquiry *inquiry,
          varve_status (*step)(struct inquiry *, struct scratch *, varve_error *), varve_error *err)
{
    struct task task = {.run = run_step, .argument = inquiry, .detached = true};
    inquiry->step = step;
    inquiry->is_abandoned = inquiry->connection->catalog->stopping;
    inquiry->deadline.stopping = &inquiry->is_abandoned;
    sem_init(&inquiry->has_stepped, 0, 0);
    task_start(inquiry->connection->service->searchers, &task);
    await_step(inquiry, &task);
    sem_destroy(&inquiry->has_stepped);
    return error_copy(err, &inquiry->outcome);
}

static varve_status search(struct inquiry *inquiry, struct scratch *scratch, varve_error *err)
{
    struct search_allowance allowance = {inquiry->deadline, MAX_SOCKET_HITS_BYTES};
    AUTO(varve_results) *results = NULL;
    AUTO_FREE char *json = NULL;
    TRY(deadline_check(&inquiry->deadline, err));
    TRY(search_view(inquiry->reading.view, &inquiry->request, &allowance, scratch, &results, err));
    TRY(varve_results_json(results, &json, err));
    inquiry->hits = results->count;
    json_write_name(&inquiry->connection->reply, bytes_of("reply"));
    buffer_text(&inquiry->connection->reply, json);
    return VARVE_OK;
}

static varve_status run_search(struct connection *connection, varve_error *err)
{
    SCOPED(inquiry) inquiry = inquiry_of(connection);
    const varve_request *request = &inquiry.request;
    const struct json *given = json_member(connection->parameters, "request");
    if (given)
        TRY(request_apply_json(given, &inquiry.memory, &inquiry.request, err));
    if ((uint64_t)request->offset + request->limit > MAX_SOCKET_HITS ||
        request->facet_limit > MAX_SOCKET_HITS)
        return fail(err, VARVE_LIMIT,
                    "request: on the socket, \"offset\" and \"limit\" together are at most %d, and "
                    "so is \"facet_limit\"; Export has no limit",
                    MAX_SOCKET_HITS);
    if (request->timeout_ms > 0)
        inquiry.deadline.timeout_ms = LESSER(inquiry.deadline.timeout_ms, request->timeout_ms);
    TRY(reading_open(&inquiry.reading, connection, err));
    varve_status status = take_step(&inquiry, search, err);
    meters_record(index_meters(inquiry.reading.index), EVENT_SEARCH, inquiry.deadline.started_us,
                  inquiry.hits);
    return status;
}

static varve_status get_one(struct inquiry *inquiry, const struct json *key,
                            struct scratch *scratch, varve_error *err)
{
    struct buffer *reply = &inquiry->connection->reply;
    TRY(deadline_check(&inquiry->deadline, err));
    if (key->type != JSON_STRING)
        return fail(err, VARVE_INVALID, "\"keys\" must hold strings, not %s",
                    json_type_name(key->type));
    if (reply->size > MAX_SOCKET_HITS_BYTES)
        return fail(err, VARVE_LIMIT,
                    "the documents take more than the limit of %zu MiB; ask for fewer",
                    MAX_SOCKET_HITS_BYTES / MIB);
    json_write_comma(reply);
    varve_status status = fetch_by_key(&scratch->documents, &inquiry->reading.directory,
                                       inquiry->reading.view, key->text, reply, err);
    if (status != VARVE_NOT_FOUND)
        return status;
    buffer_text(reply, "null");
    return VARVE_OK;
}

static varve_status get(struct inquiry *inquiry, struct scratch *scratch, varve_error *err)
{
    struct buffer *reply = &inquiry->connection->reply;
    json_write_number_member(reply, "generation", inquiry->reading.view->generation);
    buffer_text(reply, ",\"documents\":[");
    JSON_EACH (key, json_member(inquiry->connection->parameters, "keys"))
        TRY(get_one(inquiry, key, scratch, err));
    buffer_u8(reply, ']');
    return VARVE_OK;
}

static varve_status run_get(struct connection *connection, varve_error *err)
{
    SCOPED(inquiry) inquiry = inquiry_of(connection);
    uint32_t count = json_member(connection->parameters, "keys")->count;
    if (count > MAX_SOCKET_HITS)
        return fail(err, VARVE_LIMIT, "the call has %u keys, but the limit is %d", count,
                    MAX_SOCKET_HITS);
    TRY(reading_open(&inquiry.reading, connection, err));
    return take_step(&inquiry, get, err);
}

static varve_status run_schema(struct connection *connection, varve_error *err)
{
    SCOPED(reading) reading = READING_CLOSED;
    TRY(reading_open(&reading, connection, err));
    json_write_name(&connection->reply, bytes_of("schema"));
    schema_write_json(reading.view->schema, &connection->reply);
    return VARVE_OK;
}

static varve_status select_documents(struct inquiry *inquiry, struct scratch *scratch,
                                     varve_error *err)
{
    return walk_start(&inquiry->walk, inquiry->reading.view, &inquiry->request, &inquiry->deadline,
                      scratch, err);
}

static varve_status export_some(struct inquiry *inquiry, struct scratch *scratch, varve_error *err)
{
    struct buffer *reply = &inquiry->connection->reply;
    (void)scratch;
    json_write_number_member(reply, "generation", inquiry->reading.view->generation);
    buffer_text(reply, ",\"documents\":[");
    while (reply->size < EXPORT_REPLY_BYTES && !reply->failed) {
        const varve_hit *hit = NULL;
        TRY(walk_next(&inquiry->walk, &hit, err));
        inquiry->has_ended = !hit;
        if (!hit)
            break;
        json_write_comma(reply);
        buffer_append(reply, hit->document, hit->document_size);
    }
    buffer_u8(reply, ']');
    /* A large document must not stay while the client takes its time. */
    buffer_clear(&inquiry->walk.text);
    return VARVE_OK;
}

static varve_status refuse_loss(const struct schema *schema, varve_error *err)
{
    EACH_FIELD (field, schema)
        if (!field->stored && field != &schema->soft_delete)
            return fail(
                err, VARVE_INVALID,
                "an export would lose %s, which is not stored; give \"lossy\" to go on without it",
                QUOTED(bytes_of(field_name(field))));
    return VARVE_OK;
}

/* An export's documents are whole and in no order, so the other members would be ignored. */
static varve_status read_selection(struct inquiry *inquiry, const struct json *given,
                                   varve_error *err)
{
    static const char *const selecting[] = {"text",   "query", "plain",  "match",
                                            "prefix", "typos", "filter", "search_fields"};
    TRY(request_apply_json(given, &inquiry->memory, &inquiry->request, err));
    JSON_EACH (member, given) {
        bool selects = member->type == JSON_NULL;
        for (size_t i = 0; i < COUNT_OF(selecting); i++)
            selects |= bytes_are(member->name, selecting[i]);
        if (!selects)
            return fail(err, VARVE_INVALID, "request: %s has no meaning in an export",
                        QUOTED(member->name));
    }
    return VARVE_OK;
}

static varve_status run_export(struct connection *connection, varve_error *err)
{
    SCOPED(inquiry) inquiry = inquiry_of(connection);
    const struct json *given = json_member(connection->parameters, "request");
    if (!connection->wants_more || connection->is_oneway)
        return fail(err, VARVE_INVALID, "Export sends several replies, so call it with \"more\"");
    if (given)
        TRY(read_selection(&inquiry, given, err));
    TRY(reading_open_long(&inquiry.reading, connection, "varved Export", err));
    if (!json_member_is_true(connection->parameters, "lossy"))
        TRY(refuse_loss(inquiry.reading.view->schema, err));
    TRY(take_step(&inquiry, select_documents, err));
    /* The rest goes at the client's pace. */
    inquiry.deadline.timeout_ms = 0;
    for (;;) {
        TRY(take_step(&inquiry, export_some, err));
        if (inquiry.has_ended)
            return VARVE_OK;
        TRY(connection_send_more(connection, err));
    }
}

static const struct json_rule search_rules[] = {
    {"index", JSON_STRING, true}, {"request", JSON_OBJECT, false}, {0}};
static const struct json_rule get_rules[] = {
    {"index", JSON_STRING, true}, {"keys", JSON_ARRAY, true}, {0}};
static const struct json_rule export_rules[] = {{"index", JSON_STRING, true},
                                                {"request", JSON_OBJECT, false},
                                                {"lossy", JSON_BOOL, false},
                                                {0}};

const struct method search_methods[] = {
    {"io.varve.Search", search_rules, run_search},
    {"io.varve.Get", get_rules, run_get},
    {"io.varve.Schema", index_rules, run_schema},
    {"io.varve.Export", export_rules, run_export},
    {0},
};
