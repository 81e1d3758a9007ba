/* cancel, pause and resume: an administrator's hold on maintenance. */
#include "io/base/printable.h"
#include "tools/cli/handles.h"
#include "tools/cli/print.h"
#include "tools/cli/verbs.h"

/* 0 stands for all. */
static varve_status read_job(const struct command *command, uint64_t *job, varve_error *err)
{
    *job = 0;
    if (command->operand_count > 1)
        return fail(err, VARVE_INVALID, "cancel takes one JOB, or none for all");
    if (command->operand_count == 0 || (option_read_whole(command->operands[0], job) && *job > 0))
        return VARVE_OK;
    return fail(err, VARVE_INVALID, "JOB is a number that `varve status` shows, not %s",
                QUOTED(bytes_of(command->operands[0])));
}

varve_status check_cancel(const struct command *command, varve_error *err)
{
    return read_job(command, &(uint64_t){0}, err);
}

static void write_cancelled(struct buffer *out, const struct json *ids)
{
    if (ids->count == 0)
        buffer_text(out, "no job was running\n");
    JSON_EACH (id, ids) {
        buffer_text(out, "cancelled job ");
        json_write_tree(out, id);
        buffer_u8(out, '\n');
    }
}

varve_status run_cancel(struct command *command, varve_error *err)
{
    /* A daemon that it started would have no jobs, and would wait for the one that has. */
    varve_client_options options = {
        .size = sizeof options, .no_private_daemon = true, .lock_timeout_ms = 1};
    AUTO(varve_client) *client = NULL;
    uint64_t job = 0;
    const char *json = NULL;
    SCOPED(parsed) ids = {0};
    SCOPED(buffer) out = {0};
    TRY(read_job(command, &job, err));
    TRY(varve_client_open(command->path, &options, &client, err));
    TRY(varve_client_cancel(client, job, &json, err));
    TRY(parsed_read(&ids, bytes_of(json), err));
    if (command_has(command, OPTION_JSON))
        buffer_printf(&out, "{\"cancelled\":%s}\n", json);
    else
        write_cancelled(&out, ids.root);
    return print_buffer(&out, err);
}

static varve_status set_pause(struct command *command, bool pauses, varve_error *err)
{
    AUTO(varve_client) *client = NULL;
    const char *json = NULL;
    TRY(open_client(command, &client, err));
    TRY((pauses ? varve_client_pause : varve_client_resume)(client, &json, err));
    SCOPED(buffer) out = {0};
    if (command_has(command, OPTION_JSON)) {
        buffer_text(&out, json);
    } else {
        buffer_printf(&out, "%s the maintenance of ", pauses ? "paused" : "resumed");
        printable_append(&out, bytes_of(command->path));
    }
    buffer_u8(&out, '\n');
    return print_buffer(&out, err);
}

varve_status run_pause(struct command *command, varve_error *err)
{
    return set_pause(command, true, err);
}

varve_status run_resume(struct command *command, varve_error *err)
{
    return set_pause(command, false, err);
}
