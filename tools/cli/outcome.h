/* Saying what became of a transaction, and of each rejected record. */
#pragma once

#include <varve/client.h>

#include "tools/cli/command.h"
#include "tools/cli/origins.h"

struct outcome {
    const varve_client *client;
    const varve_commit *commit;
    const struct origins *origins;
};

/* VARVE_REJECTED if the transaction did not commit. */
varve_status outcome_report(struct command *command, const struct outcome *outcome,
                            varve_error *err);
