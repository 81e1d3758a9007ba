/* What all connections share: the root's indexes, the threads that work on them, and the settings.
 */
#pragma once

#include "daemon/server/catalog.h"
#include "daemon/settings/sources.h"
#include "libreader/search/scratch.h"

struct service {
    struct catalog catalog;
    /* Only the event loop uses these. */
    struct settings settings;
    const struct settings_sources *sources;
    uint64_t started_us;
    atomic_uint connections;

    /* Searches take turns on threads of their own, which give way to commits. */
    struct task_pool *searchers;
    struct scratch_pool scratch;
    _Atomic uint32_t search_timeout_ms;
    _Atomic size_t search_call_bytes;
    _Atomic size_t unread_reply_bytes;
};

/* Unless `private_index` is NULL, it serves only that one. After a failure too, it must be stopped.
 */
varve_status service_open(struct service *service, const struct settings *settings,
                          const struct settings_sources *sources, const char *private_index,
                          varve_error *err);

/* Reads the settings again, and logs what came of it. After a mistake the old ones stay. */
void service_reload(struct service *service);

/* Closes every index. No connection is left. The root stays open, for its lock to be let go last.
 */
void service_stop(struct service *service);
