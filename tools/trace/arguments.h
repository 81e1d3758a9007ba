/* The tracer's command line. */
#pragma once

#include <sys/types.h>

#include "io/base/error.h"

struct arguments {
    /* A root or an index; NULL if `pid` is given instead. */
    const char *path;
    pid_t pid;
    /* The only index to show; NULL for all. */
    const char *index;
    uint64_t slow_us;
    /* NEVER if not given. */
    uint64_t duration_us;
    uint64_t interval_us;
    bool json;
    /* What to print in place of tracing, for --help and --version. */
    const char *answer;
};

varve_status arguments_parse(struct arguments *arguments, int count, char **words,
                             varve_error *err);
