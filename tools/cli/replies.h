/* Replies as JSON: to one search, or to a stream of requests. */
#pragma once

#include <varve/reader.h>

#include "tools/cli/command.h"

/* One line, flushed. */
varve_status print_reply(const varve_results *results, varve_error *err);

/* `search --requests`: one line for each request, in order. A bad request gets {"error"}, and is no
 * failure of the command. */
varve_status answer_requests(const struct command *command, const varve_request *defaults,
                             varve_error *err);
