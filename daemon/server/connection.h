/* One client's connection. The event loop only learns that it is readable. A worker then has it to
 * itself, reads its calls, carries them out and replies, so no disk or client can stall the loop.
 */
#pragma once

#include "daemon/server/service.h"
#include "daemon/staging/transaction.h"
#include "ipc/varlink/wire.h"

/* It costs a system call for each file, which a client that calls in a loop should not pay. */
#define INSPECT_EVERY_US (10 * US_PER_MS)

struct connection {
    struct service *service;
    struct catalog *catalog;
    /* It came through search.sock. */
    bool only_reads;
    struct wire wire;
    struct json_parser *parser;

    /* Set from the start of a transaction's turn to its end. */
    struct served_index *index;
    struct writer *writer;
    struct transaction *transaction;

    /* From a Begin that succeeds until Commit or Abort. A failure in between discards the
     * transaction, and stays as its poison, so that what follows cannot commit without what was
     * lost. */
    bool is_begun;
    varve_error poison;
    /* When the event loop is to shut it down for holding a transaction, or part of a call. Only a
     * whole call puts that off, so a client that trickles bytes in or out does not. */
    _Atomic uint64_t expires_us;
    /* When a transaction is next to inspect the files of its index. */
    uint64_t inspect_at_us;
    /* The same for a call that reads. The index is only compared, and may be gone. */
    const struct served_index *inspected_index;
    uint64_t inspected_until_us;

    /* The call at hand, and the members of its reply. */
    const struct json *parameters;
    size_t call_bytes;
    bool wants_more;
    bool is_oneway;
    struct buffer reply;
    /* Set by a method that fails with one of org.varlink.service's errors. */
    const char *standard_error;
    /* The reply goes first, and the transaction is ended after it. */
    bool ends_transaction;
    bool is_broken;
};

void connection_start(struct connection *connection, struct service *service, int fd,
                      bool only_reads);
/* Serves calls until the client falls silent. False once the connection should be closed. */
bool connection_serve(struct connection *connection);
/* Aborts any transaction, and closes the socket. */
void connection_clear(struct connection *connection);

/* Sends the members of the reply so far as one that more will follow, and starts the next. Only if
 * the client asked for those. It fails once the client has gone. */
varve_status connection_send_more(struct connection *connection, varve_error *err);
/* The same for other members, which leaves the reply as it is. It does nothing unless asked for. */
void connection_send_interim(struct connection *connection, const struct buffer *members);
/* VARVE_CANCELLED if the client has gone, or the daemon is stopping. */
varve_status connection_check(const struct connection *connection, varve_error *err);
void connection_end_transaction(struct connection *connection);
