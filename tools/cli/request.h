/* A search request, from the command line or from JSON. */
#pragma once

#include <varve/reader.h>

#include "io/base/arena.h"
#include "io/json/tree.h"
#include "tools/cli/command.h"

/* What a request points to, beyond the command line and its defaults. */
struct request_memory {
    struct arena strings;
    varve_filter *tree;
};

/* Makes it ready for another request. */
void request_memory_reset(struct request_memory *memory);
void request_memory_clear(struct request_memory *memory);

varve_status request_from_command(const struct command *command, struct request_memory *memory,
                                  varve_request *request, varve_error *err);

/* Replaces the members that `json` gives, and keeps the rest. It refuses to replace a filter. */
varve_status request_apply_json(const struct json *json, struct request_memory *memory,
                                varve_request *request, varve_error *err);
