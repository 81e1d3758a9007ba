/* get: documents by key, all from one snapshot. */
#include "tools/cli/handles.h"
#include "tools/cli/human.h"
#include "tools/cli/members.h"
#include "tools/cli/print.h"
#include "tools/cli/verbs.h"

static varve_status print_for_people(const char *key, const char *json, const struct json *schema,
                                     varve_error *err)
{
    SCOPED(parsed) document = {0};
    TRY(parsed_read(&document, bytes_of(json), err));
    SCOPED(buffer) out = {0};
    write_styled(&out, STYLE_STRONG, bytes_of(key));
    buffer_text(&out, "\n");
    struct members_layout layout = {
        .indent = 2,
        .key_field = json_member_text(schema, "key"),
        .fields = json_member(schema, "fields"),
    };
    write_members(&out, document.root, &layout);
    return print_buffer(&out, err);
}

static varve_status print_document(const struct command *command, varve_snapshot *snapshot,
                                   const char *key, const struct json *schema, varve_error *err)
{
    AUTO_STRING char *json = NULL;
    TRY(varve_snapshot_get(snapshot, key, strlen(key), &json, err));
    if (command_has(command, OPTION_JSON))
        return print_line(bytes_of(json), err);
    return print_for_people(key, json, schema, err);
}

varve_status check_get(const struct command *command, varve_error *err)
{
    return command->operand_count > 0 ? VARVE_OK : fail(err, VARVE_INVALID, "get needs a KEY");
}

varve_status run_get(struct command *command, varve_error *err)
{
    AUTO(varve_snapshot) *snapshot = NULL;
    SCOPED(parsed) schema = {0};
    TRY(open_snapshot(command, &snapshot, err));
    TRY(parsed_read_schema(&schema, snapshot, err));

    /* The last missing key is the command's failure; any before it are reported on the way. */
    varve_error missing = {0};
    for (size_t i = 0; i < command->operand_count; i++) {
        const char *key = command->operands[i];
        varve_status status = print_document(command, snapshot, key, schema.root, err);
        if (status != VARVE_NOT_FOUND) {
            TRY(status);
            continue;
        }
        if (missing.status != VARVE_OK)
            print_message("varve: %s", missing.message);
        error_set(&missing, status, "no document has the key %s", QUOTED(bytes_of(key)));
    }
    TRY(print_flush(err));
    command->failure_shown = true;
    return error_copy(err, &missing);
}
