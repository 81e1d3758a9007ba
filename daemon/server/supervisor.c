#include "daemon/server/supervisor.h"

#include <inttypes.h>
#include <stdio.h>
#include <systemd/sd-daemon.h>

#define STATUS_EVERY_US US_PER_SECOND
/* Asked for anew with each status, for as long as recovery lasts. */
#define EXTRA_START_US (30 * US_PER_SECOND)
#define PINGS_IN_WATCHDOG_PERIOD 3

void supervisor_start(struct supervisor *supervisor)
{
    uint64_t period_us = 0;
    supervisor->is_listening = sd_notify(false, "STATUS=Starting") > 0;
    if (sd_watchdog_enabled(false, &period_us) > 0)
        supervisor->ping_every_us = period_us / PINGS_IN_WATCHDOG_PERIOD;
}

static uint64_t ping(struct supervisor *supervisor, uint64_t now_us)
{
    if (supervisor->ping_every_us == 0)
        return NEVER;
    if (now_us >= supervisor->ping_at_us) {
        sd_notify(false, "WATCHDOG=1");
        supervisor->ping_at_us = now_us + supervisor->ping_every_us;
    }
    return supervisor->ping_at_us;
}

static uint64_t report_recovery(struct supervisor *supervisor,
                                const struct recovery_progress *recovery, uint64_t now_us)
{
    if (now_us >= supervisor->status_at_us) {
        sd_notifyf(false, "STATUS=Recovering indexes: %u of %u done\nEXTEND_TIMEOUT_USEC=%" PRIu64,
                   recovery->done, recovery->total, EXTRA_START_US);
        supervisor->status_at_us = now_us + STATUS_EVERY_US;
    }
    return supervisor->status_at_us;
}

static uint64_t report_service(struct supervisor *supervisor, const struct catalog_census *census,
                               unsigned connections, uint64_t now_us)
{
    char status[sizeof supervisor->status];
    snprintf(status, sizeof status,
             "Serving; open indexes: %u, connections: %u, background jobs: %u",
             census->open_indexes, connections, census->running_lanes);
    if (strcmp(status, supervisor->status) == 0)
        return NEVER;
    if (supervisor->is_ready && now_us < supervisor->status_at_us)
        return supervisor->status_at_us;
    sd_notifyf(false, "%sSTATUS=%s", supervisor->is_ready ? "" : "READY=1\n", status);
    memcpy(supervisor->status, status, sizeof status);
    supervisor->is_ready = true;
    supervisor->status_at_us = now_us + STATUS_EVERY_US;
    return NEVER;
}

uint64_t supervisor_tick(struct supervisor *supervisor, const struct catalog_census *census,
                         unsigned connections)
{
    if (!supervisor->is_listening)
        return NEVER;
    uint64_t now_us = monotonic_us();
    uint64_t ping_at_us = ping(supervisor, now_us);
    uint64_t status_at_us = census->recovery.is_running
                                ? report_recovery(supervisor, &census->recovery, now_us)
                                : report_service(supervisor, census, connections, now_us);
    return LESSER(ping_at_us, status_at_us);
}

void supervisor_begin_reload(const struct supervisor *supervisor)
{
    if (supervisor->is_listening && supervisor->is_ready)
        sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%" PRIu64, monotonic_us());
}

void supervisor_end_reload(const struct supervisor *supervisor)
{
    if (supervisor->is_listening && supervisor->is_ready)
        sd_notify(false, "READY=1");
}

void supervisor_stop(struct supervisor *supervisor)
{
    if (supervisor->is_listening)
        sd_notify(false, "STOPPING=1\nSTATUS=Stopping");
    supervisor->is_listening = false;
}
