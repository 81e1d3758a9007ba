/* One command line, parsed and checked. All wrong usage is found here, before anything is done. */
#pragma once

#include "io/base/arena.h"
#include "io/base/error.h"
#include "io/base/limits.h"
#include "tools/cli/options.h"

/* One --near, and the flags of WITH_NEARNESS from there to the next. */
struct near_flags {
    uint64_t given;
    const char *values[OPTION_IDS];
    uint32_t numbers[OPTION_IDS];
};

struct command {
    /* NULL if the line names none. */
    const struct verb *verb;
    /* The first operand: an index's directory, or the root for `list`. */
    const char *path;
    /* The operands after it. */
    char **operands;
    size_t operand_count;
    uint64_t given;
    /* NULL for an option that was not given, or that takes no value. */
    const char *values[OPTION_IDS];
    uint32_t numbers[OPTION_IDS];
    /* The values of --near and its flags are here instead. Entry 0 has those before any --near. */
    struct near_flags nears[1 + MAX_NEARS];
    size_t near_count;
    /* Set by a verb whose own output describes its failure, so that --json adds no {"error"}. */
    bool failure_shown;
    /* Holds the values of lists that were given in several parts. */
    struct arena joined;
};

/* Reorders `arguments`, and borrows from it. After a failure, the verb and the flags are still
 * set as far as they are known, so that the mistake is reported in the form that was asked for. */
varve_status command_parse(struct command *command, char **arguments, varve_error *err);
void command_clear(struct command *command);

/* The names of a list, ending with NULL. `*names` is left alone if the option was not given. */
varve_status command_list(const struct command *command, enum option_id id, struct arena *arena,
                          const char *const **names, varve_error *err);

static inline bool command_has(const struct command *command, enum option_id id)
{
    return (command->given & OPTION_BIT(id)) != 0;
}
