/* Machines, and what must hold of one that boots after a power cut. */
#include "daemon/maintenance/retire.h"
#include "libreader/handle/state.h"
#include "tests/simulation/world.h"

/* Recovery takes about this many steps. */
#define RECOVERY_STEPS 10

struct machine *machine_new(struct world *world)
{
    struct machine *machine = calloc(1, sizeof *machine);
    REQUIRE(machine, "out of memory");
    machine->world = world;
    machine->boot = random_next(&world->random);
    disk_start(&machine->disk);
    machine->disk.random = &world->random;
    machine->disk.context = machine;
    fixture_start(&machine->fixture, &machine->disk.ops);
    return machine;
}

void machine_free(struct machine *machine)
{
    machine->disk.before_step = NULL;
    machine->disk.is_dead = true;
    fixture_clear(&machine->fixture);
    struct happenings *happened = machine->world->happened;
    happened->trace = random_next(&happened->trace) ^ machine->disk.trace;
    disk_clear(&machine->disk);
    free(machine);
}

struct machine *machine_after_power_cut(struct machine *machine)
{
    static const enum survival survivals[] = {LOSE_ALL, KEEP_ALL, KEEP_SOME, KEEP_SOME};
    struct world *world = machine->world;
    struct machine *next = machine_new(world);
    int root = next->fixture.root.directory.fd;
    disk_write_image(&machine->disk, machine->fixture.root.directory.fd, root,
                     survivals[random_below(&world->random, COUNT_OF(survivals))], &world->random);
    disk_adopt(&next->disk, root);
    world->happened->crash_points++;
    return next;
}

static size_t check_newest(struct machine *machine, size_t least)
{
    AUTO(varve_snapshot) *snapshot = take_snapshot(&machine->fixture);
    size_t found =
        history_check(&machine->world->history, least, snapshot, &machine->world->random);
    varve_reader_close(TAKE(machine->fixture.reader));
    return found;
}

void check_at_rest(struct machine *machine)
{
    struct fixture *fixture = &machine->fixture;
    MUST(writer_retire(fixture->writer, &last_error));
    REQUIRE(files_on_disk(fixture) == files_of_head(fixture), "a stray file is left");
    MUST(varve_verify(fixture->path, NULL, &last_error));
}

static void cut_at_failing_step(void *context)
{
    struct machine *machine = context;
    if (machine->disk.steps + 1 != machine->disk.failing_step)
        return;
    machine->next = machine_after_power_cut(machine);
    machine->disk.is_dead = true;
    machine->world->happened->crashes_in_recovery++;
}

/* NULL once the machine has recovered; otherwise the one that boots after the next cut. */
static struct machine *try_to_recover(struct machine *machine)
{
    struct world *world = machine->world;
    machine->disk.before_step = cut_at_failing_step;
    machine->disk.failing_step =
        one_in(world, 3) ? 1 + random_below(&world->random, RECOVERY_STEPS) : 0;
    varve_status status = fixture_try_open(&machine->fixture);
    if (status == VARVE_OK)
        status = writer_retire(machine->fixture.writer, &last_error);
    machine->disk.failing_step = 0;
    REQUIRE(status == VARVE_OK || machine->next, "recovery failed: %s", last_error.message);
    return machine->next;
}

void check_power_cut(struct machine *machine)
{
    bool was_held = schedule_hold(true);
    struct machine *copy = machine_after_power_cut(machine);
    simulated_boot = copy->boot;
    /* A reader needs no daemon's help, and what it has seen is never taken back. */
    size_t found = check_newest(copy, machine->world->history.kept);
    for (struct machine *next = try_to_recover(copy); next; next = try_to_recover(copy)) {
        machine_free(copy);
        copy = next;
        simulated_boot = copy->boot;
    }
    REQUIRE(check_newest(copy, found) == found, "recovery found another state than a reader did");
    check_at_rest(copy);
    machine_free(copy);
    simulated_boot = machine->boot;
    schedule_hold(was_held);
}
