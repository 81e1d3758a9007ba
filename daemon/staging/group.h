/* Commits whole transactions that were waiting together as one: one segment, one record, one sync.
 * Each has the outcome that it would have had alone, in its turn. */
#pragma once

#include "daemon/staging/transaction.h"

#define MOST_GROUP_MEMBERS 64

struct group_member {
    struct transaction_options options;
    const struct json *operations;

    /* VARVE_OK, VARVE_REJECTED, or a failure. */
    varve_error error;
    uint64_t generation;
    struct outcome outcome;
};

/* False if it reads the index in a way that cannot see other members' operations. */
bool may_join_group(const struct group_member *member);

/* No other transaction is open. Any member may stand alone. */
void group_commit(struct writer *writer, struct group_member *const *members, size_t count);
