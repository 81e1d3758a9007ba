#include "tools/cli/replies.h"

#include "io/base/limits.h"
#include "tools/cli/handles.h"
#include "tools/cli/near.h"
#include "tools/cli/print.h"
#include "tools/cli/request.h"
#include "tools/input/lines.h"

struct answerer {
    /* Exactly one is set: a reader that follows the index, or the snapshot that stays pinned. */
    varve_reader *reader;
    varve_snapshot *pinned;
    const struct command *command;
    const varve_request *defaults;
    struct lines lines;
    struct parsed json;
    struct request_memory memory;
};

static void answerer_clear(struct answerer *answerer)
{
    varve_snapshot_release(answerer->pinned);
    varve_reader_close(answerer->reader);
    lines_clear(&answerer->lines);
    parsed_clear(&answerer->json);
    request_memory_clear(&answerer->memory);
}

varve_status print_reply(const varve_results *results, varve_error *err)
{
    AUTO_STRING char *json = NULL;
    TRY(varve_results_json(results, &json, err));
    TRY(print_line(bytes_of(json), err));
    return print_flush(err);
}

static varve_status search_line(struct answerer *answerer, struct bytes line,
                                varve_results **results, varve_error *err)
{
    if (answerer->lines.is_overlong)
        return fail(err, VARVE_LIMIT, "request: longer than the limit of %zu MiB",
                    MAX_DOCUMENT_BYTES / MIB);
    varve_request request = *answerer->defaults;
    request_memory_reset(&answerer->memory);
    TRY(parsed_read(&answerer->json, line, err));
    TRY(request_apply_json(answerer->json.root, &answerer->memory, &request, err));
    near_apply_defaults(answerer->command, answerer->json.root, &request);
    if (answerer->pinned)
        return varve_snapshot_search(answerer->pinned, &request, results, err);

    AUTO(varve_snapshot) *newest = NULL;
    TRY(varve_reader_snapshot(answerer->reader, &newest, err));
    return varve_snapshot_search(newest, &request, results, err);
}

static varve_status answer_line(struct answerer *answerer, struct bytes line, varve_error *err)
{
    AUTO(varve_results) *results = NULL;
    varve_error refusal;
    if (search_line(answerer, line, &results, &refusal) != VARVE_OK)
        return print_json_error(&refusal, err);
    return print_reply(results, err);
}

varve_status answer_requests(const struct command *command, const varve_request *defaults,
                             varve_error *err)
{
    SCOPED(answerer) answerer = {.command = command, .defaults = defaults};
    if (command_has(command, OPTION_SAME_SNAPSHOT))
        TRY(open_snapshot(command, &answerer.pinned, err));
    else
        TRY(open_reader(command, true, &answerer.reader, err));

    TRY(lines_open(&answerer.lines, command->values[OPTION_REQUESTS], err));
    for (;;) {
        struct bytes line;
        TRY(lines_next_filled(&answerer.lines, &line, err));
        if (!line.data)
            return VARVE_OK;
        TRY(answer_line(&answerer, line, err));
    }
}
