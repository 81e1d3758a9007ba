#include "tools/cli/command.h"

#include <stdio.h>

#include "tools/cli/verbs.h"

struct scan {
    struct command *command;
    /* The arguments not yet read; they end with NULL. */
    char **rest;
    bool options_ended;
    bool verb_seen;
};

static varve_status refuse_option(const char *argument, varve_error *err)
{
    return fail(err, VARVE_INVALID, "unknown option %s; if it is not meant as one, put it after --",
                QUOTED(bytes_of(argument)));
}

/* A second value never takes the place of the first. */
static varve_status take_again(struct command *command, enum option_id id, const char *value,
                               varve_error *err)
{
    const struct option_spec *option = &option_specs[id];
    if (option->kind == TAKES_FILTER)
        return fail(err, VARVE_INVALID, "--%s is given twice; join the filters with AND or OR",
                    option->name);
    if (option->kind != TAKES_LIST)
        return fail(err, VARVE_INVALID, "--%s is given twice", option->name);
    size_t size = strlen(command->values[id]) + strlen(value) + sizeof ",";
    char *both = arena_alloc(&command->joined, size);
    if (!both)
        return fail_memory(err);
    snprintf(both, size, "%s,%s", command->values[id], value);
    command->values[id] = both;
    return VARVE_OK;
}

/* `value` is NULL for an option that takes none. */
static varve_status take_near_flag(struct command *command, enum option_id id, const char *value,
                                   varve_error *err)
{
    if (id == OPTION_NEAR && command->near_count == MAX_NEARS)
        return fail(err, VARVE_INVALID, "--near is given more than %d times", MAX_NEARS);
    command->near_count += id == OPTION_NEAR;
    struct near_flags *flags = &command->nears[command->near_count];
    if (flags->values[id])
        return fail(err, VARVE_INVALID, "--%s is given twice for one --near",
                    option_specs[id].name);
    flags->given |= OPTION_BIT(id);
    flags->values[id] = value;
    return value ? option_check_value(&option_specs[id], value, &flags->numbers[id], err)
                 : VARVE_OK;
}

/* Takes "--name", "--name=value" or "--name value". */
static varve_status take_option(struct scan *scan, const char *argument, varve_error *err)
{
    struct command *command = scan->command;
    const char *name = argument + strlen("--");
    const char *end = strchrnul(name, '=');
    enum option_id id = option_find(bytes_at(name, (size_t)(end - name)));
    if (id == OPTION_IDS)
        return refuse_option(argument, err);

    const struct option_spec *option = &option_specs[id];
    const char *value = *end == '=' ? end + 1 : NULL;
    command->given |= OPTION_BIT(id);
    bool takes_value = option->kind != TAKES_NOTHING;
    if (value && !takes_value)
        return fail(err, VARVE_INVALID, "--%s takes no value", option->name);
    if (!value && takes_value && !*scan->rest)
        return fail(err, VARVE_INVALID, "--%s needs a value: %s", option->name,
                    option->placeholder);
    if (!value && takes_value)
        value = *scan->rest++;
    if (OPTION_BIT(id) & (WITH(NEAR) | WITH_NEARNESS))
        return take_near_flag(command, id, value, err);
    if (!value)
        return VARVE_OK;
    if (command->values[id])
        return take_again(command, id, value, err);
    command->values[id] = value;
    return option_check_value(option, value, &command->numbers[id], err);
}

static varve_status take_verb(struct scan *scan, const char *name, varve_error *err)
{
    if (strcmp(name, "help") == 0)
        return take_option(scan, "--help", err);
    scan->verb_seen = true;
    scan->command->verb = verb_find(name);
    if (!scan->command->verb)
        return fail(err, VARVE_INVALID, "unknown verb %s", QUOTED(bytes_of(name)));
    return VARVE_OK;
}

