/* Varlink's framing: JSON objects on a Unix stream socket, each ended by a NUL. */
#pragma once

#include <sys/un.h>

#include "io/base/buffer.h"
#include "io/file/directory.h"

#define SOCKET_FILE "varve.sock"
#define SEARCH_SOCKET_FILE "search.sock"
#define WAIT_FOR_EVER (-1)

/* The levels of JSON around a document: the call, its parameters, the list and the operation. */
#define MESSAGE_WRAPPING 4

struct wire {
    int fd;
    /* The longest message that it takes; MAX_MESSAGE_BYTES if 0. */
    size_t most_bytes;
    struct buffer in;
    /* Messages before `start` have been handed out; no NUL lies between there and `scanned`. */
    size_t start;
    size_t scanned;
};

#define WIRE_CLOSED ((struct wire){.fd = -1})

/* The message lasts until the next call. VARVE_TIMEOUT if the peer is silent for so long, and
 * VARVE_UNAVAILABLE once it has gone. */
varve_status wire_receive(struct wire *wire, int timeout_ms, struct bytes *message,
                          varve_error *err);

/* Ends the message with its NUL, and sends it. After a failure the peer has not had all of it. With
 * no timeout it reads while it waits, which ends the last message received. */
varve_status wire_send(struct wire *wire, struct buffer *message, int timeout_ms, varve_error *err);

/* Gives back the memory of an idle connection. */
void wire_trim(struct wire *wire);
void wire_clear(struct wire *wire);

/* An address holds only 107 bytes, so a long path goes through the directory's descriptor. */
struct sockaddr_un socket_address(int directory, const char *directory_path, const char *name);

/* The errors of io.varve, by their full names. */
const char *error_name_of(varve_status status);
varve_status error_status_of(struct bytes name);
