/* The methods of io.varve that make up a transaction. */
#include "daemon/methods/methods.h"
#include "daemon/staging/group.h"
#include "io/base/clock.h"
#include "io/json/write.h"

/* A larger transaction gains little from a shared sync, and would keep the others waiting. */
#define LARGEST_GROUP_MEMBER_BYTES (32 * KIB)

static const struct json_rule checkpoint_rules[] = {
    {"name", JSON_STRING, true}, {"value", JSON_NUMBER, true}, {0}};

static varve_status read_options(const struct json *parameters, struct transaction_options *options,
                                 varve_error *err)
{
    *options = (struct transaction_options){
        .skips_bad = json_member_is_true(parameters, "skip_bad"),
        .prunes = json_member_is_true(parameters, "prune"),
        .keep = json_member(parameters, "keep"),
    };
    const struct json *checkpoint = json_member(parameters, "checkpoint");
    if (!checkpoint)
        return VARVE_OK;
    TRY(json_check(checkpoint, checkpoint_rules, "checkpoint", err));
    options->checkpoint.name = json_member_text(checkpoint, "name");
    if (!json_to_u64(json_member(checkpoint, "value"), UINT64_MAX, &options->checkpoint.value))
        return fail(err, VARVE_INVALID,
                    "checkpoint: \"value\" is a whole number from 0 to 2^64 - 1");
    return VARVE_OK;
}

static varve_status read_operations(const struct json *parameters, const struct json **operations,
                                    varve_error *err)
{
    *operations = json_member(parameters, "operations");
    if ((*operations)->count > MAX_CALL_OPERATIONS)
        return fail(
            err, VARVE_LIMIT,
            "the call has %u operations, but the limit is %d; send them in several calls of Stage",
            (*operations)->count, MAX_CALL_OPERATIONS);
    return VARVE_OK;
}

static varve_status check_poison(const struct connection *connection, varve_error *err)
{
    if (connection->poison.status == VARVE_OK)
        return VARVE_OK;
    return fail(err, connection->poison.status,
                "the transaction has failed, and must be aborted: %s", connection->poison.message);
}

/* Unless it was served, the connection then has the turn until its transaction is ended. */
static varve_status take_turn(struct connection *connection, struct served_index **index,
                              struct turn *turn, varve_error *err)
{
    TRY(check_poison(connection, err));
    if (connection->index)
        return fail(err, VARVE_INVALID, "this connection has a transaction open already");
    TRY(call_get_index(connection, index, err));
    uint64_t started_us = meters_start(index_meters(*index));
    TRY(turns_wait(index_turns(*index), turn, connection->wire.fd, err));
    /* The wait of one that was served holds its whole commit. */
    if (turn->was_served)
        return VARVE_OK;
    meters_record(index_meters(*index), EVENT_WAIT, started_us, 0);
    connection->index = index_hold(*index);
    connection->ends_transaction = true;

    uint64_t now_us = monotonic_us();
    bool inspects = now_us >= connection->inspect_at_us;
    if (inspects)
        connection->inspect_at_us = now_us + INSPECT_EVERY_US;
    return index_use(connection->index, inspects, &connection->writer, err);
}

static varve_status need_transaction(struct connection *connection, varve_error *err)
{
    TRY(check_poison(connection, err));
    connection->ends_transaction = true;
    return connection->transaction
               ? VARVE_OK
               : fail(err, VARVE_INVALID, "this connection has no transaction open");
}

static varve_status run_begin(struct connection *connection, varve_error *err)
{
    struct transaction_options options;
    TRY(read_options(connection->parameters, &options, err));
    AUTO(served_index) *index = NULL;
    TRY(take_turn(connection, &index, &(struct turn){0}, err));
    TRY(transaction_begin(connection->writer, &connection->transaction, err));
    TRY(transaction_set_options(connection->transaction, &options, err));
    connection->ends_transaction = false;
    connection->is_begun = true;
    json_write_number_member(&connection->reply, "generation",
                             connection->transaction->base->generation);
    json_write_bool_member(&connection->reply, "skipped",
                           connection->transaction->outcome.is_skipped);
    return VARVE_OK;
}

static varve_status run_stage(struct connection *connection, varve_error *err)
{
    const struct json *operations = NULL;
    TRY(need_transaction(connection, err));
    TRY(read_operations(connection->parameters, &operations, err));
    if (connection->transaction->is_built)
        return fail(err, VARVE_INVALID,
                    "the transaction is prepared, so it takes no more operations");
    struct outcome *outcome = &connection->transaction->outcome;
    size_t listed = outcome_listed(outcome);
    TRY(transaction_stage_all(connection->transaction, operations, err));

    connection->ends_transaction = false;
    json_write_number_member(&connection->reply, "accepted", outcome->accepted);
    json_write_number_member(&connection->reply, "rejected", outcome->rejected);
    outcome_write_errors(outcome, listed, &connection->reply);
    outcome_trim(outcome, MAX_LISTED_REJECTIONS);
    return VARVE_OK;
}

