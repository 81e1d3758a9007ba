/* The table of verbs. A new verb is one row in verbs.c, and a function that runs it. */
#pragma once

#include "tools/cli/command.h"

struct verb {
    const char *name;
    /* What follows the name in the usage line. */
    const char *synopsis;
    const char *summary;
    /* Whole lines, for help. */
    const char *details;
    const char *example;
    /* Beyond --json and --help. */
    uint64_t options;
    /* Whether anything may follow the directory. */
    bool takes_operands;
    /* There is no directory: every argument is an operand. */
    bool takes_no_directory;
    /* Whether "-fox" is an operand, rather than a mistaken option. */
    bool takes_dashed_text;
    /* Finds wrong usage that the tables cannot express; may be NULL. */
    varve_status (*check)(const struct command *command, varve_error *err);
    varve_status (*run)(struct command *command, varve_error *err);
};

/* Ends with a NULL name. */
extern const struct verb verbs[];

/* NULL if there is none. */
const struct verb *verb_find(const char *name);

static inline uint64_t verb_options(const struct verb *verb)
{
    return verb->options | WITH(JSON) | WITH(HELP);
}

varve_status check_backup(const struct command *command, varve_error *err);
varve_status check_cancel(const struct command *command, varve_error *err);
varve_status check_create(const struct command *command, varve_error *err);
varve_status check_delete(const struct command *command, varve_error *err);
varve_status check_get(const struct command *command, varve_error *err);
varve_status check_reorder(const struct command *command, varve_error *err);
varve_status check_search(const struct command *command, varve_error *err);
varve_status check_train(const struct command *command, varve_error *err);
varve_status check_undelete(const struct command *command, varve_error *err);
varve_status check_upsert(const struct command *command, varve_error *err);

varve_status run_add(struct command *command, varve_error *err);
varve_status run_apply(struct command *command, varve_error *err);
varve_status run_backup(struct command *command, varve_error *err);
varve_status run_cancel(struct command *command, varve_error *err);
varve_status run_compact(struct command *command, varve_error *err);
varve_status run_create(struct command *command, varve_error *err);
varve_status run_delete(struct command *command, varve_error *err);
varve_status run_drop(struct command *command, varve_error *err);
varve_status run_export(struct command *command, varve_error *err);
varve_status run_get(struct command *command, varve_error *err);
varve_status run_infer(struct command *command, varve_error *err);
varve_status run_list(struct command *command, varve_error *err);
varve_status run_merge(struct command *command, varve_error *err);
varve_status run_metrics(struct command *command, varve_error *err);
varve_status run_pause(struct command *command, varve_error *err);
varve_status run_purge(struct command *command, varve_error *err);
varve_status run_reorder(struct command *command, varve_error *err);
varve_status run_resume(struct command *command, varve_error *err);
varve_status run_schema(struct command *command, varve_error *err);
varve_status run_search(struct command *command, varve_error *err);
varve_status run_status(struct command *command, varve_error *err);
varve_status run_top(struct command *command, varve_error *err);
varve_status run_train(struct command *command, varve_error *err);
varve_status run_undelete(struct command *command, varve_error *err);
varve_status run_update(struct command *command, varve_error *err);
varve_status run_upsert(struct command *command, varve_error *err);
varve_status run_verify(struct command *command, varve_error *err);
varve_status run_watch(struct command *command, varve_error *err);
