#include "daemon/maintenance/demand.h"

#include <sys/statvfs.h>

#include "compaction/tidying.h"
#include "io/base/clock.h"
#include "ipc/pins/scan.h"

#define COMMITS_BETWEEN_LOOKS 32
#define SOONEST_LOOK_US US_PER_SECOND
#define REST_AFTER_FAILURE_US (60 * US_PER_SECOND)
/* For journals, and the commits that come during a merge. */
#define SPARE_BYTES (16 * MIB)

/* If it is time for a look, gives the generation of the last. */
static bool begin_look(struct writer *writer, uint64_t *last_generation)
{
    LOCKED(&writer->state_lock);
    struct demand *demand = &writer->upkeep.demand;
    if (demand->looked_generation == 0)
        demand->looked_generation = writer->head->generation;
    if (++demand->commits < COMMITS_BETWEEN_LOOKS || writer->upkeep.changed_us < demand->look_at_us)
        return false;
    *last_generation = demand->looked_generation;
    demand->commits = 0;
    demand->look_at_us = writer->upkeep.changed_us + SOONEST_LOOK_US;
    demand->looked_generation = writer->head->generation;
    return true;
}

/* A reader's pin stays on the generation that it last searched. */
static bool has_pin_after(const struct writer *writer, uint64_t generation)
{
    SCOPED(buffer) pins = {0};
    pins_scan(&writer->volume.directory, &pins, NULL);
    for (size_t i = 0; i < BUFFER_COUNT(&pins, struct live_pin); i++)
        if (BUFFER_ITEMS(&pins, struct live_pin)[i].generation > generation)
            return true;
    return false;
}

/* Tidying must not take the space that a commit or a compaction needs. */
static bool has_room(struct writer *writer)
{
    AUTO(view) *head = writer_head(writer);
    uint64_t bytes = view_segment_bytes(head);
    struct statvfs disk;
    return fstatvfs(writer->volume.directory.fd, &disk) == 0 &&
           (uint64_t)disk.f_bavail * disk.f_frsize >=
               2 * LESSER(bytes, MOST_TIDIED_BYTES) + SPARE_BYTES;
}

void demand_note_commit(struct writer *writer)
{
    uint64_t last_generation = 0;
    if (writer->settings.tidying_share == 0 || !begin_look(writer, &last_generation))
        return;
    bool is_pinned = has_pin_after(writer, last_generation);
    bool is_affordable = has_room(writer);
    LOCKED(&writer->state_lock);
    struct demand *demand = &writer->upkeep.demand;
    demand->is_wanted = is_affordable && (is_pinned || demand->served_generation > last_generation);
}

bool demand_allows(const struct writer *writer, enum tidying_kind kind, uint64_t now_us)
{
    const struct upkeep *upkeep = &writer->upkeep;
    if (kind == TIDYING_HEAVY_MERGE && writer->settings.is_private)
        return false;
    return upkeep->demand.is_wanted && writer->settings.tidying_share > 0 &&
           upkeep->waiting_commits == 0 && !upkeep->request_runs &&
           now_us >= upkeep->demand.tidy_at_us[kind];
}

void demand_rest(struct writer *writer, const struct step *step, varve_status status)
{
    struct demand *demand = &writer->upkeep.demand;
    double share = writer->settings.tidying_share;
    double took_us = (double)(monotonic_us() - step->started_us);
    uint64_t period_us = share > 0 ? (uint64_t)LESSER(took_us / share, (double)UINT32_MAX) : 0;
    if (status != VARVE_OK) {
        demand->is_wanted = false;
        period_us = GREATER(period_us, REST_AFTER_FAILURE_US);
    }
    demand->tidy_at_us[step->tidying] = step->started_us + period_us;
}
