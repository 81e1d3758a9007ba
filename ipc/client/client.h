/* The inside of a varve_client. */
#pragma once

#include "io/base/arena.h"
#include "ipc/client/link.h"

struct varve_client {
    struct link link;
    /* Checks each document, since a malformed one would break the message around it. */
    struct json_parser *checker;
    /* The same for a whole operation, which is a level deeper. */
    struct json_parser *operation_checker;
    struct buffer call;
    struct buffer reply_json;

    /* The transaction. One that fits in a batch is never begun, but sent whole as one Apply. */
    bool is_open;
    /* As JSON members, each after a comma. */
    struct buffer options;
    uint64_t operation_count;
    struct buffer batch;
    bool is_begun;
    bool awaits_stage;
    bool is_prepared;
    varve_error failure;

    varve_commit commit;
    /* Of varve_rejection: those that the daemon has reported, and those found here. */
    struct buffer rejections;
    struct buffer own_rejections;
    size_t own_reported;
    struct arena texts;
};

DEFINE_AUTO(varve_client, varve_client_close)

static inline bool client_is_in_transaction(const varve_client *client)
{
    return client->is_open;
}

/* Makes room for an operation of about `size` bytes. A large one travels alone, so that it meets
 * the limits of a message only if it passes those of a document. */
varve_status client_start_operation(varve_client *client, size_t size, varve_error *err);

/* A copy that lasts until the next transaction. */
const char *client_keep_text(varve_client *client, struct bytes text);
