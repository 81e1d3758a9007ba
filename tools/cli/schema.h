/* Printing a schema: for people, with a field a line. */
#pragma once

#include "io/json/tree.h"
#include "tools/cli/command.h"

varve_status print_schema(const struct command *command, const struct json *schema,
                          varve_error *err);
