/* The public sockets of a root: those that a service manager passes, or else two of the daemon's
 * own making. A lock beside them keeps a second daemon out. */
#pragma once

#include "io/file/volume.h"

#define MOST_LISTENERS 8

struct listener {
    int fd;
    bool only_reads;
    /* Its file, if the daemon made it. One that was passed is the service manager's to remove. */
    const char *own_name;
    /* The event loop is waiting for it. */
    bool is_armed;
};

struct listeners {
    const struct volume *root;
    int lock_fd;
    size_t count;
    struct listener items[MOST_LISTENERS];
};

#define LISTENERS_CLOSED ((struct listeners){.lock_fd = -1})
#define GROUP_OF_ROOT ((gid_t)-1)

/* It changes the umask for a moment, so no other thread may be making files. */
varve_status listeners_open(struct listeners *listeners, const struct volume *root,
                            gid_t write_group, varve_error *err);
/* Closes the sockets, but keeps the lock. */
void listeners_stop(struct listeners *listeners);
void listeners_clear(struct listeners *listeners);
