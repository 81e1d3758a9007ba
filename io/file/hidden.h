/* An index on its way into or out of a root lies under a hidden name. One rename gives it its own,
 * or takes that away, so it is never seen half made or half gone. */
#pragma once

#include <sys/stat.h>

#include "io/file/volume.h"

struct hidden {
    const struct volume *root;
    int root_lock;
    char name[32];
    struct volume volume;
};

/* Chooses the name, and keeps root_sweep away from it. */
varve_status hidden_start(struct hidden *hidden, const struct volume *root, varve_error *err);

/* Makes the directory that is to become `name`; VARVE_EXISTS unless that is free or empty. It takes
 * the owner and mode of the empty one, or else of `like`, and is never more open than `like`, which
 * may be NULL. */
varve_status hidden_make(struct hidden *hidden, const char *name, const struct stat *like,
                         varve_error *err);

/* Its files have been synced. */
varve_status hidden_reveal(struct hidden *hidden, const char *name, varve_error *err);

/* Removes whatever still has the hidden name. */
void hidden_clear(struct hidden *hidden);

/* Makes a rename under `root` durable; VARVE_UNKNOWN_OUTCOME if it cannot. */
varve_status root_sync(const struct volume *root, varve_error *err);

/* Removes the hidden directories that a crash has left under `root`. */
void root_sweep(const struct volume *root);

struct index_path {
    char text[4352];
};

struct index_path index_path_of(const struct volume *root, const char *name);
