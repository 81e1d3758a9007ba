/* verify: names each fault as it is found, and with --repair has the daemon deal with them. */
#include "io/base/printable.h"
#include "io/json/write.h"
#include "tools/cli/handles.h"
#include "tools/cli/human.h"
#include "tools/cli/meter.h"
#include "tools/cli/print.h"
#include "tools/cli/verbs.h"

struct findings {
    uint64_t count;
    /* The items of a JSON array. */
    struct buffer messages;
    /* The daemon's report, once there has been a repair. */
    struct parsed repair;
};

static void findings_clear(struct findings *findings)
{
    buffer_clear(&findings->messages);
    parsed_clear(&findings->repair);
}

static void note_problem(void *context, const char *message)
{
    struct findings *findings = context;
    findings->count++;
    json_write_comma(&findings->messages);
    json_write_string(&findings->messages, bytes_of(message));
    print_message("%s", message);
}

static varve_status examine(const struct command *command, struct findings *findings,
                            varve_error *err)
{
    varve_verify_options options = {
        .size = sizeof options,
        .problem = note_problem,
        .progress = meter_callback,
        .context = findings,
    };
    findings->count = 0;
    buffer_reset(&findings->messages);
    meter_start("verifying", METER_BYTES);
    varve_status status = varve_verify(command->path, &options, err);
    if (status == VARVE_CORRUPT && findings->count == 0)
        note_problem(findings, err->message);
    /* Any other failure means that the index could not be examined, not that it is damaged. */
    return status == VARVE_CORRUPT ? VARVE_OK : status;
}

static varve_status repair(struct command *command, struct findings *findings, varve_error *err)
{
    AUTO(varve_client) *client = NULL;
    const char *json = NULL;
    TRY(open_client(command, &client, err));
    meter_start("repairing", METER_BYTES);
    TRY(varve_client_repair(client, &json, err));
    return parsed_read(&findings->repair, bytes_of(json), err);
}

static void write_path(struct buffer *out, const struct command *command, struct bytes name)
{
    printable_append(out, bytes_of(command->path));
    buffer_u8(out, '/');
    printable_append(out, name);
}

static void write_repair(struct buffer *out, const struct command *command,
                         const struct json *report)
{
    const struct json *loss = first_within(report, "lost");
    if (!loss)
        buffer_text(out, "no document was lost\n");
    for (; loss; loss = loss->next) {
        struct bytes keys = json_member_text(loss, "keys_file");
        buffer_printf(out, "lost %s with segment ",
                      spell_count(json_member_u64(loss, "documents"), "document").text);
        printable_append(out, json_member_text(loss, "segment"));
        buffer_text(out, keys.size > 0 ? "; the keys are in " : "; the keys cannot be read");
        if (keys.size > 0)
            write_path(out, command, keys);
        buffer_u8(out, '\n');
    }
    const struct json *files = json_member(report, "set_aside");
    buffer_printf(out, "set %s aside, as ", spell_count(files ? files->count : 0, "file").text);
    write_path(out, command, bytes_of("*.damaged"));
    buffer_u8(out, '\n');
}

static void write_json(struct buffer *out, const struct findings *findings)
{
    buffer_text(out, "{");
    json_write_bool_member(out, "ok", findings->count == 0);
    buffer_text(out, ",\"problems\":[");
    buffer_concat(out, &findings->messages);
    buffer_text(out, "]");
    if (findings->repair.root) {
        json_write_name(out, bytes_of("repair"));
        json_write_tree(out, findings->repair.root);
    }
    buffer_text(out, "}\n");
}

static varve_status print_findings(const struct command *command, const struct findings *findings,
                                   varve_error *err)
{
    SCOPED(buffer) out = {0};
    if (command_has(command, OPTION_JSON)) {
        write_json(&out, findings);
        return print_buffer(&out, err);
    }
    if (findings->repair.root)
        write_repair(&out, command, findings->repair.root);
    if (findings->count == 0) {
        printable_append(&out, bytes_of(command->path));
        buffer_text(&out, ": ok\n");
    }
    return print_buffer(&out, err);
}

varve_status run_verify(struct command *command, varve_error *err)
{
    SCOPED(findings) findings = {0};
    TRY(examine(command, &findings, err));
    bool repairs = findings.count > 0 && command_has(command, OPTION_REPAIR);
    if (repairs)
        TRY(repair(command, &findings, err));
    /* What was lost is told whatever becomes of the second look. */
    if (repairs && examine(command, &findings, err) != VARVE_OK)
        note_problem(&findings, err->message);
    TRY(print_findings(command, &findings, err));
    if (findings.count == 0)
        return VARVE_OK;
    command->failure_shown = true;
    return fail(err, VARVE_CORRUPT, "%s is damaged: %s found; restore a backup%s", command->path,
                spell_count(findings.count, "problem").text, repairs ? "" : ", or see --repair");
}
