/* The inside of a varve_client. */
#pragma once

#include "io/base/arena.h"
#include "ipc/client/link.h"

struct varve_client {
    struct link link;
    /* Checks each document, since a malformed one would break the message around it. */
    struct json_parser *checker;
    struct buffer call;
    struct buffer status_json;

    /* The transaction. One that fits in a batch is never begun, but sent whole as one Apply. */
    uint64_t operation_count;
    struct buffer batch;
    bool is_begun;
    bool awaits_stage;
    varve_error failure;

    varve_commit commit;
    /* Of varve_rejection: during a transaction, those found here; after it, all of them. */
    struct buffer rejections;
    struct arena texts;
};

DEFINE_AUTO(varve_client, varve_client_close)

static inline bool client_is_in_transaction(const varve_client *client)
{
    return client->operation_count > 0;
}
