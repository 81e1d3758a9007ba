/* Creates and drops indexes. Each is one synced rename of a directory, from or to a hidden name, so
 * an index is never seen half made or half gone. */
#pragma once

#include "io/file/hidden.h"
#include "io/schema/schema.h"

#define FIRST_GENERATION 1

/* `root` is the directory that holds the indexes. */
varve_status index_create(const struct volume *root, const char *name, const struct schema *schema,
                          varve_error *err);
/* It takes the index's lock, and needs none of its files to be sound. */
varve_status index_drop(const struct volume *root, const char *name, varve_error *err);

/* An index has one name, so that the daemon never waits for its own lock. Clients resolve links. */
varve_status index_refuse_link(const struct volume *root, const char *name, varve_error *err);
