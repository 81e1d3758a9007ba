/* What the soak measures, and whether it stays flat. */
#pragma once

#include <sys/types.h>

#include "io/base/buffer.h"

/* A process's three gauges lie together, in this order. */
enum gauge {
    DAEMON_MEMORY,
    DAEMON_DESCRIPTORS,
    DAEMON_MAPPINGS,
    READER_MEMORY,
    READER_DESCRIPTORS,
    READER_MAPPINGS,
    DISK_SPACE,
    DISK_FILES,
    GAUGE_COUNT,
};

struct gauges {
    /* Each of double, in order of time. */
    struct buffer samples[GAUGE_COUNT];
};

/* Records the processes' mean in three gauges, from `first`. */
void gauges_sample_processes(struct gauges *gauges, enum gauge first, const pid_t *processes,
                             size_t count);
void gauges_sample_disk(struct gauges *gauges, const char *path);
/* Prints a table. A gauge is flat if its median over the last quarter of the samples is little
 * above that over the second; the first is for warming up. */
bool gauges_report(struct gauges *gauges);
void gauges_clear(struct gauges *gauges);
