/* Opening and closing a client, and its calls that administer an index. */
#include "ipc/client/client.h"

#include <unistr.h>

#include "io/base/options.h"
#include "io/json/write.h"

const char *varve_client_version(void)
{
    return VARVE_VERSION;
}

varve_status varve_client_open(const char *path, const varve_client_options *options,
                               varve_client **out, varve_error *err)
{
    *out = NULL;
    AUTO(varve_client) *client = calloc(1, sizeof *client);
    if (!client)
        return fail_memory(err);
    TRY(link_open(&client->link, path, options, err));
    client->checker = json_parser_new(0);
    client->operation_checker = json_parser_new(1);
    if (!client->checker || !client->operation_checker)
        return fail_memory(err);
    *out = TAKE(client);
    return VARVE_OK;
}

void varve_client_close(varve_client *client)
{
    if (!client)
        return;
    link_clear(&client->link);
    json_parser_free(client->checker);
    json_parser_free(client->operation_checker);
    buffer_clear(&client->call);
    buffer_clear(&client->reply_json);
    buffer_clear(&client->batch);
    buffer_clear(&client->options);
    buffer_clear(&client->own_rejections);
    buffer_clear(&client->rejections);
    arena_clear(&client->texts);
    free(client);
}

static varve_status start(varve_client *client, const char *method, bool wants_more,
                          varve_error *err)
{
    if (client_is_in_transaction(client))
        return fail(err, VARVE_INVALID, "%s: commit or abort the open transaction first",
                    client->link.path);
    call_start(&client->call, method, client->link.name, wants_more);
    return VARVE_OK;
}

static varve_status finish(varve_client *client, enum stakes stakes, const struct json **reply,
                           varve_error *err)
{
    buffer_text(&client->call, "}}");
    return link_call(&client->link, &client->call, stakes, reply, err);
}

/* Hands out one member of the reply. */
static varve_status finish_with(varve_client *client, enum stakes stakes, const char *name,
                                const char **json, varve_error *err)
{
    const struct json *reply = NULL;
    TRY(finish(client, stakes, &reply, err));
    const struct json *member = json_member(reply, name);
    if (!member)
        return fail(err, VARVE_IO, "%s: the daemon's reply has no %s", client->link.path, name);
    buffer_reset(&client->reply_json);
    json_write_tree(&client->reply_json, member);
    buffer_u8(&client->reply_json, '\0');
    TRY(buffer_check(&client->reply_json, err));
    if (json)
        *json = (const char *)client->reply_json.data;
    return VARVE_OK;
}

static varve_status finish_with_status(varve_client *client, const char **status_json,
                                       varve_error *err)
{
    return finish_with(client, CHANGES_NOTHING, "status", status_json, err);
}

static varve_status send_schema(varve_client *client, const char *method, enum stakes stakes,
                                struct bytes text, uint64_t *generation, varve_error *err)
{
    const struct json *schema = NULL;
    varve_error cause;
    varve_status status = json_parse(client->checker, text, &schema, &cause);
    if (status != VARVE_OK)
        return fail(err, status, "schema: %s", cause.message);
    if (schema->type != JSON_OBJECT)
        return fail(err, VARVE_INVALID, "schema: expected an object, found %s",
                    json_type_name(schema->type));
    TRY(start(client, method, false, err));
    json_write_name(&client->call, bytes_of("schema"));
    json_write_tree(&client->call, schema);
    const struct json *reply = NULL;
    TRY(finish(client, stakes, &reply, err));
    if (generation)
        *generation = json_member_u64(reply, "generation");
    return VARVE_OK;
}

varve_status varve_client_create(varve_client *client, const char *schema_json, size_t size,
                                 uint64_t *generation, varve_error *err)
{
    return send_schema(client, "Create", MAY_CREATE, bytes_at(schema_json, size), generation, err);
}

varve_status varve_client_add_fields(varve_client *client, const char *schema_json, size_t size,
                                     uint64_t *generation, varve_error *err)
{
    return send_schema(client, "AddFields", MAY_COMMIT, bytes_at(schema_json, size), generation,
                       err);
}

