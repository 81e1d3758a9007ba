/* The flags that say how to read a verb's files. */
#pragma once

#include "tools/cli/command.h"
#include "tools/input/input.h"

/* No paths mean standard input. */
varve_status open_inputs(const struct command *command, const char *const *paths, size_t count,
                         struct inputs *inputs, varve_error *err);
