/* The methods of io.varve that administer indexes. */
#include <poll.h>
#include <stdio.h>

#include "daemon/commit/fields.h"
#include "daemon/maintenance/purge.h"
#include "daemon/maintenance/report.h"
#include "daemon/maintenance/requested.h"
#include "daemon/server/connection.h"
#include "io/base/clock.h"
#include "io/json/write.h"
#include "io/schema/parse.h"
#include "libreader/inspect/list.h"
#include "libreader/inspect/status.h"
#include "libreader/view/head.h"

#define PROGRESS_EVERY_US (100 * US_PER_MS)

static varve_status get_index(struct connection *connection, struct served_index **index,
                              varve_error *err)
{
    return index_get(connection->catalog, json_member_text(connection->parameters, "index"), index,
                     err);
}

static varve_status run_create(struct connection *connection, varve_error *err)
{
    AUTO(served_index) *index = NULL;
    AUTO(schema) *schema = NULL;
    TRY(get_index(connection, &index, err));
    TRY(schema_parse(json_member(connection->parameters, "schema"), &schema, err));
    TRY(index_create(&connection->catalog->root, index_name(index), schema, err));
    json_write_number_member(&connection->reply, "generation", FIRST_GENERATION);
    return VARVE_OK;
}

/* These may have to wait for the index's transaction, which must not be the caller's own. */
static varve_status refuse_in_transaction(const struct connection *connection, varve_error *err)
{
    return connection->index
               ? fail(err, VARVE_INVALID, "commit or abort the open transaction first")
               : VARVE_OK;
}

static varve_status run_drop(struct connection *connection, varve_error *err)
{
    TRY(refuse_in_transaction(connection, err));
    AUTO(served_index) *index = NULL;
    TRY(get_index(connection, &index, err));
    TRY(turns_wait(index_turns(index), &(struct turn){0}, connection->wire.fd, err));
    varve_status status = index_close_and_drop(index, err);
    turns_end(index_turns(index));
    return status;
}

static varve_status add_fields(struct connection *connection, struct served_index *index,
                               varve_error *err)
{
    struct writer *writer = NULL;
    uint64_t generation = 0;
    TRY(index_use(index, true, &writer, err));
    varve_status status =
        writer_add_fields(writer, json_member(connection->parameters, "schema"), &generation, err);
    index_end_use(index);
    json_write_number_member(&connection->reply, "generation", generation);
    return status;
}

static varve_status run_add_fields(struct connection *connection, varve_error *err)
{
    TRY(refuse_in_transaction(connection, err));
    AUTO(served_index) *index = NULL;
    TRY(get_index(connection, &index, err));
    TRY(turns_wait(index_turns(index), &(struct turn){0}, connection->wire.fd, err));
    varve_status status = add_fields(connection, index, err);
    turns_end(index_turns(index));
    return status;
}

static varve_status run_list(struct connection *connection, varve_error *err)
{
    const struct directory *root = &connection->catalog->root.directory;
    SCOPED(buffer) names = {0};
    TRY(list_indexes(root->fd, root->path, &names, err));
    buffer_text(&connection->reply, "\"indexes\":[");
    EACH_NAME (name, &names) {
        json_write_comma(&connection->reply);
        json_write_string(&connection->reply, bytes_of(name));
    }
    buffer_u8(&connection->reply, ']');
    return VARVE_OK;
}

static varve_status write_status(struct connection *connection, const struct directory *directory,
                                 const struct view *view, const struct buffer *maintenance,
                                 varve_error *err)
{
    SCOPED(buffer) pins = {0};
    TRY(buffer_check(maintenance, err));
    TRY(pins_scan(directory, &pins, err));
    struct daemon_status daemon = {connection->catalog->settings.ops->name,
                                   buffer_contents(maintenance)};
    buffer_text(&connection->reply, "\"status\":");
    return status_write_json(directory, view, &pins, &daemon, &connection->reply, err);
}

static varve_status write_open_status(struct connection *connection, struct writer *writer,
                                      varve_error *err)
{
    SCOPED(buffer) maintenance = {0};
    AUTO(view) *head = report_on_open_index(writer, &maintenance);
    return write_status(connection, &writer->volume.directory, head, &maintenance, err);
}

static varve_status write_closed_status(struct connection *connection, const char *name,
                                        varve_error *err)
{
    const struct volume *root = &connection->catalog->root;
    SCOPED(directory) directory = DIRECTORY_CLOSED;
    AUTO(view) *head = NULL;
    TRY(directory_open(&directory, root->directory.fd, name, index_path_of(root, name).text, err));
    TRY(head_open_unpinned(&directory, &head, err));
    SCOPED(buffer) maintenance = {0};
    report_on_closed_index(&connection->catalog->settings, head, &maintenance);
    return write_status(connection, &directory, head, &maintenance, err);
}

static varve_status run_status(struct connection *connection, varve_error *err)
{
    AUTO(served_index) *index = NULL;
    TRY(get_index(connection, &index, err));
    struct writer *writer = index_use_if_open(index);
    if (!writer)
        return write_closed_status(connection, index_name(index), err);
    varve_status status = write_open_status(connection, writer, err);
    index_end_use(index);
    return status;
}

struct reporter {
    struct connection *connection;
    uint64_t next_us;
};

