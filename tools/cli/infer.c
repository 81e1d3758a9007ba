#include "tools/cli/infer.h"

#include "tools/cli/handles.h"
#include "tools/cli/input_flags.h"
#include "tools/cli/print.h"
#include "tools/cli/schema.h"
#include "tools/cli/verbs.h"
#include "tools/infer/explain.h"

#define MOST_SURPRISES 3

varve_status run_infer(struct command *command, varve_error *err)
{
    SCOPED(inputs) inputs = {0};
    SCOPED(inference) inference = {0};
    SCOPED(parsed) schema = {0};
    TRY(open_inputs(command, (const char *const *)command->operands, command->operand_count,
                    &inputs, err));
    TRY(inference_run(&inference, &inputs, command->values[OPTION_KEY], err));
    if (!command_has(command, OPTION_SKIP_BAD))
        TRY(error_copy(err, &inference.census.first_fault));
    TRY(parsed_read(&schema, buffer_contents(&inference.schema), err));
    explain_surprises(&inference, SIZE_MAX);
    return print_schema(command, schema.root, err);
}

static varve_status refuse_feed(const struct command *command, const struct inputs *inputs,
                                varve_error *err)
{
    for (size_t i = 0; i < inputs->count; i++)
        if (command_has(command, OPTION_COMMIT_INTERVAL) && !inputs->items[i].can_reread)
            return fail(err, VARVE_NOT_FOUND,
                        "%s: no such index, and a schema cannot be inferred from a pipe that may "
                        "never end; create it from a sample first: varve infer SAMPLE | varve "
                        "create %s --schema -",
                        command->path, command->path);
    return VARVE_OK;
}

/* A key that was chosen for being unique must not lose a record, so where the census could not keep
 * every value, the daemon looks for repeats. */
static void guard_key(struct batch *batch, const struct column *key)
{
    if (!key || !key->distinct.has_overflowed || command_has(batch->command, OPTION_KEY))
        return;
    batch->send = varve_client_add;
    print_message("varve: this load rejects a repeated %s; with --key, later records replace "
                  "earlier ones",
                  QUOTED(key->name));
}

varve_status create_by_inference(struct batch *batch, struct inputs *inputs, varve_error *err)
{
    const struct command *command = batch->command;
    SCOPED(inference) inference = {0};
    TRY(refuse_feed(command, inputs, err));
    TRY(inference_run(&inference, inputs, command->values[OPTION_KEY], err));
    varve_status status = batch_create_index(batch, buffer_contents(&inference.schema), err);
    if (status != VARVE_OK)
        return status == VARVE_EXISTS ? VARVE_OK : status;
    explain_fields(&inference, command->path);
    explain_surprises(&inference, MOST_SURPRISES);
    guard_key(batch, inference.key.column);
    return VARVE_OK;
}
