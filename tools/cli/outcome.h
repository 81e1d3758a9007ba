/* Ending a transaction, and saying what became of it and of each rejected record. */
#pragma once

#include <varve/client.h>

#include "tools/cli/command.h"
#include "tools/cli/origins.h"

varve_status commit_and_report(struct command *command, varve_client *client,
                               const struct origins *origins, varve_error *err);
