/* create, list and drop: the verbs that treat an index as a whole. */
#include <inttypes.h>

#include "io/base/printable.h"
#include "tools/cli/handles.h"
#include "tools/cli/print.h"
#include "tools/cli/schema_file.h"
#include "tools/cli/verbs.h"

static varve_status print_created(const struct command *command, uint64_t generation,
                                  varve_error *err)
{
    SCOPED(buffer) out = {0};
    if (command_has(command, OPTION_JSON)) {
        buffer_printf(&out, "{\"generation\":%" PRIu64 "}\n", generation);
    } else {
        buffer_text(&out, "created ");
        printable_append(&out, bytes_of(command->path));
        buffer_printf(&out, ", generation %" PRIu64 "\n", generation);
    }
    return print_buffer(&out, err);
}

varve_status check_create(const struct command *command, varve_error *err)
{
    if (!command_has(command, OPTION_SCHEMA))
        return fail(err, VARVE_INVALID, "create needs --schema FILE");
    return VARVE_OK;
}

varve_status run_create(struct command *command, varve_error *err)
{
    SCOPED(schema_file) file = {0};
    AUTO(varve_client) *client = NULL;
    uint64_t generation = 0;
    TRY(schema_file_read(&file, command->values[OPTION_SCHEMA], err));
    TRY(open_client(command, &client, err));
    TRY(schema_file_send(&file, client, varve_client_create, &generation, err));
    return print_created(command, generation, err);
}

static void write_name(void *out, const char *name)
{
    printable_append(out, bytes_of(name));
    buffer_u8(out, '\n');
}

static void write_name_as_json(void *out, const char *name)
{
    buffer_text(out, "{");
    write_path_member(out, "name", name);
    buffer_text(out, "}\n");
}

varve_status run_list(struct command *command, varve_error *err)
{
    SCOPED(buffer) out = {0};
    bool json = command_has(command, OPTION_JSON);
    TRY(varve_list(command->path, json ? write_name_as_json : write_name, &out, err));
    return print_buffer(&out, err);
}

varve_status run_drop(struct command *command, varve_error *err)
{
    AUTO(varve_client) *client = NULL;
    TRY(open_client(command, &client, err));
    TRY(varve_client_drop(client, err));

    SCOPED(buffer) out = {0};
    if (command_has(command, OPTION_JSON)) {
        buffer_text(&out, "{\"dropped\":true}\n");
    } else {
        buffer_text(&out, "dropped ");
        write_name(&out, command->path);
    }
    return print_buffer(&out, err);
}
