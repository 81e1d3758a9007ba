/* The event loop. It accepts connections, hands readable ones to workers, keeps time, and answers
 * signals. It touches no index's files and waits for no lock that I/O holds. */
#pragma once

#include "daemon/settings/sources.h"

struct server_options {
    struct settings settings;
    /* Where they came from, and come from again on SIGHUP. */
    struct settings_sources sources;
    /* Serve only this index, to the socket that is standard input, and stop when that closes. */
    const char *private_index;
};

/* It must be called before the process has any other thread, since it blocks signals. */
varve_status server_run(const struct server_options *options, varve_error *err);
