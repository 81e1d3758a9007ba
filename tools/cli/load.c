#include "tools/cli/load.h"

#include "tools/cli/handles.h"
#include "tools/cli/infer.h"
#include "tools/cli/input_flags.h"
#include "tools/cli/meter.h"
#include "tools/cli/verbs.h"
#include "tools/input/text.h"

struct load {
    struct batch *batch;
    enum intent intent;
    struct inputs inputs;
    struct target target;
    uint64_t records;
    /* The size of the files that are finished, and of them all; 0 if one is a pipe. */
    uint64_t done_bytes;
    uint64_t total_bytes;
};

static void load_clear(struct load *load)
{
    inputs_clear(&load->inputs);
    target_clear(&load->target);
}

static void start_meter(struct load *load)
{
    load->total_bytes = inputs_size(&load->inputs);
    for (size_t i = 0; i < load->inputs.count; i++)
        if (is_standard_input(load->inputs.items[i].path) && isatty(STDIN_FILENO))
            return;
    meter_start("loading", METER_BYTES);
}

static varve_status next_record(struct load *load, struct records *records, struct record *record,
                                varve_error *err)
{
    for (;;) {
        varve_status status = records_next(records, batch_wake_at(load->batch), record, err);
        if (status != VARVE_TIMEOUT)
            return status;
        TRY(batch_wake(load->batch, err));
    }
}

static varve_status add_record(struct load *load, struct converter *converter,
                               const struct record *record, varve_error *err)
{
    struct batch *batch = load->batch;
    struct origin origin = {converter->records->input->name, record->line};
    converter->position = ++load->records;
    if (record->kind == RECORD_OVERSIZED)
        return batch_add_oversized(batch, converter->records->lines.most_bytes + 1, origin, err);
    if (record->kind == RECORD_MALFORMED)
        return batch_add_refused(batch, "malformed", (const char *)record->text.data, origin, err);
    struct bytes converted;
    varve_error cause;
    varve_status status = converter_run(converter, record, &converted, &cause);
    if (status == VARVE_REJECTED)
        return batch_add_refused(batch, load->intent == INTENT_KEY ? "invalid_key" : "wrong_type",
                                 cause.message, origin, err);
    return status == VARVE_OK ? batch_add(batch, converted, origin, err) : error_copy(err, &cause);
}

static varve_status load_input(struct load *load, struct input *input, varve_error *err)
{
    SCOPED(records) records = {0};
    SCOPED(converter)
    converter = {.target = &load->target, .intent = load->intent, .records = &records};
    struct record record;
    TRY(records_open(&records, input, err));
    /* A pipe that is committed in parts may never end. */
    records.spools_tables = load->target.has_notations && load->intent != INTENT_KEY &&
                            !(load->batch->command->given & WITH_BATCHING);
    TRY(next_record(load, &records, &record, err));
    while (record.kind != RECORD_END) {
        TRY(add_record(load, &converter, &record, err));
        meter_update(load->done_bytes + records_read_bytes(&records), load->total_bytes);
        TRY(next_record(load, &records, &record, err));
    }
    TRY(converter_finish(&converter, err));
    load->done_bytes += records_read_bytes(&records);
    return VARVE_OK;
}

static varve_status read_target(struct load *load, varve_error *err)
{
    AUTO(varve_snapshot) *snapshot = NULL;
    SCOPED(parsed) schema = {0};
    TRY(open_snapshot(load->batch->command, &snapshot, err));
    TRY(parsed_read_schema(&schema, snapshot, err));
    return target_read(&load->target, schema.root, err);
}

static varve_status check_key_flag(const struct load *load, varve_error *err)
{
    const struct command *command = load->batch->command;
    const char *named = command->values[OPTION_KEY];
    const struct target_field *key = load->target.key;
    if (!named || !key || names_match(key->name, bytes_of(named)))
        return VARVE_OK;
    return fail(err, VARVE_INVALID,
                "%s exists, and its key is %s, not %s; to change that, drop it and load it again",
                command->path, QUOTED(key->name), QUOTED(bytes_of(named)));
}

/* JSON can do without the schema, so a failure to read it waits for a record that cannot. */
static varve_status find_target(struct load *load, varve_error *err)
{
    bool creates = verb_options(load->batch->command->verb) & WITH(KEY);
    if (read_target(load, &load->target.failure) == VARVE_NOT_FOUND && creates) {
        TRY(create_by_inference(load->batch, &load->inputs, err));
        TRY(read_target(load, err));
    }
    return check_key_flag(load, err);
}

varve_status load_files(struct batch *batch, enum intent intent, const char *const *paths,
                        size_t count, varve_error *err)
{
    SCOPED(load) load = {.batch = batch, .intent = intent};
    TRY(open_inputs(batch->command, paths, count, &load.inputs, err));
    struct input *first = &load.inputs.items[0];
    if (intent == INTENT_KEY && first->format == FORMAT_UNKNOWN)
        first->format = FORMAT_KEYS;
    else
        TRY(find_target(&load, err));
    start_meter(&load);
    for (size_t i = 0; i < load.inputs.count; i++)
        TRY(load_input(&load, &load.inputs.items[i], err));
    return VARVE_OK;
}
