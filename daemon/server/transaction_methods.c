/* The methods of io.varve that make up a transaction. */
#include "daemon/server/connection.h"
#include "io/base/clock.h"
#include "io/json/write.h"

/* It costs a system call for each file, which a client that commits in a loop should not pay. */
#define INSPECT_EVERY_US (10 * US_PER_MS)

static varve_status begin(struct connection *connection, varve_error *err)
{
    if (connection->index)
        return fail(err, VARVE_INVALID, "this connection has a transaction open already");
    AUTO(served_index) *index = NULL;
    TRY(index_get(connection->catalog, json_member_text(connection->parameters, "index"), &index,
                  err));
    TRY(index_take_turn(index, connection->wire.fd, err));
    connection->index = TAKE(index);
    connection->ends_transaction = true;
    uint64_t now_us = monotonic_us();
    bool inspects = now_us >= connection->inspect_at_us;
    if (inspects)
        connection->inspect_at_us = now_us + INSPECT_EVERY_US;
    TRY(index_use(connection->index, inspects, &connection->writer, err));
    return transaction_begin(connection->writer, &connection->transaction, err);
}

static varve_status need_transaction(struct connection *connection, varve_error *err)
{
    connection->ends_transaction = true;
    return connection->transaction
               ? VARVE_OK
               : fail(err, VARVE_INVALID, "this connection has no transaction open");
}

static varve_status stage(struct connection *connection, varve_error *err)
{
    return transaction_stage_all(connection->transaction,
                                 json_member(connection->parameters, "operations"), err);
}

static void write_rejections(const struct buffer *rejections, struct buffer *out)
{
    buffer_text(out, ",\"errors\":[");
    for (size_t i = 0; i < BUFFER_COUNT(rejections, struct rejected_operation); i++) {
        const struct rejected_operation *rejected =
            &BUFFER_ITEMS(rejections, struct rejected_operation)[i];
        json_write_comma(out);
        buffer_u8(out, '{');
        json_write_number_member(out, "index", rejected->index);
        json_write_text_member(out, "code", rejection_name(rejected->code));
        json_write_text_member(out, "error", rejected->message);
        buffer_u8(out, '}');
    }
    buffer_u8(out, ']');
}

static varve_status commit(struct connection *connection, varve_error *err)
{
    struct transaction *transaction = connection->transaction;
    uint64_t generation = 0;
    varve_status status = transaction_commit(transaction, &generation, err);
    if (status != VARVE_OK && status != VARVE_REJECTED)
        return status;
    struct buffer *out = &connection->reply;
    buffer_text(out, "\"result\":{");
    json_write_bool_member(out, "committed", status == VARVE_OK);
    json_write_number_member(out, "generation", generation);
    json_write_number_member(out, "accepted", transaction->accepted);
    json_write_number_member(out, "unchanged", transaction->unchanged);
    json_write_number_member(out, "rejected", transaction->rejected);
    json_write_number_member(out, "matched", transaction->matched);
    json_write_bool_member(out, "skipped", false);
    write_rejections(&transaction->rejections, out);
    buffer_u8(out, '}');
    if (status == VARVE_REJECTED)
        connection_end_transaction(connection);
    return VARVE_OK;
}

static varve_status run_begin(struct connection *connection, varve_error *err)
{
    TRY(begin(connection, err));
    connection->ends_transaction = false;
    json_write_number_member(&connection->reply, "generation",
                             connection->transaction->base->generation);
    return VARVE_OK;
}

static varve_status run_stage(struct connection *connection, varve_error *err)
{
    TRY(need_transaction(connection, err));
    TRY(stage(connection, err));
    connection->ends_transaction = false;
    json_write_number_member(&connection->reply, "accepted", connection->transaction->accepted);
    json_write_number_member(&connection->reply, "rejected", connection->transaction->rejected);
    return VARVE_OK;
}

static varve_status run_commit(struct connection *connection, varve_error *err)
{
    TRY(need_transaction(connection, err));
    return commit(connection, err);
}

static varve_status run_abort(struct connection *connection, varve_error *err)
{
    (void)err;
    connection_end_transaction(connection);
    return VARVE_OK;
}

static varve_status run_apply(struct connection *connection, varve_error *err)
{
    TRY(begin(connection, err));
    TRY(stage(connection, err));
    return commit(connection, err);
}

static const struct json_rule no_rules[] = {{0}};
static const struct json_rule begin_rules[] = {{"index", JSON_STRING, true}, {0}};
static const struct json_rule stage_rules[] = {{"operations", JSON_ARRAY, true}, {0}};
static const struct json_rule apply_rules[] = {
    {"index", JSON_STRING, true}, {"operations", JSON_ARRAY, true}, {0}};

const struct method transaction_methods[] = {
    {"io.varve.Apply", apply_rules, run_apply}, {"io.varve.Stage", stage_rules, run_stage},
    {"io.varve.Begin", begin_rules, run_begin}, {"io.varve.Commit", no_rules, run_commit},
    {"io.varve.Abort", no_rules, run_abort},    {0},
};
