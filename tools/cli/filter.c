#include "tools/cli/filter.h"

#include "tools/input/text.h"

varve_status filter_option_parse(const struct command *command, enum option_id id,
                                 struct parsed *tree, varve_error *err)
{
    struct bytes text = bytes_of(command->values[id]);
    if (!bytes_start_with(skip_blanks(text), bytes_of("{")))
        return VARVE_OK;
    varve_error cause;
    varve_status status = parsed_read(tree, text, &cause);
    if (status != VARVE_OK)
        return fail(err, status, "--%s: %s", option_specs[id].name, cause.message);
    return VARVE_OK;
}

varve_status filter_option_apply(const struct command *command, varve_request *request,
                                 varve_filter **tree, varve_error *err)
{
    if (!command_has(command, OPTION_FILTER))
        return VARVE_OK;
    SCOPED(parsed) json = {0};
    TRY(filter_option_parse(command, OPTION_FILTER, &json, err));
    if (!json.root) {
        request->filter = command->values[OPTION_FILTER];
        return VARVE_OK;
    }
    TRY(filter_from_json(json.root, tree, err));
    request->filter_tree = *tree;
    return VARVE_OK;
}
