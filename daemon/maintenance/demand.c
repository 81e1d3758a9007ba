#include "daemon/maintenance/demand.h"

#include "io/base/clock.h"
#include "ipc/pins/scan.h"

#define COMMITS_BETWEEN_LOOKS 32
#define SOONEST_LOOK_US US_PER_SECOND

/* If it is time for a look, gives the generation of the last. */
static bool begin_look(struct writer *writer, uint64_t *last_generation)
{
    LOCKED(&writer->state_lock);
    struct demand *demand = &writer->upkeep.demand;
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

void demand_note_commit(struct writer *writer)
{
    uint64_t last_generation = 0;
    if (writer->settings.tidying_share == 0 || !begin_look(writer, &last_generation))
        return;
    bool is_pinned = has_pin_after(writer, last_generation);
    LOCKED(&writer->state_lock);
    struct demand *demand = &writer->upkeep.demand;
    demand->is_searched = is_pinned || demand->served_generation > last_generation;
}

bool demand_allows(const struct writer *writer, enum tidying_kind kind, uint64_t now_us)
{
    const struct upkeep *upkeep = &writer->upkeep;
    return upkeep->demand.is_searched && writer->settings.tidying_share > 0 &&
           upkeep->waiting_commits == 0 && !upkeep->request_runs &&
           now_us >= upkeep->demand.tidy_at_us[kind];
}

void demand_rest(struct writer *writer, const struct step *step)
{
    double share = writer->settings.tidying_share;
    double took_us = (double)(monotonic_us() - step->started_us);
    if (share > 0)
        writer->upkeep.demand.tidy_at_us[step->tidying] =
            step->started_us + (uint64_t)LESSER(took_us / share, (double)UINT32_MAX);
}
