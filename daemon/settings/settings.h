/* The daemon's settings. One table serves the flags and the file, so the two cannot differ. */
#pragma once

#include <limits.h>

#include "io/base/error.h"

enum setting_id {
    SETTING_ROOT,
    SETTING_WRITE_GROUP,
    SETTING_IO_BACKEND,
    SETTING_BULK_NICE,
    SETTING_METRICS,
    SETTING_COMPACTION_THRESHOLD,
    SETTING_COMPACTION_COOLDOWN,
    SETTING_COMPACTION_MEMORY_BUDGET_MB,
    SETTING_COMPACTION_RATE_MB,
    SETTING_TIDYING_SHARE,
    SETTING_REORDER_BUDGET,
    SETTING_REORDER_MEMORY_BUDGET_MB,
    SETTING_SEARCH_TIMEOUT,
    SETTING_LOG_LEVEL,
    SETTING_COUNT,
};

/* A choice's number is its place among the words. */
enum backend_choice {
    BACKEND_AUTO,
    BACKEND_URING,
    BACKEND_POSIX,
};

#define NO_GROUP (-1)

struct settings {
    /* Empty until it is given. */
    char root[PATH_MAX];
    /* For all the others. A group is its ID, and `off` is 0. */
    double numbers[SETTING_COUNT];
};

const char *setting_name(enum setting_id id);
/* Whether a running daemon takes a new value. */
bool setting_reloads(enum setting_id id);

void settings_set_defaults(struct settings *settings);

/* A refusal begins with the setting's name, and gives the values that it takes. */
varve_status settings_set(struct settings *settings, enum setting_id id, const char *value,
                          varve_error *err);

bool settings_differ(const struct settings *a, const struct settings *b, enum setting_id id);
