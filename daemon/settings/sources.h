/* Where settings come from: the defaults, then the file, then the flags. */
#pragma once

#include "daemon/settings/settings.h"

struct settings_sources {
    /* NULL if there is none; so is each flag that was not given. */
    const char *file;
    const char *flags[SETTING_COUNT];
};

/* A mistake in the file is refused with its path and line, even if a flag overrides it. */
varve_status settings_load(struct settings *settings, const struct settings_sources *sources,
                           varve_error *err);
