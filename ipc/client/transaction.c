/* A client's transaction. Operations go in batches, and the next batch fills while the daemon
 * stages the last. */
#include <inttypes.h>
#include <unistr.h>

#include "io/base/limits.h"
#include "io/base/options.h"
#include "io/json/write.h"
#include "ipc/client/client.h"

/* About what a socket's buffer holds, so that neither side waits for the other to copy. */
#define BATCH_BYTES (128 * KIB)

const char *client_keep_text(varve_client *client, struct bytes text)
{
    const char *copy = (const char *)arena_copy(&client->texts, text).data;
    client->rejections.failed |= !copy;
    return copy;
}

/* The daemon lists every rejection, but the causes of those found here are known only here. */
static varve_status gather_rejections(varve_client *client, const struct json *errors,
                                      varve_error *err)
{
    const varve_rejection *own = BUFFER_ITEMS(&client->own_rejections, varve_rejection);
    for (const struct json *error = errors ? errors->first : NULL; error; error = error->next) {
        varve_rejection rejection = {.index = json_member_u64(error, "index")};
        if (client->own_reported < BUFFER_COUNT(&client->own_rejections, varve_rejection) &&
            own[client->own_reported].index == rejection.index) {
            rejection = own[client->own_reported++];
        } else {
            rejection.code = client_keep_text(client, json_member_text(error, "code"));
            rejection.message = client_keep_text(client, json_member_text(error, "error"));
        }
        BUFFER_PUSH(&client->rejections, rejection);
    }
    TRY(buffer_check(&client->own_rejections, err));
    return buffer_check(&client->rejections, err);
}

static varve_status await_stage(varve_client *client, varve_error *err)
{
    if (!client->awaits_stage)
        return VARVE_OK;
    client->awaits_stage = false;
    const struct json *reply = NULL;
    TRY(link_receive(&client->link, CHANGES_NOTHING, &reply, err));
    return gather_rejections(client, json_member(reply, "errors"), err);
}

static void end_with_batch(varve_client *client)
{
    json_write_name(&client->call, bytes_of("operations"));
    buffer_u8(&client->call, '[');
    buffer_concat(&client->call, &client->batch);
    buffer_text(&client->call, "]}}");
    buffer_reset(&client->batch);
}

static varve_status send_batch(varve_client *client, varve_error *err)
{
    if (!client->is_begun) {
        const struct json *reply = NULL;
        call_start(&client->call, "Begin", client->link.name, false);
        buffer_concat(&client->call, &client->options);
        buffer_text(&client->call, "}}");
        TRY(link_call(&client->link, &client->call, CHANGES_NOTHING, &reply, err));
        client->is_begun = true;
    }
    call_start(&client->call, "Stage", NULL, false);
    end_with_batch(client);
    TRY(link_send(&client->link, &client->call, err));
    TRY(await_stage(client, err));
    client->awaits_stage = true;
    return VARVE_OK;
}

static void open_transaction(varve_client *client)
{
    if (client->is_open)
        return;
    client->is_open = true;
    client->commit = (varve_commit){0};
    client->own_reported = 0;
    buffer_reset(&client->own_rejections);
    buffer_reset(&client->rejections);
    arena_reset(&client->texts);
}

static varve_status write_string(struct buffer *out, const char *text, const char *what,
                                 varve_error *err)
{
    if (u8_check((const uint8_t *)text, strlen(text)))
        return fail(err, VARVE_INVALID, "%s: %s is not UTF-8", what, QUOTED(bytes_of(text)));
    json_write_string(out, bytes_of(text));
    return VARVE_OK;
}

static varve_status write_options(const varve_transaction_options *given, struct buffer *out,
                                  varve_error *err)
{
    varve_transaction_options options;
    TRY(options_copy(&options, sizeof options, given, err));
    buffer_text(out, options.skip_bad ? ",\"skip_bad\":true" : "");
    buffer_text(out, options.prune ? ",\"prune\":true" : "");
    for (size_t i = 0; options.keep && options.keep[i]; i++) {
        buffer_text(out, i == 0 ? ",\"keep\":[" : ",");
        TRY(write_string(out, options.keep[i], "keep", err));
        buffer_text(out, options.keep[i + 1] ? "" : "]");
    }
    if (options.checkpoint_name) {
        buffer_printf(out, ",\"checkpoint\":{\"value\":%" PRIu64 ",\"name\":", options.checkpoint);
        TRY(write_string(out, options.checkpoint_name, "checkpoint", err));
        buffer_u8(out, '}');
    }
    return buffer_check(out, err);
}

varve_status varve_client_begin(varve_client *client, const varve_transaction_options *options,
                                varve_error *err)
{
    /* Going on without the options would be worse than losing the transaction. */
    if (client->is_open)
        error_set(&client->failure, VARVE_INVALID, "%s: a transaction is open already",
                  client->link.path);
    else
        client->failure.status = write_options(options, &client->options, &client->failure);
    open_transaction(client);
    return error_copy(err, &client->failure);
}

varve_status client_start_operation(varve_client *client, size_t size, varve_error *err)
{
    open_transaction(client);
    client->operation_count++;
    if (client->is_prepared)
        error_set(&client->failure, VARVE_INVALID,
                  "%s: the transaction is prepared, so it takes no more operations",
                  client->link.path);
    bool is_full = client->batch.size > 0 && client->batch.size + size > BATCH_BYTES;
    if (is_full && client->failure.status == VARVE_OK)
        client->failure.status = send_batch(client, &client->failure);
    TRY(error_copy(err, &client->failure));
    if (client->batch.size > 0)
        buffer_u8(&client->batch, ',');
    return VARVE_OK;
}

