/* What the daemon tells systemd: readiness, a status line, and that it is alive. Only the event
 * loop calls these, so a slow disk delays none of them, and a stuck loop is noticed. */
#pragma once

#include "daemon/server/catalog.h"

/* Zeroed, it says nothing. */
struct supervisor {
    bool is_listening;
    bool is_ready;
    /* 0 with no watchdog. */
    uint64_t ping_every_us;
    uint64_t ping_at_us;
    uint64_t status_at_us;
    char status[128];
};

void supervisor_start(struct supervisor *supervisor);

/* Returns when it should be called next, on the monotonic clock. */
uint64_t supervisor_tick(struct supervisor *supervisor, const struct catalog_census *census,
                         unsigned connections);

void supervisor_begin_reload(const struct supervisor *supervisor);
void supervisor_end_reload(const struct supervisor *supervisor);
void supervisor_stop(struct supervisor *supervisor);
