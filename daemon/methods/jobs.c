/* The methods that ask for rewrites, reordering and training, and that cancel and pause them. */
#include <inttypes.h>

#include "daemon/maintenance/purge.h"
#include "daemon/maintenance/steering.h"
#include "daemon/methods/methods.h"

static varve_status check_client(void *context, varve_error *err)
{
    const struct reporter *reporter = context;
    return connection_check(reporter->connection, err);
}

static varve_status report(void *context, const struct ticket *ticket, varve_error *err)
{
    struct reporter *reporter = context;
    reporter_send(reporter, ticket->id, ticket->done_bytes, ticket->total_bytes);
    /* A public daemon finishes the work for its other users; a private one has none. */
    return reporter->connection->catalog->only_name ? check_client(context, err) : VARVE_OK;
}

/* `argument` is whatever else the job needs. */
typedef varve_status requested_job(struct writer *writer, const struct rewrite_request *request,
                                   const void *argument, varve_error *err);

static varve_status rewrite(struct writer *writer, const struct rewrite_request *request,
                            const void *nothing, varve_error *err)
{
    (void)nothing;
    return run_rewrite_request(writer, request, err);
}

static varve_status purge(struct writer *writer, const struct rewrite_request *request,
                          const void *timeout_us, varve_error *err)
{
    struct purge_request whole = {.rewrite = *request,
                                  .timeout_us = *(const uint64_t *)timeout_us,
                                  .keep_waiting = check_client};
    return run_purge(writer, &whole, err);
}

static varve_status train(struct writer *writer, const struct rewrite_request *request,
                          const void *field, varve_error *err)
{
    return run_training_request(writer, *(const struct bytes *)field, request, err);
}

struct reorder_call {
    struct bytes field;
    uint64_t budget_us;
};

static varve_status reorder(struct writer *writer, const struct rewrite_request *request,
                            const void *argument, varve_error *err)
{
    const struct reorder_call *call = argument;
    return run_reordering_request(writer, call->field, call->budget_us, request, err);
}

/* Reports the job's progress, and replies with the index's status. */
static varve_status serve_job(struct connection *connection, requested_job *job,
                              struct rewrite_request request, const void *argument,
                              varve_error *err)
{
    AUTO(served_index) *index = NULL;
    struct writer *writer = NULL;
    TRY(call_get_index_to_change(connection, &index, err));
    TRY(index_use(index, true, &writer, err));
    struct reporter reporter = {connection, 0};
    request.report = report;
    request.context = &reporter;
    varve_status status = job(writer, &request, argument, err);
    if (status == VARVE_OK)
        status = call_write_status(connection, index, writer, err);
    index_end_use(index);
    return status;
}

static varve_status run_merge(struct connection *connection, varve_error *err)
{
    bool compact = json_member_is_true(connection->parameters, "compact");
    return serve_job(connection, rewrite,
                     (struct rewrite_request){.merges = true, .drops_dead_rows = compact}, NULL,
                     err);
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
    uint64_t budget_mb = 0;
    TRY(call_read_number(connection, "memory_budget_mb", 1, UINT32_MAX, &budget_mb, err));
    struct rewrite_request request = {.drops_dead_rows = true, .budget_bytes = budget_mb * MIB};
    if (segment)
        TRY(read_segment_id(segment->text, &request.segment, err));
    return serve_job(connection, rewrite, request, NULL, err);
}

/* NEVER if it is absent, or as good as that. */
static varve_status read_time(struct connection *connection, const char *name, uint64_t *us,
                              varve_error *err)
{
    uint64_t ms = NEVER;
    TRY(call_read_number(connection, name, 0, INT64_MAX, &ms, err));
    *us = ms < INT64_MAX / US_PER_MS ? ms * US_PER_MS : NEVER;
    return VARVE_OK;
}

static varve_status run_purge_method(struct connection *connection, varve_error *err)
{
    uint64_t timeout_us = 0;
    TRY(read_time(connection, "timeout_ms", &timeout_us, err));
    return serve_job(connection, purge, (struct rewrite_request){0}, &timeout_us, err);
}

