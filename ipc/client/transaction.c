/* A client's transaction. Operations go in batches, and the next batch fills while the daemon
 * stages the last. An operation that cannot be sent is replaced by null, which the daemon rejects
 * in its turn: so positions agree, and it is always the daemon that refuses the commit. */
#include <inttypes.h>
#include <unistr.h>

#include "io/base/limits.h"
#include "io/json/write.h"
#include "ipc/client/client.h"

/* About what a socket's buffer holds, so that neither side waits for the other to copy. */
#define BATCH_BYTES (128 * KIB)

static varve_status await_stage(varve_client *client, varve_error *err)
{
    const struct json *reply = NULL;
    bool awaits = client->awaits_stage;
    client->awaits_stage = false;
    return awaits ? link_receive(&client->link, CHANGES_NOTHING, &reply, err) : VARVE_OK;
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

/* Makes room for an operation of about `size` bytes. A large one travels alone, so that it meets
 * the limits of a message only if it passes those of a document. */
static varve_status start_operation(varve_client *client, size_t size, varve_error *err)
{
    if (client->operation_count++ == 0) {
        buffer_reset(&client->rejections);
        arena_reset(&client->texts);
    }
    bool is_full = client->batch.size > 0 && client->batch.size + size > BATCH_BYTES;
    if (is_full && client->failure.status == VARVE_OK)
        client->failure.status = send_batch(client, &client->failure);
    TRY(error_copy(err, &client->failure));
    if (client->batch.size > 0)
        buffer_u8(&client->batch, ',');
    return VARVE_OK;
}

static const char *keep_text(varve_client *client, struct bytes text)
{
    const char *copy = (const char *)arena_copy(&client->texts, text).data;
    client->rejections.failed |= !copy;
    return copy;
}

static void reject(varve_client *client, const char *code, const char *message)
{
    buffer_text(&client->batch, "null");
    if (BUFFER_COUNT(&client->rejections, varve_rejection) == MAX_LISTED_REJECTIONS)
        return;
    varve_rejection rejection = {client->operation_count - 1, code,
                                 keep_text(client, bytes_of(message))};
    BUFFER_PUSH(&client->rejections, rejection);
}

static varve_status check_json(varve_client *client, struct bytes json, varve_error *err)
{
    const struct json *root = NULL;
    if (json.size > MAX_DOCUMENT_BYTES)
        return fail(err, VARVE_LIMIT, "the document is larger than the limit of %zu MiB",
                    MAX_DOCUMENT_BYTES / MIB);
    return json_parse(client->checker, json, &root, err);
}

/* `wrapper` is the JSON that comes before a document, or "" for a whole operation. */
static varve_status add_json(varve_client *client, const char *wrapper, struct bytes json,
                             varve_error *err)
{
    TRY(start_operation(client, json.size, err));
    varve_error cause;
    varve_status status = check_json(client, json, &cause);
    if (status == VARVE_OK) {
        buffer_text(&client->batch, wrapper);
        buffer_bytes(&client->batch, json);
        buffer_text(&client->batch, *wrapper ? "}" : "");
    } else if (status == VARVE_NO_MEMORY) {
        client->failure = cause;
    } else {
        reject(client, status == VARVE_LIMIT ? "too_large" : "malformed", cause.message);
    }
    return error_copy(err, &client->failure);
}

varve_status varve_client_upsert(varve_client *client, const char *json, size_t size,
                                 varve_error *err)
{
    return add_json(client, "{\"upsert\":", bytes_at(json, size), err);
}

varve_status varve_client_add(varve_client *client, const char *json, size_t size, varve_error *err)
{
    return add_json(client, "{\"add\":", bytes_at(json, size), err);
}

varve_status varve_client_update(varve_client *client, const char *json, size_t size,
                                 varve_error *err)
{
    return add_json(client, "{\"update\":", bytes_at(json, size), err);
}

varve_status varve_client_apply(varve_client *client, const char *json, size_t size,
                                varve_error *err)
{
    return add_json(client, "", bytes_at(json, size), err);
}

static void add_string(varve_client *client, const char *wrapper, struct bytes text)
{
    buffer_text(&client->batch, wrapper);
    json_write_string(&client->batch, text);
    buffer_u8(&client->batch, '}');
}

static varve_status add_key(varve_client *client, const char *wrapper, struct bytes key,
                            varve_error *err)
{
    TRY(start_operation(client, key.size, err));
    if (key.size > MAX_KEY_BYTES)
        reject(client, "too_large",
               "the key is longer than the limit of " SPELLING_OF(MAX_KEY_BYTES) " bytes");
    else if (u8_check(key.data, key.size))
        reject(client, "invalid_key", "the key is not UTF-8");
    else
        add_string(client, wrapper, key);
    return VARVE_OK;
}

varve_status varve_client_delete(varve_client *client, const char *key, size_t key_size,
                                 varve_error *err)
{
    return add_key(client, "{\"delete\":", bytes_at(key, key_size), err);
}

varve_status varve_client_soft_delete(varve_client *client, const char *key, size_t key_size,
                                      varve_error *err)
{
    return add_key(client, "{\"soft_delete\":", bytes_at(key, key_size), err);
}

varve_status varve_client_undelete(varve_client *client, const char *key, size_t key_size,
                                   varve_error *err)
{
    return add_key(client, "{\"undelete\":", bytes_at(key, key_size), err);
}

varve_status varve_client_delete_where(varve_client *client, const char *filter, bool soft,
                                       varve_error *err)
{
    struct bytes text = bytes_of(filter ? filter : "");
    TRY(start_operation(client, text.size, err));
    if (u8_check(text.data, text.size))
        reject(client, "bad_filter", "the filter is not UTF-8");
    else
        add_string(client, soft ? "{\"soft_delete_where\":" : "{\"delete_where\":", text);
    return VARVE_OK;
}

/* The daemon lists every rejection, but the causes of those found here are known only here. */
static varve_status gather_rejections(varve_client *client, const struct json *errors,
                                      varve_error *err)
{
    SCOPED(buffer) found_here = client->rejections;
    const varve_rejection *own = BUFFER_ITEMS(&found_here, varve_rejection);
    size_t own_done = 0;
    client->rejections = (struct buffer){.failed = found_here.failed};
    for (const struct json *error = errors ? errors->first : NULL; error; error = error->next) {
        varve_rejection rejection = {.index = json_member_u64(error, "index")};
        if (own_done < BUFFER_COUNT(&found_here, varve_rejection) &&
            own[own_done].index == rejection.index) {
            rejection = own[own_done++];
        } else {
            rejection.code = keep_text(client, json_member_text(error, "code"));
            rejection.message = keep_text(client, json_member_text(error, "error"));
        }
        BUFFER_PUSH(&client->rejections, rejection);
    }
    return buffer_check(&client->rejections, err);
}

static varve_status read_result(varve_client *client, const struct json *result, varve_error *err)
{
    client->commit = (varve_commit){
        .committed = json_member_is_true(result, "committed"),
        .generation = json_member_u64(result, "generation"),
        .accepted = json_member_u64(result, "accepted"),
        .unchanged = json_member_u64(result, "unchanged"),
        .rejected = json_member_u64(result, "rejected"),
        .matched = json_member_u64(result, "matched"),
    };
    if (client->commit.committed)
        return VARVE_OK;
    TRY(gather_rejections(client, json_member(result, "errors"), err));
    const varve_rejection *first = varve_client_rejection(client, 0);
    return fail(err, VARVE_REJECTED,
                "%s: nothing was committed: %" PRIu64 " rejected, first operation %" PRIu64 ": %s",
                client->link.path, client->commit.rejected, first ? first->index : 0,
                first ? first->message : "");
}

static varve_status send_commit(varve_client *client, const struct json **reply, varve_error *err)
{
    TRY(error_copy(err, &client->failure));
    if (!client->is_begun) {
        call_start(&client->call, "Apply", client->link.name, false);
        end_with_batch(client);
        return link_call(&client->link, &client->call, MAY_COMMIT, reply, err);
    }
    TRY(send_batch(client, err));
    TRY(await_stage(client, err));
    call_start(&client->call, "Commit", NULL, false);
    buffer_text(&client->call, "}}");
    TRY(link_send(&client->link, &client->call, err));
    client->is_begun = false;
    return link_receive(&client->link, MAY_COMMIT, reply, err);
}

/* Hanging up ends a transaction in whatever state it is, with no reply left to read. */
static void end_transaction(varve_client *client)
{
    if (client->is_begun)
        link_disconnect(&client->link);
    client->operation_count = 0;
    client->is_begun = false;
    client->awaits_stage = false;
    client->failure.status = VARVE_OK;
    buffer_reset(&client->batch);
}

varve_status varve_client_commit(varve_client *client, const varve_commit **commit,
                                 varve_error *err)
{
    if (!client_is_in_transaction(client))
        buffer_reset(&client->rejections);
    client->commit = (varve_commit){0};
    if (commit)
        *commit = &client->commit;
    const struct json *reply = NULL;
    varve_status status = send_commit(client, &reply, err);
    if (status == VARVE_OK)
        status = read_result(client, json_member(reply, "result"), err);
    if (status != VARVE_REJECTED)
        buffer_reset(&client->rejections);
    end_transaction(client);
    return status;
}

const varve_rejection *varve_client_rejection(const varve_client *client, size_t index)
{
    size_t count =
        client_is_in_transaction(client) ? 0 : BUFFER_COUNT(&client->rejections, varve_rejection);
    return index < count ? &BUFFER_ITEMS(&client->rejections, varve_rejection)[index] : NULL;
}

static varve_status send_abort(varve_client *client)
{
    const struct json *reply = NULL;
    TRY(client->failure.status);
    TRY(await_stage(client, NULL));
    call_start(&client->call, "Abort", NULL, false);
    buffer_text(&client->call, "}}");
    TRY(link_send(&client->link, &client->call, NULL));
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
