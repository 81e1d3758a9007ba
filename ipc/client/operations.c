/* Adds operations to a client's transaction. One that cannot be sent is replaced by null, which the
 * daemon rejects in its turn: so positions agree, and it is always the daemon that refuses the
 * commit. */
#include <unistr.h>

#include "io/base/limits.h"
#include "io/json/write.h"
#include "ipc/client/client.h"

static void reject(varve_client *client, const char *code, const char *message)
{
    buffer_text(&client->batch, "null");
    varve_rejection rejection = {client->operation_count - 1, code,
                                 client_keep_text(client, bytes_of(message))};
    BUFFER_PUSH(&client->own_rejections, rejection);
}

static varve_status check_json(struct json_parser *checker, struct bytes json, varve_error *err)
{
    /* The header promises that the text is not touched before this. */
    if (json.size > MAX_DOCUMENT_BYTES)
        return fail(err, VARVE_LIMIT, "the document is larger than the limit of %zu MiB",
                    MAX_DOCUMENT_BYTES / MIB);
    return json_validate(checker, json, err);
}

/* `wrapper` is the JSON that comes before a document, or "" for a whole operation. */
static varve_status add_json(varve_client *client, const char *wrapper, struct bytes json,
                             varve_error *err)
{
    TRY(client_start_operation(client, json.size, err));
    varve_error cause;
    struct json_parser *checker = *wrapper ? client->checker : client->operation_checker;
    varve_status status = check_json(checker, json, &cause);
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
    TRY(client_start_operation(client, key.size, err));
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
    TRY(client_start_operation(client, text.size, err));
    if (u8_check(text.data, text.size))
        reject(client, "bad_filter", "the filter is not UTF-8");
    else
        add_string(client, soft ? "{\"soft_delete_where\":" : "{\"delete_where\":", text);
    return VARVE_OK;
}