static varve_status take_operand(struct scan *scan, char *argument, varve_error *err)
{
    struct command *command = scan->command;
    if (!scan->verb_seen)
        return take_verb(scan, argument, err);
    if (!command->path && !(command->verb && command->verb->takes_no_directory))
        command->path = argument;
    else
        command->operands[command->operand_count++] = argument;
    return VARVE_OK;
}

static varve_status take_argument(struct scan *scan, varve_error *err)
{
    const struct command *command = scan->command;
    char *argument = *scan->rest++;
    if (scan->options_ended || argument[0] != '-' || argument[1] == '\0')
        return take_operand(scan, argument, err);
    if (strcmp(argument, "--") == 0) {
        scan->options_ended = true;
        return VARVE_OK;
    }
    if (argument[1] == '-')
        return take_option(scan, argument, err);
    if (strcmp(argument, "-h") == 0)
        return take_option(scan, "--help", err);
    if (command->verb && command->verb->takes_dashed_text && command->path)
        return take_operand(scan, argument, err);
    return refuse_option(argument, err);
}

static const char *first_name_in(uint64_t options)
{
    return option_specs[__builtin_ctzll(options)].name;
}

static varve_status check_option(const struct command *command, enum option_id id, varve_error *err)
{
    const struct option_spec *option = &option_specs[id];
    uint64_t missing = option->needs & ~command->given;
    uint64_t clashing = option->excludes & command->given;
    if (!(verb_options(command->verb) & OPTION_BIT(id)))
        return fail(err, VARVE_INVALID, "%s does not take --%s", command->verb->name, option->name);
    if (missing)
        return fail(err, VARVE_INVALID, "--%s needs --%s", option->name, first_name_in(missing));
    if (clashing)
        return fail(err, VARVE_INVALID, "--%s cannot be used with --%s", option->name,
                    first_name_in(clashing));
    return VARVE_OK;
}

static varve_status check_usage(const struct command *command, varve_error *err)
{
    const struct verb *verb = command->verb;
    if (!verb)
        return fail(err, VARVE_INVALID, "no verb is given");
    for (enum option_id id = 0; id < OPTION_IDS; id++)
        if (command_has(command, id))
            TRY(check_option(command, id, err));
    if (!verb->takes_no_directory && (!command->path || command->path[0] == '\0'))
        return fail(err, VARVE_INVALID, "%s needs a directory", verb->name);
    if (command->operand_count > 0 && !verb->takes_operands)
        return fail(err, VARVE_INVALID, "unexpected argument %s",
                    QUOTED(bytes_of(command->operands[0])));
    return verb->check ? verb->check(command, err) : VARVE_OK;
}

varve_status command_parse(struct command *command, char **arguments, varve_error *err)
{
    *command = (struct command){.operands = arguments};
    struct scan scan = {.command = command, .rest = arguments};
    /* Reading goes on past the first mistake, since --json or --help may follow it. */
    varve_error mistake = {0};
    while (*scan.rest)
        take_argument(&scan, mistake.status == VARVE_OK ? &mistake : NULL);

    bool only_asks = command_has(command, OPTION_HELP) || command_has(command, OPTION_VERSION);
    if (only_asks && (command->verb || !scan.verb_seen))
        return VARVE_OK;
    TRY(error_copy(err, &mistake));
    return check_usage(command, err);
}

void command_clear(struct command *command)
{
    arena_clear(&command->joined);
}

varve_status command_list(const struct command *command, enum option_id id, struct arena *arena,
                          const char *const **names, varve_error *err)
{
    const char *list = command->values[id];
    if (!list)
        return VARVE_OK;
    const char **next = arena_zeroed(arena, (strlen(list) + 1) * sizeof *next);
    if (!next)
        return fail_memory(err);
    *names = next;
    for (list += strspn(list, ", "); *list; list += strspn(list, ", ")) {
        size_t size = strcspn(list, ",");
        while (list[size - 1] == ' ')
            size--;
        *next = (const char *)arena_copy(arena, bytes_at(list, size)).data;
        if (!*next++)
            return fail_memory(err);
        list += size;
    }
    return VARVE_OK;
}
