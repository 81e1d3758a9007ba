/* The daemon's messages, one line each on standard error. */
#pragma once

#include <stdio.h>

#include "io/base/error.h"

static inline void log_line(const char *line)
{
    fprintf(stderr, "varved: %s\n", line);
}

/* An error's message is already free of control characters. */
static inline void log_error(const varve_error *error)
{
    log_line(error->message);
}
