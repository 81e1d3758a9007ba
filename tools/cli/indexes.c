/* create, list and drop: the verbs that treat an index as a whole. */
#include <inttypes.h>

#include "io/base/limits.h"
#include "io/base/printable.h"
#include "tools/cli/handles.h"
#include "tools/cli/print.h"
#include "tools/cli/sniff.h"
#include "tools/cli/verbs.h"

static varve_status read_schema(struct lines *lines, struct buffer *schema, varve_error *err)
{
    for (;;) {
        struct bytes line;
        TRY(lines_next(lines, &line, err));
        if (!line.data)
            return buffer_check(schema, err);
        if (lines->number == 1)
            TRY(sniff_text(lines, line, err));
        if (lines->done_bytes > MAX_DOCUMENT_BYTES)
            return fail(err, VARVE_LIMIT, "%s: larger than the limit of %zu MiB for a schema",
                        lines->name, MAX_DOCUMENT_BYTES / MIB);
        buffer_bytes(schema, line);
        buffer_u8(schema, '\n');
    }
}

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
    SCOPED(lines) lines = {0};
    SCOPED(buffer) schema = {0};
    TRY(lines_open(&lines, command->values[OPTION_SCHEMA], err));
    TRY(read_schema(&lines, &schema, err));

    AUTO(varve_client) *client = NULL;
    TRY(open_client(command, &client, err));
    struct bytes text = buffer_contents(&schema);
    uint64_t generation = 0;
    varve_status status =
        varve_client_create(client, (const char *)text.data, text.size, &generation, err);
    if (status == VARVE_INVALID || status == VARVE_LIMIT)
        return fail(err, status, "%s: %s", lines.name, err->message);
    TRY(status);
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
