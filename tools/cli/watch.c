/* watch: a line for each generation. It pins nothing while it sleeps. */
#include <inttypes.h>

#include "tools/cli/handles.h"
#include "tools/cli/human.h"
#include "tools/cli/print.h"
#include "tools/cli/verbs.h"

#define FOR_EVER (-1)

static varve_status print_generation(const struct command *command, const varve_generation *seen,
                                     varve_error *err)
{
    SCOPED(buffer) out = {0};
    if (command_has(command, OPTION_JSON))
        buffer_printf(&out, "{\"generation\":%" PRIu64 ",\"live_rows\":%" PRIu64 "}\n",
                      seen->generation, seen->live_rows);
    else
        buffer_printf(&out, "generation %" PRIu64 ": %s\n", seen->generation,
                      spell_count(seen->live_rows, "live row").text);
    return print_buffer(&out, err);
}

static varve_status describe_newest(varve_reader *reader, varve_generation *seen, varve_error *err)
{
    AUTO(varve_snapshot) *snapshot = NULL;
    TRY(varve_reader_snapshot(reader, &snapshot, err));
    seen->generation = varve_snapshot_generation(snapshot);
    seen->live_rows = varve_snapshot_live_rows(snapshot);
    return VARVE_OK;
}

varve_status run_watch(struct command *command, varve_error *err)
{
    AUTO(varve_reader) *reader = NULL;
    varve_generation seen = {.size = sizeof seen};
    TRY(open_reader(command, false, &reader, err));
    varve_status status = describe_newest(reader, &seen, err);
    while (status == VARVE_OK) {
        /* Before printing, which may block for as long as the wait does. */
        varve_reader_trim(reader);
        TRY(print_generation(command, &seen, err));
        status = varve_reader_wait(reader, seen.generation + 1, FOR_EVER, &seen, err);
    }
    if (status != VARVE_DROPPED)
        return status;
    print_message("varve: %s has been dropped", command->path);
    return VARVE_OK;
}
