/* Boots machines and starts daemons, one after another, and strikes them with faults. */
#include "tests/simulation/world.h"

#include "daemon/commit/recovery.h"
#include "daemon/maintenance/steering.h"
#include "io/base/pause.h"

#define COMMITS 40
#define READERS 2
#define AMPLE_BYTES (INT64_MAX / 2)
#define MOST_STEPS_FULL 60
#define LONGEST_STALL_US (4 * US_PER_SECOND)

static void strike(struct world *world, struct machine *machine)
{
    struct disk *disk = &machine->disk;
    world->has_fault = true;
    switch (random_below(&world->random, 7)) {
    case 0:
    case 1:
        machine->next = machine_after_power_cut(machine);
        disk->is_dead = true;
        world->happened->power_cuts++;
        break;
    case 2:
    case 3:
        *(one_in(world, 2) ? &disk->is_dead : &disk->dies_after_sync) = true;
        world->happened->kills++;
        break;
    case 4:
        disk->free_bytes = random_below(&world->random, 300 * KIB);
        world->full_until_step = disk->steps + random_below(&world->random, MOST_STEPS_FULL);
        world->happened->full_disks++;
        break;
    default:
        disk->failing_step = disk->steps + 1;
        world->happened->failed_steps++;
    }
}

static void before_step(void *context)
{
    struct machine *machine = context;
    struct world *world = machine->world;
    schedule_yield();
    if (machine->disk.is_dead)
        return;
    if (machine->disk.steps >= world->full_until_step)
        machine->disk.free_bytes = AMPLE_BYTES;
    if (one_in(world, world->steps_per_check))
        check_power_cut(machine);
    if (world->steps_per_fault > 0 && one_in(world, world->steps_per_fault))
        strike(world, machine);
}

static struct world *paused_world;

/* Now and then a thread stalls there for as long as several commits take. */
static void overtake(enum pause_point point)
{
    (void)point;
    bool is_held = schedule_hold(false);
    schedule_hold(is_held);
    if (!is_held && one_in(paused_world, 6))
        schedule_sleep(random_below(&paused_world->random, LONGEST_STALL_US));
    schedule_yield();
}

static void choose_settings(struct world *world, struct writer_settings *settings)
{
    settings->batch_bytes = one_in(world, 2) ? 16 * KIB : 32 * MIB;
    settings->compaction_threshold = one_in(world, 4) ? 0 : 0.3;
    settings->compaction_cooldown_us = random_below(&world->random, 10) * US_PER_SECOND;
    settings->budget_bytes = one_in(world, 2) ? 4 * MIB : 256 * MIB;
    settings->rate_bytes = one_in(world, 2) ? 100 * KIB : 0;
    settings->reorder_budget_us = random_below(&world->random, 2) * US_PER_SECOND;
    settings->reorder_budget_bytes = 64 * MIB;
    settings->tidying_share = one_in(world, 3) ? 0.5 : 0;
}

/* Returns whether it has recovered. */
static bool start_daemon(struct world *world)
{
    struct machine *machine = world->machine;
    struct fixture *fixture = &machine->fixture;
    world->has_fault =
        machine->disk.steps < world->full_until_step || machine->disk.dies_after_sync;
    choose_settings(world, &fixture->settings);
    varve_error error;
    varve_status status = writer_open(fixture->root.directory.fd, INDEX_NAME, fixture->path,
                                      &fixture->settings, &fixture->writer, &error);
    expect_or_excuse(world, status, &error);
    if (status != VARVE_OK)
        return false;
    /* Few daemons live long enough to look for readers. */
    fixture->writer->upkeep.demand.is_wanted = true;
    bool was_held = schedule_hold(true);
    varve_snapshot *snapshot = take_snapshot(fixture);
    world->current = history_check(&world->history, world->history.kept, snapshot, &world->random);
    varve_snapshot_release(snapshot);
    varve_reader_close(TAKE(fixture->reader));
    schedule_hold(was_held);
    history_keep(&world->history, world->current);
    history_settle(&world->history);
    return true;
}

static void serve(struct world *world)
{
    world->daemon_must_end = false;
    struct actor *others[] = {actor_start(run_light_lane, world),
                              actor_start(run_heavy_lane, world),
                              actor_start(run_administrator, world)};
    actor_join(actor_start(run_client, world));
    world->daemon_must_end = true;
    if (world->commits_left > 0)
        writer_stop(world->machine->fixture.writer);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        actor_join(others[i]);
}

static void end_daemon(struct machine *machine)
{
    struct writer *writer = TAKE(machine->fixture.writer);
    if (writer)
        (machine->disk.is_dead ? writer_free : writer_close)(writer);
    machine->disk.is_dead = machine->next != NULL;
}

/* Until the power is cut, or the last daemon has done its commits and is still up. */
static void run_machine(struct world *world)
{
    struct machine *machine = world->machine;
    simulated_boot = machine->boot;
    machine->disk.before_step = before_step;
    world->full_until_step = 0;
    world->readers_must_end = false;
    struct actor *readers[READERS];
    for (size_t i = 0; i < READERS; i++)
        readers[i] = actor_start(run_reader, world);
    while (!machine->next) {
        if (start_daemon(world))
            serve(world);
        if (machine->fixture.writer && !machine->disk.is_dead && world->commits_left == 0)
            break;
        end_daemon(machine);
    }
    world->readers_must_end = true;
    for (size_t i = 0; i < READERS; i++)
        actor_join(readers[i]);
}

/* With the faults over, the same daemon must do all of its work again. */
static void check_that_service_resumes(struct world *world)
{
    struct machine *machine = world->machine;
    world->steps_per_fault = 0;
    world->has_fault = false;
    world->full_until_step = 0;
    machine->disk.dies_after_sync = false;
    MUST(steering_pause(machine->fixture.writer, false, &last_error));
    client_commit(world);
    MUST(try_maintain(&machine->fixture));
    MUST(try_merge(&machine->fixture, true));
    check_at_rest(machine);
    check_power_cut(machine);
}

static void run_world(void *context)
{
    struct world *world = context;
    world->machine = machine_new(world);
    simulated_boot = world->machine->boot;
    world->machine->fixture.schema_json = ledger_schema;
    MUST(fixture_try_create(&world->machine->fixture));
    history_keep(&world->history, history_add(&world->history, &(struct ledger){0}));
    for (run_machine(world); world->machine->next; run_machine(world)) {
        struct machine *next = world->machine->next;
        machine_free(world->machine);
        world->machine = next;
    }
    check_that_service_resumes(world);
    machine_free(world->machine);
}

void simulate(uint64_t seed, uint32_t steps_per_check, struct happenings *happened)
{
    static const uint32_t calms[] = {12, 40, 40, 150};
    struct world world = {.random = seed,
                          .happened = happened,
                          .steps_per_check = steps_per_check,
                          .commits_left = COMMITS};
    world.steps_per_fault = calms[random_below(&world.random, COUNT_OF(calms))];
    schedule_start(random_next(&world.random));
    paused_world = &world;
    pause_hook = overtake;
    schedule_run(run_world, &world);
    pause_hook = NULL;
    paused_world = NULL;
    buffer_clear(&world.history.attempts);
}
