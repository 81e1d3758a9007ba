/* export: the live documents of one snapshot, as the JSON Lines that upsert reads. */
#include "tools/cli/filter.h"
#include "tools/cli/handles.h"
#include "tools/cli/meter.h"
#include "tools/cli/print.h"
#include "tools/cli/verbs.h"

static varve_status refuse_loss(varve_snapshot *snapshot, varve_error *err)
{
    SCOPED(parsed) schema = {0};
    TRY(parsed_read_schema(&schema, snapshot, err));
    SCOPED(buffer) names = {0};
    for (const struct json *field = first_within(schema.root, "fields"); field; field = field->next)
        if (!json_member_is_true(field, "stored"))
            buffer_printf(&names, "%s%s", names.size > 0 ? ", " : "", QUOTED(field->name));
    TRY(buffer_check(&names, err));
    if (names.size == 0)
        return VARVE_OK;
    return fail(err, VARVE_INVALID,
                "an export would lose the fields that are not stored; give --lossy to go on "
                "without %.*s",
                (int)names.size, (const char *)names.data);
}

static varve_status print_documents(const struct command *command, varve_snapshot *snapshot,
                                    varve_error *err)
{
    varve_request request = {.size = sizeof request};
    AUTO(varve_filter) *tree = NULL;
    AUTO(varve_iterator) *iterator = NULL;
    TRY(filter_option_apply(command, &request, &tree, err));
    TRY(varve_snapshot_select(snapshot, &request, &iterator, err));
    uint64_t total = command_has(command, OPTION_FILTER) ? 0 : varve_snapshot_live_rows(snapshot);
    for (uint64_t done = 1;; done++) {
        const varve_hit *hit = NULL;
        TRY(varve_iterator_next(iterator, &hit, err));
        if (!hit)
            return VARVE_OK;
        TRY(print_line(bytes_at(hit->document, hit->document_size), err));
        meter_update(done, total);
    }
}

varve_status run_export(struct command *command, varve_error *err)
{
    AUTO(varve_snapshot) *snapshot = NULL;
    TRY(open_snapshot(command, &snapshot, err));
    if (!command_has(command, OPTION_LOSSY))
        TRY(refuse_loss(snapshot, err));
    /* On a terminal the documents show the progress, and a bar would be drawn among them. */
    if (!isatty(STDOUT_FILENO))
        meter_start("exporting", METER_DOCUMENTS);
    varve_status status = print_documents(command, snapshot, err);
    meter_erase();
    return status;
}
