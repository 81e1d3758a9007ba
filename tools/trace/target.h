/* The daemon to trace. */
#pragma once

#include <limits.h>

#include "tools/trace/arguments.h"

struct target {
    pid_t pid;
    /* Readable once the daemon has ended. */
    int exit_fd;
    /* The only index to show; empty for all. */
    char index[NAME_MAX + 1];
};

varve_status target_find(struct target *target, const struct arguments *arguments,
                         varve_error *err);
void target_clear(struct target *target);
