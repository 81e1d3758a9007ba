/* upsert, add, update, apply, delete and undelete: each streams its input into one transaction.
 * Any early return closes the client, which aborts it. */
#include <errno.h>
#include <sys/stat.h>

#include "tools/cli/filter.h"
#include "tools/cli/handles.h"
#include "tools/cli/meter.h"
#include "tools/cli/outcome.h"
#include "tools/cli/sniff.h"
#include "tools/cli/verbs.h"

typedef varve_status send_function(varve_client *client, const char *record, size_t size,
                                   varve_error *err);

/* How the lines of a file become records. */
struct line_format {
    varve_status (*next)(struct lines *lines, struct bytes *record, varve_error *err);
    varve_status (*sniff)(const struct lines *lines, struct bytes first, varve_error *err);
};

struct load {
    varve_client *client;
    send_function *send;
    const struct line_format *format;
    struct origins origins;
    /* The size of the files that are finished, and of them all; 0 if one is a pipe. */
    uint64_t done_bytes;
    uint64_t total_bytes;
};

/* Spaces are a valid key, so only an empty line is passed over. */
static varve_status next_key(struct lines *lines, struct bytes *key, varve_error *err)
{
    do
        TRY(lines_next(lines, key, err));
    while (key->data && key->size == 0);
    return VARVE_OK;
}

static const struct line_format json_lines = {lines_next_filled, sniff_json_lines};
static const struct line_format key_lines = {next_key, sniff_keys};

static void load_clear(struct load *load)
{
    meter_erase();
    origins_clear(&load->origins);
    varve_client_close(load->client);
}

/* Also finds a mistyped name before the files ahead of it are loaded in vain. */
static varve_status start_meter(struct load *load, const char *const *paths, size_t count,
                                varve_error *err)
{
    bool sizes_known = true;
    bool typed = false;
    for (size_t i = 0; i < count; i++) {
        struct stat file;
        bool standard = is_standard_input(paths[i]);
        if ((standard ? fstat(STDIN_FILENO, &file) : stat(paths[i], &file)) != 0)
            return fail_system(err, errno, "cannot read %s", paths[i]);
        load->total_bytes += (uint64_t)file.st_size;
        sizes_known &= S_ISREG(file.st_mode);
        typed |= standard && isatty(STDIN_FILENO);
    }
    if (!sizes_known)
        load->total_bytes = 0;
    if (!typed)
        meter_start("loading", METER_BYTES);
    return VARVE_OK;
}

static varve_status send_record(struct load *load, struct bytes record, struct origin origin,
                                varve_error *err)
{
    TRY(origins_add(&load->origins, origin, err));
    return load->send(load->client, (const char *)record.data, record.size, err);
}

static varve_status send_file(struct load *load, const char *path, varve_error *err)
{
    SCOPED(lines) lines = {0};
    struct bytes record;
    TRY(lines_open(&lines, path, err));
    TRY(load->format->next(&lines, &record, err));
    if (record.data)
        TRY(load->format->sniff(&lines, record, err));
    while (record.data) {
        TRY(send_record(load, record, (struct origin){lines.name, lines.number}, err));
        meter_update(load->done_bytes + lines.done_bytes, load->total_bytes);
        TRY(load->format->next(&lines, &record, err));
    }
    load->done_bytes += lines.done_bytes;
    return VARVE_OK;
}

static varve_status send_files(struct load *load, const char *const *paths, size_t count,
                               varve_error *err)
{
    TRY(start_meter(load, paths, count, err));
    for (size_t i = 0; i < count; i++)
        TRY(send_file(load, paths[i], err));
    return VARVE_OK;
}

static varve_status load_json_lines(struct command *command, send_function *send, varve_error *err)
{
    static const char *const standard_input[] = {"-"};
    SCOPED(load) load = {.send = send, .format = &json_lines};
    TRY(open_client(command, &load.client, err));
    if (command->operand_count == 0)
        TRY(send_files(&load, standard_input, 1, err));
    else
        TRY(send_files(&load, (const char *const *)command->operands, command->operand_count, err));
    return commit_and_report(command, load.client, &load.origins, err);
}

