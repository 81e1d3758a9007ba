/* A client's way to its index's daemon: the public socket, or else a private daemon that it starts.
 */
#pragma once

#include <varve/client.h>

#include "io/json/tree.h"
#include "ipc/varlink/wire.h"

struct link {
    varve_client_options options;
    /* As the program gave it, for messages. */
    char *path;
    /* The absolute path of the root, which `name` follows in the same allocation. */
    char *root;
    const char *name;
    struct wire wire;
    /* 0 unless the connection is to a private daemon. */
    pid_t private_daemon;
    struct json_parser *parser;
};

static inline const char *link_root(const struct link *link)
{
    return *link->root ? link->root : "/";
}

varve_status link_open(struct link *link, const char *path, const varve_client_options *options,
                       varve_error *err);
/* Ends the connection, and so any transaction. Waits for a private daemon to exit. */
void link_disconnect(struct link *link);
void link_clear(struct link *link);

/* Starts a call, as far as the opening brace of its parameters; with an index, as far as that. */
void call_start(struct buffer *call, const char *method, const char *index, bool wants_more);

/* What a connection that closes before the reply means for a call. */
enum stakes {
    /* Only this may go to search.sock. */
    ONLY_READS,
    CHANGES_NOTHING,
    MAY_COMMIT,
    /* Only this may go to an index that does not exist. */
    MAY_CREATE,
};

/* The reply's parameters last until the link's next reply. */
varve_status link_send(struct link *link, struct buffer *call, varve_error *err);
varve_status link_receive(struct link *link, enum stakes stakes, const struct json **reply,
                          varve_error *err);

/* Makes a call that is not within a transaction: it connects if need be, and waits while another
 * daemon has the index. */
varve_status link_call(struct link *link, struct buffer *call, enum stakes stakes,
                       const struct json **reply, varve_error *err);

/* Starts a private daemon, and connects to it. */
varve_status link_spawn(struct link *link, varve_error *err);
