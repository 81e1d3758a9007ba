/* The daemon's messages, one printable line each on standard error. */
#pragma once

#include "io/base/error.h"

enum log_level {
    LEVEL_ERROR,
    LEVEL_WARNING,
    LEVEL_INFO,
};

/* Less urgent lines are dropped from now on. */
void log_set_level(enum log_level level);

void log_format(enum log_level level, const char *format, ...) PRINTF_LIKE(2, 3);

static inline void log_info(const char *line)
{
    log_format(LEVEL_INFO, "%s", line);
}

static inline void log_error(const varve_error *error)
{
    log_format(LEVEL_ERROR, "%s", error->message);
}