/* Its files go before the reply, so that the client finds the index as it was. */
static void end_rejected(struct connection *connection)
{
    connection->is_begun = false;
    connection_end_transaction(connection);
}

static varve_status run_prepare(struct connection *connection, varve_error *err)
{
    TRY(need_transaction(connection, err));
    struct transaction *transaction = connection->transaction;
    varve_status status = transaction_prepare(transaction, err);
    if (status != VARVE_OK && status != VARVE_REJECTED)
        return status;
    connection->ends_transaction = false;
    json_write_bool_member(&connection->reply, "prepared", status == VARVE_OK);
    outcome_write_result(&transaction->outcome, false, transaction->base->generation,
                         &connection->reply);
    if (status == VARVE_OK)
        return VARVE_OK;
    meters_count(index_meters(connection->index), MISHAP_REJECTED_OPERATION,
                 transaction->outcome.rejected);
    end_rejected(connection);
    return VARVE_OK;
}

static void measure_commit(struct served_index *index, uint64_t started_us, varve_status status,
                           const struct outcome *outcome)
{
    struct meters *meters = index_meters(index);
    meters_count(meters, MISHAP_REJECTED_OPERATION, outcome->rejected);
    meters_count(meters, MISHAP_FAILED_COMMIT, status != VARVE_OK && status != VARVE_REJECTED);
    if (status == VARVE_OK)
        meters_record(meters, EVENT_COMMIT, started_us, outcome->accepted);
}

static varve_status run_commit(struct connection *connection, varve_error *err)
{
    TRY(need_transaction(connection, err));
    connection->is_begun = false;
    TRY(index_check_in_place(connection->index, err));
    uint64_t generation = 0;
    uint64_t started_us = meters_start(index_meters(connection->index));
    varve_status status = transaction_commit(connection->transaction, &generation, err);
    measure_commit(connection->index, started_us, status, &connection->transaction->outcome);
    if (status != VARVE_OK && status != VARVE_REJECTED)
        return status;
    outcome_write_result(&connection->transaction->outcome, status == VARVE_OK, generation,
                         &connection->reply);
    if (status == VARVE_REJECTED)
        end_rejected(connection);
    return VARVE_OK;
}

static varve_status run_abort(struct connection *connection, varve_error *err)
{
    (void)err;
    connection->is_begun = false;
    connection->poison.status = VARVE_OK;
    connection_end_transaction(connection);
    return VARVE_OK;
}

static void lead_group(struct connection *connection, struct group_member *own, bool takes_others)
{
    void *offers[MOST_GROUP_MEMBERS - 1];
    size_t count =
        takes_others ? turns_adopt(index_turns(connection->index), offers, COUNT_OF(offers)) : 0;
    struct group_member *members[MOST_GROUP_MEMBERS] = {own};
    for (size_t i = 0; i < count; i++)
        members[1 + i] = offers[i];
    group_commit(connection->writer, members, 1 + count);
    /* The others' replies must not wait for this one's client. */
    if (count > 0)
        connection_end_transaction(connection);
}

static void group_member_clear(struct group_member *member)
{
    outcome_clear(&member->outcome);
}

static varve_status run_apply(struct connection *connection, varve_error *err)
{
    SCOPED(group_member) own = {0};
    TRY(read_options(connection->parameters, &own.options, err));
    TRY(read_operations(connection->parameters, &own.operations, err));
    bool may_join = connection->call_bytes <= LARGEST_GROUP_MEMBER_BYTES && may_join_group(&own);
    struct turn turn = {.offer = may_join ? &own : NULL};
    AUTO(served_index) *index = NULL;
    uint64_t started_us = connection->catalog->measures ? monotonic_us() : 0;
    TRY(take_turn(connection, &index, &turn, err));
    if (!turn.was_served)
        lead_group(connection, &own, may_join);
    measure_commit(index, started_us, own.error.status, &own.outcome);
    if (own.error.status != VARVE_REJECTED)
        TRY(error_copy(err, &own.error));
    outcome_write_result(&own.outcome, own.error.status == VARVE_OK, own.generation,
                         &connection->reply);
    return VARVE_OK;
}

#define BEGIN_RULES                                                                            \
    {"index", JSON_STRING, true}, {"skip_bad", JSON_BOOL, false}, {"prune", JSON_BOOL, false}, \
        {"keep", JSON_ARRAY, false},                                                           \
    {                                                                                          \
        "checkpoint", JSON_OBJECT, false                                                       \
    }

static const struct json_rule begin_rules[] = {BEGIN_RULES, {0}};
static const struct json_rule stage_rules[] = {{"operations", JSON_ARRAY, true}, {0}};
static const struct json_rule apply_rules[] = {BEGIN_RULES, {"operations", JSON_ARRAY, true}, {0}};

const struct method transaction_methods[] = {
    {"io.varve.Apply", apply_rules, run_apply},
    {"io.varve.Stage", stage_rules, run_stage},
    {"io.varve.Begin", begin_rules, run_begin},
    {"io.varve.Prepare", no_rules, run_prepare},
    {"io.varve.Commit", no_rules, run_commit},
    {"io.varve.Abort", no_rules, run_abort},
    {0},
};
