/* A search request, from the command line or from JSON. Its strings live in the caller's arena. */
#pragma once

#include <varve/reader.h>

#include "io/base/arena.h"
#include "io/json/tree.h"
#include "tools/cli/command.h"

varve_status request_from_command(const struct command *command, struct arena *arena,
                                  varve_request *request, varve_error *err);

/* Replaces the members that `json` gives, and keeps the rest. */
varve_status request_apply_json(const struct json *json, struct arena *arena,
                                varve_request *request, varve_error *err);
