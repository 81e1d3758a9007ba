/* The options that take a filter: the query language, or a JSON tree if it begins with a brace. */
#pragma once

#include "io/filter/tree.h"
#include "tools/cli/handles.h"

/* Leaves `tree->root` NULL if the option's value is the language. */
varve_status filter_option_parse(const struct command *command, enum option_id id,
                                 struct parsed *tree, varve_error *err);

/* Gives the request --filter, if there is one. The caller frees `*tree` after the last search. */
varve_status filter_option_apply(const struct command *command, varve_request *request,
                                 varve_filter **tree, varve_error *err);