static varve_status check_client(void *context, varve_error *err)
{
    const struct reporter *reporter = context;
    struct pollfd peer = {.fd = reporter->connection->wire.fd};
    return poll(&peer, 1, 0) > 0 ? fail(err, VARVE_CANCELLED, "the client has gone") : VARVE_OK;
}

static varve_status report(void *context, uint64_t done_bytes, uint64_t total_bytes,
                           varve_error *err)
{
    struct reporter *reporter = context;
    struct connection *connection = reporter->connection;
    if (monotonic_us() < reporter->next_us)
        return VARVE_OK;
    reporter->next_us = monotonic_us() + PROGRESS_EVERY_US;
    char members[96];
    snprintf(members, sizeof members,
             "\"progress\":{\"done_bytes\":%" PRIu64 ",\"total_bytes\":%" PRIu64 "}", done_bytes,
             total_bytes);
    connection_send_interim(connection, members);
    /* A public daemon finishes the work for its other users; a private one has none. */
    return connection->catalog->only_name ? check_client(context, err) : VARVE_OK;
}

/* With a `purge`, that is done in place of the plain request. */
static varve_status rewrite(struct connection *connection, struct rewrite_request request,
                            struct purge_request *purge, varve_error *err)
{
    TRY(refuse_in_transaction(connection, err));
    AUTO(served_index) *index = NULL;
    struct writer *writer = NULL;
    TRY(get_index(connection, &index, err));
    TRY(index_use(index, true, &writer, err));
    struct reporter reporter = {connection, 0};
    request.report = report;
    request.context = &reporter;
    if (purge)
        purge->rewrite = request;
    varve_status status =
        purge ? run_purge(writer, purge, err) : run_rewrite_request(writer, &request, err);
    if (status == VARVE_OK)
        status = write_open_status(connection, writer, err);
    index_end_use(index);
    return status;
}

static varve_status run_merge(struct connection *connection, varve_error *err)
{
    bool compact = json_member_is_true(connection->parameters, "compact");
    return rewrite(connection, (struct rewrite_request){.merges = true, .drops_dead_rows = compact},
                   NULL, err);
}

static varve_status read_segment_id(struct bytes text, uint64_t *id, varve_error *err)
{
    char digits[20] = "";
    if (text.size < sizeof digits)
        memcpy(digits, text.data, text.size);
    *id = strspn(digits, "0123456789") == text.size ? strtoull(digits, NULL, 10) : 0;
    return *id > 0 ? VARVE_OK
                   : fail(err, VARVE_NOT_FOUND, "there is no segment %s; `varve status` lists them",
                          QUOTED(text));
}

static varve_status run_compact(struct connection *connection, varve_error *err)
{
    const struct json *segment = json_member(connection->parameters, "segment");
    const struct json *budget = json_member(connection->parameters, "memory_budget_mb");
    struct rewrite_request request = {.drops_dead_rows = true};
    uint64_t budget_mb = 0;
    if (budget && (!json_to_u64(budget, UINT32_MAX, &budget_mb) || budget_mb == 0))
        return fail(err, VARVE_INVALID, "\"memory_budget_mb\" is a whole number, at least 1");
    request.budget_bytes = budget_mb * MIB;
    if (segment)
        TRY(read_segment_id(segment->text, &request.segment, err));
    return rewrite(connection, request, NULL, err);
}

static varve_status run_purge_method(struct connection *connection, varve_error *err)
{
    const struct json *timeout = json_member(connection->parameters, "timeout_ms");
    uint64_t timeout_ms = 0;
    if (timeout && !json_to_u64(timeout, INT64_MAX, &timeout_ms))
        return fail(err, VARVE_INVALID, "\"timeout_ms\" is a whole number, at least 0");
    bool has_end = timeout && timeout_ms < NEVER / US_PER_MS;
    struct purge_request purge = {.timeout_us = has_end ? timeout_ms * US_PER_MS : NEVER,
                                  .keep_waiting = check_client};
    return rewrite(connection, (struct rewrite_request){0}, &purge, err);
}

static const struct json_rule no_rules[] = {{0}};
static const struct json_rule index_rules[] = {{"index", JSON_STRING, true}, {0}};
static const struct json_rule create_rules[] = {
    {"index", JSON_STRING, true}, {"schema", JSON_OBJECT, true}, {0}};
static const struct json_rule merge_rules[] = {
    {"index", JSON_STRING, true}, {"compact", JSON_BOOL, false}, {0}};
static const struct json_rule compact_rules[] = {{"index", JSON_STRING, true},
                                                 {"segment", JSON_STRING, false},
                                                 {"memory_budget_mb", JSON_NUMBER, false},
                                                 {0}};

static const struct json_rule purge_rules[] = {
    {"index", JSON_STRING, true}, {"timeout_ms", JSON_NUMBER, false}, {0}};

const struct method admin_methods[] = {
    {"io.varve.Create", create_rules, run_create},
    {"io.varve.AddFields", create_rules, run_add_fields},
    {"io.varve.Drop", index_rules, run_drop},
    {"io.varve.List", no_rules, run_list},
    {"io.varve.Status", index_rules, run_status},
    {"io.varve.Merge", merge_rules, run_merge},
    {"io.varve.Compact", compact_rules, run_compact},
    {"io.varve.Purge", purge_rules, run_purge_method},
    {0},
};
