#include "tools/cli/handles.h"

#include <stdio.h>

#include "tools/cli/meter.h"
#include "tools/cli/print.h"
#include "tools/cli/verbs.h"

static void say_waiting(void *context)
{
    const struct command *command = context;
    print_message("varve: waiting for another writer to finish with %s", command->path);
}

static void say_finishing(void *context)
{
    const struct command *command = context;
    if (isatty(STDERR_FILENO))
        print_message("varve: finishing the merges, training and reordering that are due in %s; "
                      "Ctrl-C leaves "
                      "them for later, and loses nothing",
                      command->path);
}

varve_status open_client(struct command *command, varve_client **client, varve_error *err)
{
    varve_client_options options = {
        .size = sizeof options,
        .waiting = say_waiting,
        .progress = meter_callback,
        .context = command,
        .finishing = say_finishing,
    };
    return varve_client_open(command->path, &options, client, err);
}

varve_status open_reader(const struct command *command, bool follow, varve_reader **reader,
                         varve_error *err)
{
    char name[32];
    snprintf(name, sizeof name, "varve %s", command->verb->name);
    varve_reader_options options = {.size = sizeof options, .name = name, .follow = follow};
    return varve_reader_open(command->path, &options, reader, err);
}

varve_status open_snapshot(const struct command *command, varve_snapshot **snapshot,
                           varve_error *err)
{
    AUTO(varve_reader) *reader = NULL;
    TRY(open_reader(command, false, &reader, err));
    return varve_reader_snapshot(reader, snapshot, err);
}

varve_status parsed_read(struct parsed *parsed, struct bytes text, varve_error *err)
{
    if (!parsed->parser)
        parsed->parser = json_parser_new(0);
    if (!parsed->parser)
        return fail_memory(err);
    return json_parse(parsed->parser, text, &parsed->root, err);
}

varve_status parsed_read_schema(struct parsed *parsed, varve_snapshot *snapshot, varve_error *err)
{
    AUTO_STRING char *schema = NULL;
    TRY(varve_snapshot_schema(snapshot, &schema, err));
    return parsed_read(parsed, bytes_of(schema), err);
}

void parsed_clear(struct parsed *parsed)
{
    json_parser_free(parsed->parser);
    *parsed = (struct parsed){0};
}