varve_status run_upsert(struct command *command, varve_error *err)
{
    return load_json_lines(command, varve_client_upsert, err);
}

varve_status run_add(struct command *command, varve_error *err)
{
    return load_json_lines(command, varve_client_add, err);
}

varve_status run_update(struct command *command, varve_error *err)
{
    return load_json_lines(command, varve_client_update, err);
}

varve_status run_apply(struct command *command, varve_error *err)
{
    return load_json_lines(command, varve_client_apply, err);
}

/* A shell splits `--where a AND b`, and `a` alone could delete far more than was meant. */
static varve_status refuse_split_filter(const struct command *command, varve_error *err)
{
    static const char *const operators[] = {"AND", "OR", "NOT", "&&", "||"};
    for (size_t i = 0; i < command->operand_count; i++)
        for (size_t j = 0; j < COUNT_OF(operators); j++)
            if (strcmp(command->operands[i], operators[j]) == 0)
                return fail(err, VARVE_INVALID,
                            "%s would be taken for a key; put the whole of --where in quotes",
                            operators[j]);
    return VARVE_OK;
}

static bool has_keys(const struct command *command)
{
    return command->operand_count > 0 || command_has(command, OPTION_KEYS);
}

varve_status check_delete(const struct command *command, varve_error *err)
{
    if (command_has(command, OPTION_WHERE))
        return refuse_split_filter(command, err);
    if (!has_keys(command))
        return fail(err, VARVE_INVALID, "delete needs a KEY, --keys FILE or --where EXPR");
    return VARVE_OK;
}

varve_status check_undelete(const struct command *command, varve_error *err)
{
    if (!has_keys(command))
        return fail(err, VARVE_INVALID, "undelete needs a KEY, or --keys FILE");
    return VARVE_OK;
}

static varve_status send_keys(struct load *load, const struct command *command, varve_error *err)
{
    for (size_t i = 0; i < command->operand_count; i++)
        TRY(send_record(load, bytes_of(command->operands[i]), (struct origin){NULL, i + 1}, err));
    if (command_has(command, OPTION_KEYS))
        TRY(send_files(load, &command->values[OPTION_KEYS], 1, err));
    return VARVE_OK;
}

static varve_status send_where(struct load *load, const struct command *command, varve_error *err)
{
    bool soft = command_has(command, OPTION_SOFT);
    SCOPED(parsed) tree = {0};
    TRY(filter_option_parse(command, OPTION_WHERE, &tree, err));
    TRY(origins_add(&load->origins, (struct origin){NULL, WHERE_LINE}, err));
    if (!tree.root)
        return varve_client_delete_where(load->client, command->values[OPTION_WHERE], soft, err);

    SCOPED(buffer) operation = {0};
    buffer_text(&operation, soft ? "{\"soft_delete_where\":" : "{\"delete_where\":");
    json_write_tree(&operation, tree.root);
    buffer_text(&operation, "}");
    TRY(buffer_check(&operation, err));
    return varve_client_apply(load->client, (const char *)operation.data, operation.size, err);
}

varve_status run_delete(struct command *command, varve_error *err)
{
    SCOPED(load) load = {
        .send = command_has(command, OPTION_SOFT) ? varve_client_soft_delete : varve_client_delete,
        .format = &key_lines,
    };
    TRY(open_client(command, &load.client, err));
    TRY(send_keys(&load, command, err));
    if (command_has(command, OPTION_WHERE))
        TRY(send_where(&load, command, err));
    return commit_and_report(command, load.client, &load.origins, err);
}

varve_status run_undelete(struct command *command, varve_error *err)
{
    SCOPED(load) load = {.send = varve_client_undelete, .format = &key_lines};
    TRY(open_client(command, &load.client, err));
    TRY(send_keys(&load, command, err));
    return commit_and_report(command, load.client, &load.origins, err);
}
