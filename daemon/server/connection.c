#include "daemon/server/connection.h"

#include "io/json/write.h"

/* A client that is committing in a loop keeps its worker, which saves a wake-up on each call. */
#define LINGER_MS 5
#define SEND_TIMEOUT_MS 10000

static const struct json_rule call_rules[] = {
    {"method", JSON_STRING, true}, {"parameters", JSON_OBJECT, false}, {"more", JSON_BOOL, false},
    {"oneway", JSON_BOOL, false},  {"upgrade", JSON_BOOL, false},      {0},
};

static void send_message(struct connection *connection, struct buffer *message)
{
    if (!connection->is_oneway && !connection->is_broken)
        connection->is_broken =
            wire_send(&connection->wire, message, SEND_TIMEOUT_MS, NULL) != VARVE_OK;
}

void connection_send_interim(struct connection *connection, const char *members)
{
    if (!connection->wants_more)
        return;
    SCOPED(buffer) message = {0};
    buffer_printf(&message, "{\"parameters\":{%s},\"continues\":true}", members);
    send_message(connection, &message);
}

static void start_reply(struct connection *connection)
{
    buffer_reset(&connection->reply);
    buffer_text(&connection->reply, "{\"parameters\":{");
}

/* `error` is NULL on success. */
static void send_reply(struct connection *connection, const varve_error *error)
{
    struct buffer *reply = &connection->reply;
    if (error && !connection->standard_error) {
        start_reply(connection);
        json_write_text_member(reply, "message", error->message);
    }
    buffer_u8(reply, '}');
    if (error)
        json_write_text_member(reply, "error",
                               connection->standard_error ? connection->standard_error
                                                          : error_name_of(error->status));
    buffer_u8(reply, '}');
    send_message(connection, reply);
}

static const struct method *find_method(struct bytes name)
{
    const struct method *const tables[] = {transaction_methods, admin_methods, service_methods};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct method *method = tables[i]; method->name; method++)
            if (bytes_are(name, method->name))
                return method;
    return NULL;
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
    const struct method *method = find_method(json_member_text(call, "method"));
    if (!method)
        return refuse_method(connection, json_member_text(call, "method"), err);
    TRY(json_check(connection->parameters, method->parameters, method->name, err));
    connection->ends_transaction = false;
    return method->run(connection, err);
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
        varve_status status = wire_receive(&connection->wire, LINGER_MS, &message, &error);
        if (status == VARVE_TIMEOUT) {
            trim(connection);
            return true;
        }
        connection->is_oneway = false;
        connection->standard_error = NULL;
        if (status == VARVE_LIMIT)
            send_reply(connection, &error);
        if (status != VARVE_OK)
            break;
        start_reply(connection);
        status = run_call(connection, message, &error);
        /* After a failure its files go first, so that the client finds the index as it was. */
        if (connection->ends_transaction && status != VARVE_OK)
            fail_transaction(connection, &error);
        send_reply(connection, status == VARVE_OK ? NULL : &error);
        if (connection->ends_transaction)
            connection_end_transaction(connection);
    }
    return false;
}

void connection_clear(struct connection *connection)
{
    connection_end_transaction(connection);
    trim(connection);
    wire_clear(&connection->wire);
}
