#include "daemon/server/connection.h"

#include <poll.h>

#include "daemon/methods/methods.h"
#include "io/base/denial.h"
#include "io/json/write.h"

/* A client that is committing in a loop keeps its worker, which saves a wake-up on each call. */
#define LINGER_MS 5
#define SEND_TIMEOUT_MS 10000
/* Smaller ones are not counted: all connections together cannot hold much in those. */
#define LARGE_REPLY_BYTES MIB
#define LARGE_CALL_BYTES (16 * KIB)

static const struct json_rule call_rules[] = {
    {"method", JSON_STRING, true}, {"parameters", JSON_OBJECT, false}, {"more", JSON_BOOL, false},
    {"oneway", JSON_BOOL, false},  {"upgrade", JSON_BOOL, false},      {0},
};

void connection_start(struct connection *connection, struct service *service, int fd,
                      bool only_reads)
{
    *connection = (struct connection){
        .service = service,
        .catalog = &service->catalog,
        .only_reads = only_reads,
        .expires_us = NEVER,
        .wire = {.fd = fd, .most_bytes = only_reads ? MAX_SEARCH_MESSAGE_BYTES : MAX_MESSAGE_BYTES},
    };
}

/* A private daemon keeps nobody waiting but other private ones, and its client may be reading from
 * a slow pipe. */
static uint64_t next_expiry(const struct connection *connection)
{
    return connection->catalog->only_name
               ? NEVER
               : monotonic_us() + MAX_IDLE_TRANSACTION_SECONDS * US_PER_SECOND;
}

/* Only a transaction's own calls stop its clock, so that no others can keep it open. */
static void renew_expiry(struct connection *connection)
{
    if (!connection->index)
        connection->expires_us = NEVER;
    else if (connection->expires_us == NEVER)
        connection->expires_us = next_expiry(connection);
}

static bool is_of_transaction(const struct method *method)
{
    for (const struct method *own = transaction_methods; own->name; own++)
        if (own == method)
            return true;
    return false;
}

static void send_message(struct connection *connection, struct buffer *message)
{
    if (!connection->is_oneway && !connection->is_broken)
        connection->is_broken =
            wire_send(&connection->wire, message, SEND_TIMEOUT_MS, NULL) != VARVE_OK;
}

/* Readers that are slow to take large replies must not use up the daemon's memory. */
static varve_status send_data(struct connection *connection, varve_error *err)
{
    _Atomic size_t *unread = &connection->service->unread_reply_bytes;
    TRY(buffer_check(&connection->reply, err));
    size_t size = connection->reply.size;
    size_t counted = connection->only_reads && size > LARGE_REPLY_BYTES ? size : 0;
    bool has_room = counted == 0 || atomic_fetch_add(unread, counted) < MAX_UNREAD_REPLY_BYTES;
    if (has_room)
        send_message(connection, &connection->reply);
    if (counted > 0) {
        buffer_clear(&connection->reply);
        *unread -= counted;
    }
    return has_room ? VARVE_OK
                    : fail(err, VARVE_LIMIT,
                           "clients have left %zu MiB of replies unread, which is the limit",
                           MAX_UNREAD_REPLY_BYTES / MIB);
}

void connection_send_interim(struct connection *connection, const struct buffer *members)
{
    if (!connection->wants_more)
        return;
    SCOPED(buffer) message = {0};
    buffer_text(&message, "{\"parameters\":{");
    buffer_concat(&message, members);
    buffer_text(&message, "},\"continues\":true}");
    send_message(connection, &message);
}

varve_status connection_check(const struct connection *connection, varve_error *err)
{
    struct pollfd peer = {.fd = connection->wire.fd};
    if (connection->catalog->stopping)
        return fail(err, VARVE_CANCELLED, "the daemon is stopping");
    if (connection->is_broken || poll(&peer, 1, 0) > 0)
        return fail(err, VARVE_CANCELLED, "the client has gone");
    return VARVE_OK;
}

static void start_reply(struct connection *connection)
{
    buffer_reset(&connection->reply);
    buffer_text(&connection->reply, "{\"parameters\":{");
}

varve_status connection_send_more(struct connection *connection, varve_error *err)
{
    buffer_text(&connection->reply, "},\"continues\":true}");
    TRY(send_data(connection, err));
    start_reply(connection);
    return connection_check(connection, err);
}

static void send_error(struct connection *connection, const varve_error *error)
{
    struct buffer *reply = &connection->reply;
    if (!connection->standard_error) {
        start_reply(connection);
        json_write_text_member(reply, "message", error->message);
    }
    buffer_u8(reply, '}');
    json_write_text_member(reply, "error",
                           connection->standard_error ? connection->standard_error
                                                      : error_name_of(error->status));
    buffer_u8(reply, '}');
    send_message(connection, reply);
}

static void send_reply(struct connection *connection)
{
    varve_error error;
    buffer_text(&connection->reply, "}}");
    /* After a commit, any error would be taken to mean that it failed. */
    if (!connection->only_reads)
        send_message(connection, &connection->reply);
    else if (send_data(connection, &error) != VARVE_OK)
        send_error(connection, &error);
}

static const struct method *find_method(struct bytes name, bool *only_reads)
{
    static const struct {
        const struct method *methods;
        bool only_read;
    } tables[] = {
        {transaction_methods, false}, {search_methods, true},  {status_methods, true},
        {index_methods, false},       {job_methods, false},    {rescue_methods, false},
        {watch_methods, true},        {service_methods, true},
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        *only_reads = tables[i].only_read;
        for (const struct method *method = tables[i].methods; method->name; method++)
            if (bytes_are(name, method->name))
                return method;
    }
    return NULL;
}

