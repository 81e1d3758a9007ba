/* Feeds the lines of a file to the daemon, one operation each. */
#pragma once

#include <varve/client.h>

#include "io/base/buffer.h"

/* Replaces the contents of `lines`. Each ends with a NUL in place of its newline. */
void changes_read(const char *path, size_t first, size_t count, struct buffer *lines);

/* `name` is upsert, update, delete or soft-delete. The last line is followed by a commit too. */
void changes_apply(varve_client *client, const char *name, const struct buffer *lines,
                   size_t count_a_commit);
