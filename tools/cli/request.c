#include "tools/cli/request.h"

#include "tools/cli/filter.h"
#include "tools/cli/near.h"

static varve_status join_operands(const struct command *command, struct arena *arena,
                                  const char **text, varve_error *err)
{
    if (command->operand_count == 0)
        return VARVE_OK;
    SCOPED(buffer) joined = {0};
    for (size_t i = 0; i < command->operand_count; i++)
        buffer_printf(&joined, "%s%s", i > 0 ? " " : "", command->operands[i]);
    TRY(buffer_check(&joined, err));
    *text = (const char *)arena_copy(arena, buffer_contents(&joined)).data;
    return *text ? VARVE_OK : fail_memory(err);
}

varve_status request_from_command(const struct command *command, struct request_memory *memory,
                                  varve_request *request, varve_error *err)
{
    struct arena *arena = &memory->strings;
    const char *match = command->values[OPTION_MATCH];
    bool limited = command_has(command, OPTION_LIMIT);
    *request = (varve_request){
        .size = sizeof *request,
        .query = command->values[OPTION_QUERY],
        .limit = limited ? command->numbers[OPTION_LIMIT] : DEFAULT_HIT_LIMIT,
        .offset = command->numbers[OPTION_OFFSET],
        .plain = command_has(command, OPTION_PLAIN),
        .match_all = match && strcmp(match, "all") == 0,
        .prefix = command_has(command, OPTION_PREFIX),
        .typos = command_has(command, OPTION_TYPOS),
        .highlight = command_has(command, OPTION_HIGHLIGHT),
        .count = command_has(command, OPTION_COUNT),
        .exhaustive = command_has(command, OPTION_EXHAUSTIVE),
        .soft_deleted = command_has(command, OPTION_SOFT_DELETED),
        .facet_limit = command->numbers[OPTION_FACET_LIMIT],
        .timeout_ms = command->numbers[OPTION_TIMEOUT_MS],
    };
    TRY(near_options_apply(command, memory, request, err));
    TRY(filter_option_apply(command, request, &memory->tree, err));
    TRY(join_operands(command, arena, &request->text, err));
    TRY(command_list(command, OPTION_SORT, arena, &request->sort, err));
    TRY(command_list(command, OPTION_FACET, arena, &request->facets, err));
    TRY(command_list(command, OPTION_STATS, arena, &request->stats, err));
    TRY(command_list(command, OPTION_FIELDS, arena, &request->fields, err));
    return command_list(command, OPTION_SEARCH_FIELDS, arena, &request->search_fields, err);
}