static varve_status read_result(varve_client *client, const struct json *reply, varve_error *err)
{
    const struct json *result = json_member(reply, "result");
    client->commit = (varve_commit){
        .committed = json_member_is_true(result, "committed"),
        .generation = json_member_u64(result, "generation"),
        .accepted = json_member_u64(result, "accepted"),
        .unchanged = json_member_u64(result, "unchanged"),
        .rejected = json_member_u64(result, "rejected"),
        .matched = json_member_u64(result, "matched"),
        .pruned = json_member_u64(result, "pruned"),
        .skipped = json_member_is_true(result, "skipped"),
    };
    /* Unless Stage has listed them already. Running out of memory here must not hide a commit. */
    if (client->rejections.size == 0 &&
        gather_rejections(client, json_member(result, "errors"), NULL) != VARVE_OK)
        buffer_reset(&client->rejections);
    if (client->commit.committed || json_member_is_true(reply, "prepared"))
        return VARVE_OK;
    const varve_rejection *first =
        client->rejections.size > 0 ? BUFFER_ITEMS(&client->rejections, varve_rejection) : NULL;
    return fail(err, VARVE_REJECTED,
                "%s: nothing was committed: %" PRIu64 " rejected, first operation %" PRIu64 ": %s",
                client->link.path, client->commit.rejected, first ? first->index : 0,
                first ? first->message : "");
}

/* For a method with no parameters. */
static varve_status send_method(varve_client *client, const char *method, varve_error *err)
{
    call_start(&client->call, method, NULL, false);
    buffer_text(&client->call, "}}");
    return link_send(&client->link, &client->call, err);
}

static varve_status stage_the_rest(varve_client *client, varve_error *err)
{
    if (!client->is_prepared)
        TRY(send_batch(client, err));
    return await_stage(client, err);
}

static varve_status send_commit(varve_client *client, const struct json **reply, varve_error *err)
{
    TRY(error_copy(err, &client->failure));
    if (!client->is_begun) {
        call_start(&client->call, "Apply", client->link.name, false);
        buffer_concat(&client->call, &client->options);
        end_with_batch(client);
        return link_call(&client->link, &client->call, MAY_COMMIT, reply, err);
    }
    TRY(stage_the_rest(client, err));
    TRY(send_method(client, "Commit", err));
    client->is_begun = false;
    return link_receive(&client->link, MAY_COMMIT, reply, err);
}

/* Hanging up ends a transaction in whatever state it is, with no reply left to read. */
static void end_transaction(varve_client *client)
{
    if (client->is_begun)
        link_disconnect(&client->link);
    client->is_open = false;
    client->operation_count = 0;
    client->is_begun = false;
    client->awaits_stage = false;
    client->is_prepared = false;
    client->failure.status = VARVE_OK;
    buffer_reset(&client->options);
    buffer_reset(&client->batch);
}

static varve_status send_prepare(varve_client *client, varve_error *err)
{
    const struct json *reply = NULL;
    TRY(stage_the_rest(client, err));
    TRY(send_method(client, "Prepare", err));
    TRY(link_receive(&client->link, CHANGES_NOTHING, &reply, err));
    return read_result(client, reply, err);
}

varve_status varve_client_prepare(varve_client *client, const varve_commit **commit,
                                  varve_error *err)
{
    open_transaction(client);
    if (commit)
        *commit = &client->commit;
    if (client->failure.status == VARVE_OK)
        client->failure.status = send_prepare(client, &client->failure);
    varve_status status = error_copy(err, &client->failure);
    client->is_prepared = status == VARVE_OK;
    if (status == VARVE_REJECTED) {
        client->is_begun = false;
        end_transaction(client);
    }
    return status;
}

varve_status varve_client_commit(varve_client *client, const varve_commit **commit,
                                 varve_error *err)
{
    open_transaction(client);
    client->commit = (varve_commit){0};
    if (commit)
        *commit = &client->commit;
    const struct json *reply = NULL;
    varve_status status = send_commit(client, &reply, err);
    if (status == VARVE_OK)
        status = read_result(client, reply, err);
    if (status != VARVE_OK && status != VARVE_REJECTED)
        buffer_reset(&client->rejections);
    end_transaction(client);
    return status;
}

const varve_rejection *varve_client_rejection(const varve_client *client, size_t index)
{
    bool has_all = !client->is_open || client->is_prepared;
    size_t count = has_all ? BUFFER_COUNT(&client->rejections, varve_rejection) : 0;
    return index < count ? &BUFFER_ITEMS(&client->rejections, varve_rejection)[index] : NULL;
}

static varve_status send_abort(varve_client *client)
{
    const struct json *reply = NULL;
    TRY(client->failure.status);
    TRY(await_stage(client, NULL));
    TRY(send_method(client, "Abort", NULL));
    return link_receive(&client->link, CHANGES_NOTHING, &reply, NULL);
}

varve_status varve_client_abort(varve_client *client, varve_error *err)
{
    (void)err;
    if (client->is_begun && send_abort(client) == VARVE_OK)
        client->is_begun = false;
    end_transaction(client);
    buffer_reset(&client->rejections);
    return VARVE_OK;
}