static varve_status refuse_to_write(const struct connection *connection, const char *method,
                                    varve_error *err)
{
    struct stat socket;
    if (fstatat(connection->catalog->root.directory.fd, SOCKET_FILE, &socket, 0) < 0)
        return fail(err, VARVE_DENIED, "%s is not served on " SEARCH_SOCKET_FILE, method);
    return fail(err, VARVE_DENIED,
                "%s is not served on " SEARCH_SOCKET_FILE "; it needs " SOCKET_FILE
                ", which the group %s may use",
                method, group_name_of(socket.st_gid).text);
}

static varve_status refuse_method(struct connection *connection, struct bytes name,
                                  varve_error *err)
{
    const uint8_t *dot = memrchr(name.data, '.', name.size);
    struct bytes interface = bytes_at(name.data, dot ? (size_t)(dot - name.data) : 0);
    bool is_known = bytes_are(interface, "io.varve") || bytes_are(interface, "org.varlink.service");
    connection->standard_error =
        is_known ? "org.varlink.service.MethodNotFound" : "org.varlink.service.InterfaceNotFound";
    json_write_name(&connection->reply, bytes_of(is_known ? "method" : "interface"));
    json_write_string(&connection->reply, is_known ? name : interface);
    return fail(err, VARVE_INVALID, "no such method");
}

static varve_status run_call(struct connection *connection, struct bytes message, varve_error *err)
{
    static const struct json no_parameters = {.type = JSON_OBJECT};
    if (!connection->parser)
        connection->parser = json_parser_new(MESSAGE_WRAPPING);
    if (!connection->parser)
        return fail_memory(err);
    /* A call that cannot be understood may have been part of the transaction, which must not then
     * commit without it. */
    connection->ends_transaction = true;
    const struct json *call = NULL;
    TRY(json_parse(connection->parser, message, &call, err));
    TRY(json_check(call, call_rules, "call", err));
    connection->wants_more = json_member_is_true(call, "more");
    connection->is_oneway = json_member_is_true(call, "oneway");
    const struct json *parameters = json_member(call, "parameters");
    connection->call_bytes = message.size;
    connection->parameters = parameters ? parameters : &no_parameters;
    bool only_reads = false;
    const struct method *method = find_method(json_member_text(call, "method"), &only_reads);
    if (!method)
        return refuse_method(connection, json_member_text(call, "method"), err);
    if (connection->only_reads && !only_reads)
        return refuse_to_write(connection, method->name, err);
    TRY(json_check(connection->parameters, method->parameters, method->name, err));
    connection->ends_transaction = false;
    if (!connection->index || is_of_transaction(method))
        connection->expires_us = NEVER;
    return method->run(connection, err);
}

/* Once parsed, a call may take seventy times its size, so searchers have only so many at once. */
static varve_status admit_call(struct connection *connection, struct bytes message,
                               varve_error *err)
{
    _Atomic size_t *admitted = &connection->service->search_call_bytes;
    if (!connection->only_reads || message.size <= LARGE_CALL_BYTES)
        return run_call(connection, message, err);
    bool has_room = atomic_fetch_add(admitted, message.size) < MAX_SEARCH_CALLS_BYTES;
    varve_status status =
        has_room ? run_call(connection, message, err)
                 : fail(err, VARVE_LIMIT,
                        "%zu MiB of large calls are being served on " SEARCH_SOCKET_FILE
                        ", which is the limit; try again",
                        MAX_SEARCH_CALLS_BYTES / MIB);
    json_parser_free(TAKE(connection->parser));
    *admitted -= message.size;
    return status;
}

void connection_end_transaction(struct connection *connection)
{
    if (!connection->index)
        return;
    /* A prepared transaction holds room in the journal, which must be free before the next takes
     * any. */
    if (connection->transaction && connection->transaction->is_prepared)
        transaction_free(TAKE(connection->transaction));
    turns_end(index_turns(connection->index));
    if (connection->transaction)
        transaction_free(TAKE(connection->transaction));
    if (TAKE(connection->writer))
        index_end_use(connection->index);
    index_put(TAKE(connection->index));
}

static void fail_transaction(struct connection *connection, const varve_error *error)
{
    if (connection->is_begun)
        connection->poison = *error;
    connection_end_transaction(connection);
}

/* An idle connection keeps nothing but its transaction. */
static void trim(struct connection *connection)
{
    json_parser_free(TAKE(connection->parser));
    buffer_clear(&connection->reply);
    wire_trim(&connection->wire);
}

bool connection_serve(struct connection *connection)
{
    while (!connection->is_broken) {
        struct bytes message;
        varve_error error;
        /* An unfinished call holds memory, so it has no longer than an idle transaction. */
        if (connection->expires_us == NEVER)
            connection->expires_us = next_expiry(connection);
        varve_status status = wire_receive(&connection->wire, LINGER_MS, &message, &error);
        if (status == VARVE_TIMEOUT) {
            trim(connection);
            if (!connection->index && connection->wire.in.size == 0)
                connection->expires_us = NEVER;
            return true;
        }
        connection->is_oneway = false;
        connection->standard_error = NULL;
        if (status == VARVE_LIMIT)
            send_error(connection, &error);
        if (status != VARVE_OK)
            break;
        start_reply(connection);
        status = admit_call(connection, message, &error);
        /* After a failure its files go first, so that the client finds the index as it was. */
        if (connection->ends_transaction && status != VARVE_OK)
            fail_transaction(connection, &error);
        renew_expiry(connection);
        if (status == VARVE_OK)
            send_reply(connection);
        else
            send_error(connection, &error);
        if (connection->ends_transaction) {
            connection_end_transaction(connection);
            renew_expiry(connection);
        }
    }
    return false;
}

void connection_clear(struct connection *connection)
{
    connection_end_transaction(connection);
    trim(connection);
    wire_clear(&connection->wire);
}
