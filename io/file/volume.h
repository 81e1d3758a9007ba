/* An index's directory as its writer sees it: where new files get their numbers and owners. */
#pragma once

#include <sys/stat.h>

#include <stdatomic.h>

#include "io/file/directory.h"
#include "io/file/ops.h"

struct volume {
    struct directory directory;
    const struct file_ops *ops;
    /* The next number for a file or a segment. */
    _Atomic uint64_t next_number;
    /* Files of drafts that are neither published nor removed. Each is counted before it is
     * numbered. */
    atomic_uint draft_files;
    /* A file could not be removed, or noted for retirement; so the directory must be listed again.
     */
    atomic_bool has_strays;
};

enum file_access {
    /* Whoever may read the directory may read the file. */
    ACCESS_READERS_READ,
    /* The directory's group may also write it. */
    ACCESS_GROUP_WRITES,
    ACCESS_OWNER_ONLY,
};

static inline uint64_t volume_take_number(struct volume *volume)
{
    return atomic_fetch_add(&volume->next_number, 1);
}

/* Only root may give a file away; anyone may give it to a group of their own. False if it does not
 * have the directory's group afterwards. */
bool file_give_to_owner(int fd, const struct stat *directory);

/* Creates a file with the directory's owner and group, whatever the umask. */
varve_status volume_create(const struct volume *volume, const char *name, enum file_access access,
                           int *fd, varve_error *err);

/* Opens a file that is made once and then kept, creating it if need be, and allocates `size`. */
varve_status volume_ensure(const struct volume *volume, const char *name, enum file_access access,
                           uint64_t size, int *fd, varve_error *err);

/* Takes the exclusive lock on a file that only its owner may open, for as long as `*fd` is open.
 * VARVE_BUSY if it is held. */
varve_status volume_lock(const struct volume *volume, const char *name, int *fd, varve_error *err);

/* A file that is already gone is no failure. */
varve_status volume_unlink(const struct volume *volume, const char *name, varve_error *err);

/* Makes the directory's entries durable. */
varve_status volume_sync(const struct volume *volume, varve_error *err);

/* Turns a file operation's result into a status: "PATH/NAME: cannot VERB: cause". */
varve_status volume_check(const struct volume *volume, int result, const char *verb,
                          const char *name, varve_error *err);
