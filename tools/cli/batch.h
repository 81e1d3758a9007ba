/* Gathers a writing verb's records into transactions: one for them all, or as the batching options
 * divide them. With those, records wait here rather than in an open transaction, so that slow input
 * holds up no other writer. */
#pragma once

#include <varve/client.h>

#include "tools/cli/command.h"
#include "tools/cli/origins.h"

typedef varve_status send_function(varve_client *client, const char *record, size_t size,
                                   varve_error *err);

struct batch {
    struct command *command;
    send_function *send;
    varve_transaction_options options;
    struct arena option_texts;

    /* NULL until it is needed, and again after a while without work. */
    varve_client *client;
    bool is_begun;
    struct origins origins;
    /* The records not yet given to the client, each after its size. */
    struct buffer held;
    /* When the transaction must commit, and when an unused client is closed; or NEVER. */
    uint64_t commit_at_us;
    uint64_t close_at_us;

    /* This command made the index, at this generation; otherwise 0. */
    uint64_t created_generation;
    /* Of the latest commit; the generation is 0 before the first. */
    uint64_t generation;
    struct origin last_committed;
};

/* Runs a whole verb: `fill` adds the records, and whatever is then left is committed. */
varve_status batch_run(struct command *command, send_function *send,
                       varve_status (*fill)(struct batch *batch, varve_error *err),
                       varve_error *err);

/* These commit, and report it, if the record completes a transaction. */
varve_status batch_add(struct batch *batch, struct bytes record, struct origin origin,
                       varve_error *err);
/* Stands for a record that was too long to read, so that it is rejected in its turn. */
varve_status batch_add_oversized(struct batch *batch, size_t size, struct origin origin,
                                 varve_error *err);
/* Likewise for one that the command has found to be bad. */
varve_status batch_add_refused(struct batch *batch, const char *code, const char *message,
                               struct origin origin, varve_error *err);

/* The index is dropped again if the verb fails before it has committed anything. */
varve_status batch_create_index(struct batch *batch, struct bytes schema, varve_error *err);

/* Makes way for one operation, which the caller then gives to `batch->client`. */
varve_status batch_add_directly(struct batch *batch, struct origin origin, varve_error *err);

/* Whoever waits for input calls batch_wake at this time, which may be NEVER. */
uint64_t batch_wake_at(const struct batch *batch);
varve_status batch_wake(struct batch *batch, varve_error *err);
