/* --near, and the flags that go with it. */
#pragma once

#include "libreader/request/from_json.h"
#include "tools/cli/command.h"

varve_status near_check_usage(const struct command *command, varve_error *err);

/* Gives the request each --near, and how they are fused. A flag belongs to the --near before it,
 * or if there is none, to all. */
varve_status near_options_apply(const struct command *command, struct request_memory *memory,
                                varve_request *request, varve_error *err);

/* For a request that was read from `json`: the flags fill in what its own "near" leaves out.
 * Those of a --near do so for its field. */
void near_apply_defaults(const struct command *command, const struct json *json,
                         varve_request *request);
