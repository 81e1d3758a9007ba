/* The event loop. It accepts connections, hands readable ones to workers, keeps time, and stops on
 * SIGTERM. It does no file I/O and waits for no lock that I/O holds. */
#pragma once

#include "daemon/commit/writer.h"

struct server_options {
    const char *root;
    /* Serve only this index, to the socket that is standard input, and stop when that closes. */
    const char *private_index;
    /* The server supplies the pool. */
    struct writer_settings settings;
    /* How much nicer than the others that pool's threads are. */
    int bulk_niceness;
    uint64_t idle_transaction_us;
};

/* It must be called before the process has any other thread, since it blocks signals. */
varve_status server_run(const struct server_options *options, varve_error *err);
