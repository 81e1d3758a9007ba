/* merge, compact, purge, train and reorder: the daemon does the work, and reports its progress. */
#include <inttypes.h>

#include "tools/cli/handles.h"
#include "tools/cli/human.h"
#include "tools/cli/meter.h"
#include "tools/cli/print.h"
#include "tools/cli/status_order.h"
#include "tools/cli/status_vectors.h"
#include "tools/cli/verbs.h"

static void write_summary(struct buffer *out, const char *done, const struct json *status)
{
    const struct json *segments = json_member(status, "segments");
    buffer_printf(out, "%s: %s and %s deleted in %s, generation %" PRIu64 "\n", done,
                  spell_count(json_member_u64(status, "live_rows"), "live row").text,
                  spell_number(json_member_u64(status, "deleted_rows")).text,
                  spell_count(segments ? segments->count : 0, "segment").text,
                  json_member_u64(status, "generation"));
}

static varve_status print_outcome(const struct command *command, const char *done, const char *json,
                                  varve_error *err)
{
    SCOPED(buffer) out = {0};
    if (command_has(command, OPTION_JSON)) {
        buffer_printf(&out, "%s\n", json);
    } else {
        SCOPED(parsed) status = {0};
        TRY(parsed_read(&status, bytes_of(json), err));
        write_summary(&out, done, status.root);
    }
    return print_buffer(&out, err);
}

varve_status run_merge(struct command *command, varve_error *err)
{
    varve_merge_options options = {.size = sizeof options,
                                   .compact = command_has(command, OPTION_COMPACT)};
    AUTO(varve_client) *client = NULL;
    const char *json = NULL;
    TRY(open_client(command, &client, err));
    meter_start("merging", METER_BYTES);
    TRY(varve_client_merge(client, &options, &json, err));
    return print_outcome(command, "merged", json, err);
}

varve_status run_compact(struct command *command, varve_error *err)
{
    varve_compact_options options = {
        .size = sizeof options,
        .segment = command->values[OPTION_SEGMENT],
        .memory_budget_mb = command->numbers[OPTION_MEMORY_BUDGET_MB],
    };
    AUTO(varve_client) *client = NULL;
    const char *json = NULL;
    TRY(open_client(command, &client, err));
    meter_start("compacting", METER_BYTES);
    TRY(varve_client_compact(client, &options, &json, err));
    return print_outcome(command, "compacted", json, err);
}

varve_status run_purge(struct command *command, varve_error *err)
{
    varve_purge_options options = {
        .size = sizeof options,
        .has_timeout = command_has(command, OPTION_TIMEOUT),
        .timeout_ms = command->numbers[OPTION_TIMEOUT],
    };
    AUTO(varve_client) *client = NULL;
    const char *json = NULL;
    TRY(open_client(command, &client, err));
    meter_start("purging", METER_BYTES);
    TRY(varve_client_purge(client, &options, &json, err));
    return print_outcome(command, "purged", json, err);
}

varve_status check_train(const struct command *command, varve_error *err)
{
    return command->operand_count == 1 ? VARVE_OK
                                       : fail(err, VARVE_INVALID, "train needs one FIELD");
}

static varve_status print_training(const char *field, const char *json, varve_error *err)
{
    SCOPED(parsed) status = {0};
    SCOPED(buffer) out = {0};
    TRY(parsed_read(&status, bytes_of(json), err));
    for (const struct json *each = first_within(status.root, "vectors"); each; each = each->next) {
        if (!bytes_are(json_member_text(each, "field"), field))
            continue;
        buffer_printf(&out, "trained %s: %s encoded, generation %" PRIu64 "\n",
                      QUOTED(bytes_of(field)),
                      spell_count(json_member_u64(each, "encoded"), "vector").text,
                      json_member_u64(status.root, "generation"));
        write_model_line(&out, each, NULL);
    }
    return print_buffer(&out, err);
}

varve_status run_train(struct command *command, varve_error *err)
{
    AUTO(varve_client) *client = NULL;
    const char *json = NULL;
    TRY(open_client(command, &client, err));
    meter_start("training", METER_BYTES);
    TRY(varve_client_train(client, command->operands[0], &json, err));
    return command_has(command, OPTION_JSON) ? print_outcome(command, "trained", json, err)
                                             : print_training(command->operands[0], json, err);
}

varve_status check_reorder(const struct command *command, varve_error *err)
{
    return command->operand_count <= 1
               ? VARVE_OK
               : fail(err, VARVE_INVALID, "reorder takes one FIELD, or none for all of them");
}

static varve_status print_reordering(const char *field, const char *json, varve_error *err)
{
    SCOPED(parsed) status = {0};
    SCOPED(buffer) out = {0};
    TRY(parsed_read(&status, bytes_of(json), err));
    write_summary(&out, "reordered", status.root);
    bool has_converged = write_order_totals(&out, status.root, field);
    TRY(print_buffer(&out, err));
    if (!has_converged)
        print_message("varve: some segments have not converged; `varve reorder` again goes on "
                      "from here");
    return VARVE_OK;
}

varve_status run_reorder(struct command *command, varve_error *err)
{
    varve_reorder_options options = {
        .size = sizeof options,
        .field = command->operand_count > 0 ? command->operands[0] : NULL,
        .has_budget = command_has(command, OPTION_BUDGET),
        .budget_ms = command->numbers[OPTION_BUDGET],
    };
    AUTO(varve_client) *client = NULL;
    const char *json = NULL;
    TRY(open_client(command, &client, err));
    meter_start("reordering", METER_BYTES);
    TRY(varve_client_reorder(client, &options, &json, err));
    return command_has(command, OPTION_JSON) ? print_outcome(command, "reordered", json, err)
                                             : print_reordering(options.field, json, err);
}
