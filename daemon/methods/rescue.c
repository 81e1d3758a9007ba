/* The methods that guard against damage and deal with it: Backup, Verify and Repair. */
#include "daemon/methods/reading.h"
#include "daemon/repair/repair.h"
#include "libreader/inspect/backup.h"
#include "libreader/inspect/verify.h"

static varve_status report(void *context, uint64_t done_bytes, uint64_t total_bytes,
                           varve_error *err)
{
    struct reporter *reporter = context;
    reporter_send(reporter, 0, done_bytes, total_bytes);
    return connection_check(reporter->connection, err);
}

static varve_status run_backup(struct connection *connection, varve_error *err)
{
    struct bytes given = json_member_text(connection->parameters, "destination");
    AUTO_FREE char *destination = strndup((const char *)given.data, given.size);
    if (!destination)
        return fail_memory(err);
    if (*destination != '/' || strlen(destination) < given.size)
        return fail(err, VARVE_INVALID, "\"destination\" is a path that begins with /, not %s",
                    QUOTED(given));
    SCOPED(reading) reading = READING_CLOSED;
    TRY(reading_open_long(&reading, connection, "varved Backup", err));
    struct pass_progress progress = {report, &(struct reporter){connection, 0}};
    varve_status status = backup_view(&reading.directory, reading.view, destination,
                                      connection->catalog->settings.ops, &progress, err);
    if (status == VARVE_DENIED)
        return fail(err, status,
                    "%s; the daemon writes this copy, and the service may write only under "
                    "/var/backups/varve; `varve backup` writes as its caller",
                    err->message);
    TRY(status);
    json_write_number_member(&connection->reply, "generation", reading.view->generation);
    return VARVE_OK;
}

static void write_problem(void *out, const varve_error *fault, const struct segment_state *state)
{
    (void)state;
    json_write_comma(out);
    json_write_string(out, bytes_of(fault->message));
}

static varve_status verify(struct connection *connection, varve_error *err)
{
    SCOPED(reading) reading = READING_CLOSED;
    varve_status status = reading_open_long(&reading, connection, "varved Verify", err);
    if (status == VARVE_CORRUPT)
        write_problem(&connection->reply, err, NULL);
    TRY(status);
    return verify_view(
        &(struct verification){.directory = &reading.directory,
                               .ring = reading.ring,
                               .view = reading.view,
                               .problem = write_problem,
                               .context = &connection->reply,
                               .progress = {report, &(struct reporter){connection, 0}}},
        err);
}

static varve_status run_verify(struct connection *connection, varve_error *err)
{
    buffer_text(&connection->reply, "\"problems\":[");
    varve_status status = verify(connection, err);
    buffer_u8(&connection->reply, ']');
    json_write_bool_member(&connection->reply, "ok", status == VARVE_OK);
    return status == VARVE_CORRUPT ? VARVE_OK : status;
}

struct repair_call {
    struct connection *connection;
    const char *name;
};

static varve_status repair(void *context, varve_error *err)
{
    const struct repair_call *call = context;
    struct connection *connection = call->connection;
    struct pass_progress progress = {report, &(struct reporter){connection, 0}};
    struct writer_settings settings = {.ops = connection->catalog->settings.ops,
                                       .log = connection->catalog->settings.log};
    json_write_name(&connection->reply, bytes_of("repair"));
    return index_repair(&connection->catalog->root, call->name, &settings, &progress,
                        &connection->reply, err);
}

static varve_status run_repair(struct connection *connection, varve_error *err)
{
    AUTO(served_index) *index = NULL;

    TRY(call_get_index_to_change(connection, &index, err));
    TRY(turns_wait(index_turns(index), &(struct turn){0}, connection->wire.fd, err));
    varve_status status = index_while_closed(
        index, repair, &(struct repair_call){connection, index_name(index)}, err);
    turns_end(index_turns(index));
    return status;
}

static const struct json_rule backup_rules[] = {
    {"index", JSON_STRING, true}, {"destination", JSON_STRING, true}, {0}};

const struct method rescue_methods[] = {
    {"io.varve.Backup", backup_rules, run_backup},
    {"io.varve.Verify", index_rules, run_verify},
    {"io.varve.Repair", index_rules, run_repair},
    {0},
};
