/* The public socket of a root. A lock beside it keeps a second daemon from taking its place. */
#pragma once

#include "io/file/volume.h"

struct listener {
    const struct volume *root;
    int lock_fd;
    int fd;
};

#define LISTENER_CLOSED ((struct listener){.lock_fd = -1, .fd = -1})

/* It changes the umask for a moment, so no other thread may be making files. */
varve_status listener_open(struct listener *listener, const struct volume *root, varve_error *err);
/* Removes the socket, but keeps the lock. */
void listener_stop(struct listener *listener);
void listener_clear(struct listener *listener);
