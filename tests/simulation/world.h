/* One run of the simulation: a machine with a daemon's threads, a client and readers on it, and the
 * faults that befall it. */
#pragma once

#include "tests/simulation/schedule.h"
#include "tests/support/disk.h"
#include "tests/support/history.h"

/* From one boot until the power is cut. */
struct machine {
    struct world *world;
    uint64_t boot;
    struct disk disk;
    struct fixture fixture;
    /* Once the power is cut: the machine that boots from what was left. */
    struct machine *next;
};

struct happenings {
    uint64_t crash_points;
    uint64_t crashes_in_recovery;
    uint64_t power_cuts;
    uint64_t kills;
    uint64_t failed_steps;
    uint64_t full_disks;
    uint64_t commits;
    uint64_t snapshots;
    /* A hash of every write of every machine. */
    uint64_t trace;
};

struct world {
    uint64_t random;
    struct history history;
    struct machine *machine;
    struct happenings *happened;
    /* What a power cut would leave is checked at one step in so many. */
    uint32_t steps_per_check;
    /* A fault strikes at one step in so many; never, if 0. */
    uint32_t steps_per_fault;
    /* The disk is full until this step. */
    uint64_t full_until_step;
    /* Whether anything has gone wrong for the present daemon. Until then, no call may fail. */
    bool has_fault;

    /* The state on which the daemon builds. */
    size_t current;
    uint32_t stamp;
    uint32_t commits_left;
    bool daemon_must_end;
    bool readers_must_end;
};

static inline bool one_in(struct world *world, uint32_t count)
{
    return random_below(&world->random, count) == 0;
}

/* With an empty root. */
struct machine *machine_new(struct world *world);
void machine_free(struct machine *machine);
/* What would boot if the power were cut now. */
struct machine *machine_after_power_cut(struct machine *machine);
/* Cuts the power on a copy, and again while that recovers; then checks what is left, and frees it.
 */
void check_power_cut(struct machine *machine);
/* The index verifies, and no file is left that the head does not name. No reader holds a pin. */
void check_at_rest(struct machine *machine);

/* Fails the test unless the call succeeded, or a fault explains why it did not. */
void expect_or_excuse(const struct world *world, varve_status status, const varve_error *error);
/* One transaction, or one group of them. */
void client_commit(struct world *world);

/* Each is given the world. */
void run_client(void *context);
void run_light_lane(void *context);
void run_heavy_lane(void *context);
void run_administrator(void *context);
void run_reader(void *context);

void simulate(uint64_t seed, uint32_t steps_per_check, struct happenings *happened);
