/* The indexes under a root. */
#pragma once

#include "io/file/directory.h"

/* Appends their names in order, each ending with a NUL. */
varve_status list_indexes(int root, const char *path, struct buffer *names, varve_error *err);
