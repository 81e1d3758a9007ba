/* A search request from the command line. */
#pragma once

#include "libreader/request/from_json.h"
#include "tools/cli/command.h"

varve_status request_from_command(const struct command *command, struct request_memory *memory,
                                  varve_request *request, varve_error *err);
