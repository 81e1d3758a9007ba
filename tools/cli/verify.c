/* verify: names each fault as it is found. */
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
};

static void findings_clear(struct findings *findings)
{
    buffer_clear(&findings->messages);
}

static void note_problem(void *context, const char *message)
{
    struct findings *findings = context;
    findings->count++;
    json_write_comma(&findings->messages);
    json_write_string(&findings->messages, bytes_of(message));
    print_message("%s", message);
}

static varve_status print_findings(const struct command *command, const struct findings *findings,
                                   varve_error *err)
{
    SCOPED(buffer) out = {0};
    if (command_has(command, OPTION_JSON)) {
        buffer_text(&out, "{");
        json_write_bool_member(&out, "ok", findings->count == 0);
        buffer_text(&out, ",\"problems\":[");
        buffer_concat(&out, &findings->messages);
        buffer_text(&out, "]}\n");
    } else if (findings->count == 0) {
        printable_append(&out, bytes_of(command->path));
        buffer_text(&out, ": ok\n");
    }
    return print_buffer(&out, err);
}

varve_status run_verify(struct command *command, varve_error *err)
{
    SCOPED(findings) findings = {0};
    varve_verify_options options = {
        .size = sizeof options,
        .problem = note_problem,
        .progress = meter_callback,
        .context = &findings,
    };
    meter_start("verifying", METER_BYTES);
    varve_status status = varve_verify(command->path, &options, err);
    /* Any other failure means that the index could not be examined, not that it is damaged. */
    if (status != VARVE_OK && status != VARVE_CORRUPT)
        return status;
    if (status == VARVE_CORRUPT && findings.count == 0)
        note_problem(&findings, err->message);

    TRY(print_findings(command, &findings, err));
    if (findings.count == 0)
        return VARVE_OK;
    command->failure_shown = true;
    return fail(err, VARVE_CORRUPT, "%s is damaged: %s found", command->path,
                spell_count(findings.count, "problem").text);
}