static varve_status run_reorder(struct connection *connection, varve_error *err)
{
    const struct json *field = json_member(connection->parameters, "field");
    struct reorder_call call = {.field = field ? field->text : (struct bytes){0}};
    TRY(read_time(connection, "budget_ms", &call.budget_us, err));
    return serve_job(connection, reorder, (struct rewrite_request){0}, &call, err);
}

static varve_status run_train(struct connection *connection, varve_error *err)
{
    struct bytes field = json_member_text(connection->parameters, "field");
    return serve_job(connection, train, (struct rewrite_request){0}, &field, err);
}

static varve_status run_cancel(struct connection *connection, varve_error *err)
{
    uint64_t job = EVERY_JOB;
    AUTO(served_index) *index = NULL;
    struct writer *writer = NULL;
    SCOPED(buffer) ids = {0};
    TRY(call_read_number(connection, "job", 1, INT64_MAX, &job, err));
    TRY(call_get_index_to_change(connection, &index, err));
    TRY(index_use(index, false, &writer, err));
    varve_status status = steering_cancel(writer, job, &ids, err);
    index_end_use(index);
    TRY(status);
    if (job != EVERY_JOB && ids.size == 0)
        return fail(err, VARVE_NOT_FOUND,
                    "%s: no job %" PRIu64 " is running; `varve status` lists those that are",
                    index_path_of(&connection->catalog->root, index_name(index)).text, job);
    buffer_text(&connection->reply, "\"cancelled\":[");
    for (size_t i = 0; i < BUFFER_COUNT(&ids, uint64_t); i++) {
        json_write_comma(&connection->reply);
        buffer_printf(&connection->reply, "%" PRIu64, BUFFER_ITEMS(&ids, uint64_t)[i]);
    }
    buffer_u8(&connection->reply, ']');
    return VARVE_OK;
}

static varve_status set_pause(struct connection *connection, bool is_paused, varve_error *err)
{
    AUTO(served_index) *index = NULL;
    struct writer *writer = NULL;
    TRY(call_get_index_to_change(connection, &index, err));
    TRY(index_use(index, true, &writer, err));
    varve_status status = steering_pause(writer, is_paused, err);
    if (status == VARVE_OK)
        status = call_write_status(connection, index, writer, err);
    index_end_use(index);
    return status;
}

static varve_status run_pause(struct connection *connection, varve_error *err)
{
    return set_pause(connection, true, err);
}

static varve_status run_resume(struct connection *connection, varve_error *err)
{
    return set_pause(connection, false, err);
}

static const struct json_rule merge_rules[] = {
    {"index", JSON_STRING, true}, {"compact", JSON_BOOL, false}, {0}};
static const struct json_rule compact_rules[] = {{"index", JSON_STRING, true},
                                                 {"segment", JSON_STRING, false},
                                                 {"memory_budget_mb", JSON_NUMBER, false},
                                                 {0}};
static const struct json_rule purge_rules[] = {
    {"index", JSON_STRING, true}, {"timeout_ms", JSON_NUMBER, false}, {0}};
static const struct json_rule train_rules[] = {
    {"index", JSON_STRING, true}, {"field", JSON_STRING, true}, {0}};
static const struct json_rule reorder_rules[] = {{"index", JSON_STRING, true},
                                                 {"field", JSON_STRING, false},
                                                 {"budget_ms", JSON_NUMBER, false},
                                                 {0}};
static const struct json_rule cancel_rules[] = {
    {"index", JSON_STRING, true}, {"job", JSON_NUMBER, false}, {0}};

const struct method job_methods[] = {
    {"io.varve.Merge", merge_rules, run_merge},
    {"io.varve.Compact", compact_rules, run_compact},
    {"io.varve.Purge", purge_rules, run_purge_method},
    {"io.varve.Train", train_rules, run_train},
    {"io.varve.Reorder", reorder_rules, run_reorder},
    {"io.varve.Cancel", cancel_rules, run_cancel},
    {"io.varve.Pause", index_rules, run_pause},
    {"io.varve.Resume", index_rules, run_resume},
    {0},
};
