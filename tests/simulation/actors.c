/* All who use the index beside its client: the daemon's two lanes, an administrator, and readers.
 */
#include "daemon/maintenance/background.h"
#include "daemon/maintenance/purge.h"
#include "daemon/maintenance/requested.h"
#include "daemon/maintenance/steering.h"
#include "libreader/handle/state.h"
#include "tests/simulation/world.h"

#define LONGEST_IDLE_US US_PER_SECOND
#define LONGEST_READ_US (5 * US_PER_SECOND)
#define BETWEEN_REQUESTS_US (8 * US_PER_SECOND)

void expect_or_excuse(const struct world *world, varve_status status, const varve_error *error)
{
    bool is_of_disk =
        status == VARVE_IO || status == VARVE_NO_SPACE || status == VARVE_UNKNOWN_OUTCOME;
    REQUIRE(status == VARVE_OK || (is_of_disk && world->has_fault),
            "a call failed for no cause: %s", error->message);
}

static bool daemon_runs(const struct world *world)
{
    return !world->daemon_must_end && !world->machine->disk.is_dead;
}

/* Sleeps have any length from a moment to the longest, so that work overlaps in every way. */
static void rest(struct world *world, uint32_t longest_us)
{
    schedule_sleep(random_below(&world->random, longest_us >> random_below(&world->random, 4)));
}

static void run_lane(struct world *world, enum lane lane)
{
    while (daemon_runs(world)) {
        bool worked = false;
        varve_error error;
        varve_status status =
            background_step(world->machine->fixture.writer, lane, &worked, &error);
        if (status != VARVE_CANCELLED)
            expect_or_excuse(world, status, &error);
        if (!worked)
            rest(world, LONGEST_IDLE_US);
    }
}

void run_light_lane(void *context)
{
    run_lane(context, LANE_LIGHT);
}

void run_heavy_lane(void *context)
{
    run_lane(context, LANE_HEAVY);
}

static varve_status pause_for_a_while(struct world *world, varve_error *err)
{
    struct writer *writer = world->machine->fixture.writer;
    TRY(steering_pause(writer, true, err));
    rest(world, BETWEEN_REQUESTS_US);
    return steering_pause(writer, false, err);
}

static varve_status make_request(struct world *world, varve_error *err)
{
    struct writer *writer = world->machine->fixture.writer;
    struct rewrite_request request = {0};
    SCOPED(buffer) cancelled = {0};
    varve_status status = VARVE_OK;
    switch (random_below(&world->random, 8)) {
    case 0:
    case 1:
        return run_rewrite_request(
            writer, &(struct rewrite_request){.merges = true, .drops_dead_rows = one_in(world, 2)},
            err);
    case 2:
        return run_rewrite_request(writer, &(struct rewrite_request){.drops_dead_rows = true}, err);
    case 3:
        /* Readers may be in its way. */
        status = run_purge(writer, &(struct purge_request){.timeout_us = LONGEST_IDLE_US / 8}, err);
        return status == VARVE_TIMEOUT ? VARVE_OK : status;
    case 4:
        /* There may be too few vectors. */
        status = run_training_request(writer,
                                      bytes_of(ledger_trained_fields[random_below(
                                          &world->random, COUNT_OF(ledger_trained_fields))]),
                                      &request, err);
        return status == VARVE_INVALID ? VARVE_OK : status;
    case 5:
        return run_reordering_request(writer,
                                      one_in(world, 2) ? bytes_of("body") : (struct bytes){0},
                                      one_in(world, 2) ? 0 : NEVER, &request, err);
    case 6:
        return steering_cancel(writer, EVERY_JOB, &cancelled, err);
    default:
        return pause_for_a_while(world, err);
    }
}

void run_administrator(void *context)
{
    struct world *world = context;
    for (rest(world, BETWEEN_REQUESTS_US); daemon_runs(world); rest(world, BETWEEN_REQUESTS_US)) {
        varve_error error;
        varve_status status = make_request(world, &error);
        if (status != VARVE_CANCELLED)
            expect_or_excuse(world, status, &error);
    }
}

static void hold_snapshot(struct world *world, varve_reader *reader)
{
    size_t least = world->history.kept;
    varve_error error;
    AUTO(varve_snapshot) *snapshot = NULL;
    REQUIRE(varve_reader_snapshot(reader, &snapshot, &error) == VARVE_OK, "a reader failed: %s",
            error.message);
    size_t found = history_check(&world->history, least, snapshot, &world->random);
    /* After the cut, this machine is only winding down. */
    if (!world->machine->next)
        history_keep(&world->history, found);
    world->happened->snapshots++;

    rest(world, LONGEST_READ_US);
    REQUIRE(!snapshot->pin || view_is_in_place(snapshot->view, &snapshot->state->directory),
            "a pinned file was removed");
    struct ledger ledger = history_at(&world->history, found)->ledger;
    if (one_in(world, 4))
        ledger_check(&ledger, snapshot, &world->random);
}

void run_reader(void *context)
{
    struct world *world = context;
    while (!world->readers_must_end) {
        varve_error error;
        varve_reader *reader = NULL;
        REQUIRE(varve_reader_open(world->machine->fixture.path, NULL, &reader, &error) == VARVE_OK,
                "a reader failed: %s", error.message);
        for (uint32_t left = random_below(&world->random, 6); left > 0 && !world->readers_must_end;
             left--)
            hold_snapshot(world, reader);
        varve_reader_close(reader);
        rest(world, LONGEST_READ_US);
    }
}
