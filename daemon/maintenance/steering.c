#include "daemon/maintenance/steering.h"

#include <inttypes.h>

#include "compaction/ids.h"

void ticket_add(struct writer *writer, struct ticket *ticket, const char *kind)
{
    static _Atomic uint64_t last_id;
    *ticket = (struct ticket){.id = ++last_id, .kind = kind, .started_us = monotonic_us()};
    struct ticket **link = &writer->upkeep.tickets;
    while (*link)
        link = &(*link)->next;
    *link = ticket;
}

void ticket_remove(struct writer *writer, struct ticket *ticket)
{
    struct ticket **link = &writer->upkeep.tickets;
    while (*link != ticket)
        link = &(*link)->next;
    *link = ticket->next;
    pthread_cond_broadcast(&writer->state_changed);
}

varve_status ticket_check(const struct writer *writer, const struct ticket *ticket,
                          varve_error *err)
{
    const char *path = writer->volume.directory.path;
    if (atomic_load(&writer->stopping))
        return fail(err, VARVE_CANCELLED, "%s: the daemon is letting go of the index", path);
    if (atomic_load(&ticket->is_cancelled))
        return fail(err, VARVE_CANCELLED, "%s: the %s, job %" PRIu64 ", was cancelled", path,
                    ticket->kind, ticket->id);
    return VARVE_OK;
}

static bool is_any_ending(const struct upkeep *upkeep)
{
    for (const struct ticket *ticket = upkeep->tickets; ticket; ticket = ticket->next)
        if (atomic_load(&ticket->is_cancelled))
            return true;
    return false;
}

/* The caller holds `state_lock`. */
static void await_cancelled(struct writer *writer)
{
    pthread_cond_broadcast(&writer->state_changed);
    while (is_any_ending(&writer->upkeep))
        pthread_cond_wait(&writer->state_changed, &writer->state_lock);
}

varve_status steering_cancel(struct writer *writer, uint64_t job, struct buffer *ids,
                             varve_error *err)
{
    LOCKED(&writer->state_lock);
    for (struct ticket *ticket = writer->upkeep.tickets; ticket; ticket = ticket->next) {
        if (job != EVERY_JOB && job != ticket->id)
            continue;
        if (!ids_add(ids, ticket->id))
            return fail_memory(err);
        atomic_store(&ticket->is_cancelled, true);
    }
    await_cancelled(writer);
    return VARVE_OK;
}

static varve_status store_pause(const struct volume *volume, bool is_paused, varve_error *err)
{
    AUTO_CLOSE int fd = -1;
    TRY(is_paused ? volume_ensure(volume, PAUSED_FILE, ACCESS_READERS_READ, 0, &fd, err)
                  : volume_unlink(volume, PAUSED_FILE, err));
    return volume_sync(volume, err);
}

/* A fold, an expiry or an evacuation is short, and cannot be cancelled. The caller holds
 * `state_lock`. */
static void await_light_chore(struct writer *writer)
{
    const struct step *step = &writer->upkeep.lanes[LANE_LIGHT].running;
    uint64_t started_us = step->started_us;
    while (step->chore != CHORE_NONE && step->started_us == started_us)
        pthread_cond_wait(&writer->state_changed, &writer->state_lock);
}

varve_status steering_pause(struct writer *writer, bool is_paused, varve_error *err)
{
    varve_status status = store_pause(&writer->volume, is_paused, err);
    struct upkeep *upkeep = &writer->upkeep;
    LOCKED(&writer->state_lock);
    /* The file has the last word, if two calls cross or one fails halfway. */
    upkeep->is_paused = directory_has(&writer->volume.directory, PAUSED_FILE);
    for (struct ticket *ticket = upkeep->tickets; ticket && upkeep->is_paused;
         ticket = ticket->next)
        if (!ticket->is_requested)
            atomic_store(&ticket->is_cancelled, true);
    await_cancelled(writer);
    if (upkeep->is_paused)
        await_light_chore(writer);
    for (enum lane lane = 0; lane < LANE_COUNT; lane++)
        upkeep->lanes[lane].rests_until_us = 0;
    upkeep->train_at_us = 0;
    upkeep->encode_at_us = 0;
    return status;
}