varve_status varve_client_drop(varve_client *client, varve_error *err)
{
    const struct json *reply = NULL;
    TRY(start(client, "Drop", false, err));
    return finish(client, MAY_COMMIT, &reply, err);
}

varve_status varve_client_status(varve_client *client, const char **status_json, varve_error *err)
{
    TRY(start(client, "Status", false, err));
    return finish_with(client, ONLY_READS, "status", status_json, err);
}

varve_status varve_client_merge(varve_client *client, const varve_merge_options *given,
                                const char **status_json, varve_error *err)
{
    varve_merge_options options;
    TRY(options_copy(&options, sizeof options, given, err));
    TRY(start(client, "Merge", client->link.options.progress != NULL, err));
    json_write_bool_member(&client->call, "compact", options.compact);
    return finish_with_status(client, status_json, err);
}

varve_status varve_client_compact(varve_client *client, const varve_compact_options *given,
                                  const char **status_json, varve_error *err)
{
    varve_compact_options options;
    TRY(options_copy(&options, sizeof options, given, err));
    TRY(start(client, "Compact", client->link.options.progress != NULL, err));
    if (options.segment)
        json_write_text_member(&client->call, "segment", options.segment);
    if (options.memory_budget_mb > 0)
        json_write_number_member(&client->call, "memory_budget_mb", options.memory_budget_mb);
    return finish_with_status(client, status_json, err);
}

varve_status varve_client_purge(varve_client *client, const varve_purge_options *given,
                                const char **status_json, varve_error *err)
{
    varve_purge_options options;
    TRY(options_copy(&options, sizeof options, given, err));
    TRY(start(client, "Purge", client->link.options.progress != NULL, err));
    if (options.has_timeout)
        json_write_number_member(&client->call, "timeout_ms", options.timeout_ms);
    return finish_with_status(client, status_json, err);
}

static varve_status check_field_name(const varve_client *client, const char *field,
                                     varve_error *err)
{
    if (field && u8_check((const uint8_t *)field, strlen(field)))
        return fail(err, VARVE_INVALID, "%s: the field's name is not UTF-8", client->link.path);
    return VARVE_OK;
}

varve_status varve_client_train(varve_client *client, const char *field, const char **status_json,
                                varve_error *err)
{
    TRY(check_field_name(client, field, err));
    TRY(start(client, "Train", client->link.options.progress != NULL, err));
    json_write_text_member(&client->call, "field", field ? field : "");
    return finish_with_status(client, status_json, err);
}

varve_status varve_client_reorder(varve_client *client, const varve_reorder_options *given,
                                  const char **status_json, varve_error *err)
{
    varve_reorder_options options;
    TRY(options_copy(&options, sizeof options, given, err));
    TRY(check_field_name(client, options.field, err));
    TRY(start(client, "Reorder", client->link.options.progress != NULL, err));
    if (options.field)
        json_write_text_member(&client->call, "field", options.field);
    if (options.has_budget)
        json_write_number_member(&client->call, "budget_ms", options.budget_ms);
    return finish_with_status(client, status_json, err);
}

varve_status varve_client_pause(varve_client *client, const char **status_json, varve_error *err)
{
    TRY(start(client, "Pause", false, err));
    return finish_with(client, MAY_COMMIT, "status", status_json, err);
}

varve_status varve_client_resume(varve_client *client, const char **status_json, varve_error *err)
{
    TRY(start(client, "Resume", false, err));
    return finish_with(client, MAY_COMMIT, "status", status_json, err);
}

varve_status varve_client_cancel(varve_client *client, uint64_t job, const char **ids_json,
                                 varve_error *err)
{
    TRY(start(client, "Cancel", false, err));
    if (job != 0)
        json_write_number_member(&client->call, "job", job);
    return finish_with(client, CHANGES_NOTHING, "cancelled", ids_json, err);
}

varve_status varve_client_repair(varve_client *client, const char **repair_json, varve_error *err)
{
    TRY(start(client, "Repair", client->link.options.progress != NULL, err));
    return finish_with(client, MAY_COMMIT, "repair", repair_json, err);
}
