/* Indexes' status, as the text that Prometheus scrapes. The command and the daemon share it. */
#pragma once

#include "io/json/tree.h"

struct index_report {
    const char *name;
    /* NULL if the index cannot be read. */
    const struct json *status;
};

/* A metric whose source is absent from a status, as the daemon's are while it is down, is left
 * out rather than given as zero. */
void prometheus_write(const struct index_report *indexes, size_t count, bool daemon_is_up,
                      struct buffer *out);

/* The same samples, one a line: {"name","labels","value"}. */
void prometheus_write_json(const struct index_report *indexes, size_t count, bool daemon_is_up,
                           struct buffer *out);
