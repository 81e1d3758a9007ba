/* upsert, add, update, apply, delete and undelete: what each reads, and which operation it makes of
 * a record. */
#include "tools/cli/filter.h"
#include "tools/cli/handles.h"
#include "tools/cli/load.h"
#include "tools/cli/verbs.h"

static varve_status add_files(struct batch *batch, enum intent intent, varve_error *err)
{
    const struct command *command = batch->command;
    return load_files(batch, intent, (const char *const *)command->operands, command->operand_count,
                      err);
}

static varve_status add_documents(struct batch *batch, varve_error *err)
{
    return add_files(batch, INTENT_INSERT, err);
}

static varve_status add_updates(struct batch *batch, varve_error *err)
{
    return add_files(batch, INTENT_UPDATE, err);
}

static varve_status add_operations(struct batch *batch, varve_error *err)
{
    return add_files(batch, INTENT_OPERATION, err);
}

/* An empty shell variable must not lose the values that it was meant to keep. */
varve_status check_upsert(const struct command *command, varve_error *err)
{
    const char *keep = command->values[OPTION_KEEP];
    if (keep && keep[strspn(keep, ", ")] == '\0')
        return fail(err, VARVE_INVALID, "--keep needs the name of a column");
    return VARVE_OK;
}

varve_status run_upsert(struct command *command, varve_error *err)
{
    return batch_run(command, varve_client_upsert, add_documents, err);
}

varve_status run_add(struct command *command, varve_error *err)
{
    return batch_run(command, varve_client_add, add_documents, err);
}

varve_status run_update(struct command *command, varve_error *err)
{
    return batch_run(command, varve_client_update, add_updates, err);
}

varve_status run_apply(struct command *command, varve_error *err)
{
    return batch_run(command, varve_client_apply, add_operations, err);
}

/* A shell splits `--where a AND b`, and `a` alone could delete far more than was meant. */
static varve_status refuse_split_filter(const struct command *command, varve_error *err)
{
    static const char *const operators[] = {"AND", "OR", "NOT", "&&", "||"};
    for (size_t i = 0; i < command->operand_count; i++)
        for (size_t j = 0; j < COUNT_OF(operators); j++)
            if (strcmp(command->operands[i], operators[j]) == 0)
                return fail(err, VARVE_INVALID,
                            "%s would be taken for a key; put the whole of --where in quotes",
                            operators[j]);
    return VARVE_OK;
}

static bool has_keys(const struct command *command)
{
    return command->operand_count > 0 || command_has(command, OPTION_KEYS);
}

varve_status check_delete(const struct command *command, varve_error *err)
{
    if (command_has(command, OPTION_WHERE))
        return refuse_split_filter(command, err);
    if (!has_keys(command))
        return fail(err, VARVE_INVALID, "delete needs a KEY, --keys FILE or --where EXPR");
    return VARVE_OK;
}

varve_status check_undelete(const struct command *command, varve_error *err)
{
    if (!has_keys(command))
        return fail(err, VARVE_INVALID, "undelete needs a KEY, or --keys FILE");
    return VARVE_OK;
}

static varve_status add_keys(struct batch *batch, varve_error *err)
{
    const struct command *command = batch->command;
    for (size_t i = 0; i < command->operand_count; i++)
        TRY(batch_add(batch, bytes_of(command->operands[i]), (struct origin){NULL, i + 1}, err));
    if (command_has(command, OPTION_KEYS))
        TRY(load_files(batch, INTENT_KEY, &command->values[OPTION_KEYS], 1, err));
    return VARVE_OK;
}

static varve_status add_where(struct batch *batch, varve_error *err)
{
    const struct command *command = batch->command;
    bool soft = command_has(command, OPTION_SOFT);
    SCOPED(parsed) tree = {0};
    TRY(filter_option_parse(command, OPTION_WHERE, &tree, err));
    TRY(batch_add_directly(batch, (struct origin){NULL, WHERE_LINE}, err));
    if (!tree.root)
        return varve_client_delete_where(batch->client, command->values[OPTION_WHERE], soft, err);

    SCOPED(buffer) operation = {0};
    buffer_text(&operation, soft ? "{\"soft_delete_where\":" : "{\"delete_where\":");
    json_write_tree(&operation, tree.root);
    buffer_text(&operation, "}");
    TRY(buffer_check(&operation, err));
    return varve_client_apply(batch->client, (const char *)operation.data, operation.size, err);
}

static varve_status add_deletes(struct batch *batch, varve_error *err)
{
    TRY(add_keys(batch, err));
    return command_has(batch->command, OPTION_WHERE) ? add_where(batch, err) : VARVE_OK;
}

varve_status run_delete(struct command *command, varve_error *err)
{
    bool soft = command_has(command, OPTION_SOFT);
    return batch_run(command, soft ? varve_client_soft_delete : varve_client_delete, add_deletes,
                     err);
}

varve_status run_undelete(struct command *command, varve_error *err)
{
    return batch_run(command, varve_client_undelete, add_keys, err);
}
