/* With no arguments, a short slice of the simulation. Otherwise FIRST COUNT [STEPS_PER_CHECK] runs
 * so many seeds from the first, and prints what they did. A seed replays exactly with the same
 * third number. */
#include <stdio.h>

#include "tests/simulation/world.h"
#include "tests/support/effort.h"

#define SLICE_STEPS_PER_CHECK 8

static struct {
    uint64_t first;
    uint64_t count;
    uint32_t steps_per_check;
} run = {1, PLAIN_OR_SANITIZED(4, 1), SLICE_STEPS_PER_CHECK};

START_TEST(nothing_acknowledged_is_lost)
{
    struct happenings happened = {0};
    for (uint64_t seed = run.first; seed < run.first + run.count; seed++) {
        fprintf(stderr, "simulate %" PRIu64 " 1 %" PRIu32 "\n", seed, run.steps_per_check);
        simulate(seed, run.steps_per_check, &happened);
    }
    printf("%" PRIu64 " crash points, %" PRIu64 " of them in recovery; %" PRIu64
           " commits and %" PRIu64 " snapshots, through %" PRIu64 " power cuts, %" PRIu64
           " kills, %" PRIu64 " failed steps and %" PRIu64 " full disks\n",
           happened.crash_points, happened.crashes_in_recovery, happened.commits,
           happened.snapshots, happened.power_cuts, happened.kills, happened.failed_steps,
           happened.full_disks);
    ck_assert(happened.crash_points > 0 && happened.commits > 0);
}
END_TEST

START_TEST(a_seed_replays_exactly)
{
    struct happenings runs[3] = {0};
    simulate(run.first, 64, &runs[0]);
    simulate(run.first + 1, 64, &runs[1]);
    simulate(run.first, 64, &runs[2]);
    ck_assert_mem_eq(&runs[0], &runs[2], sizeof *runs);
    ck_assert_uint_ne(runs[0].trace, runs[1].trace);
}
END_TEST

static void add_slice(TCase *tests)
{
    tcase_add_test(tests, nothing_acknowledged_is_lost);
    tcase_add_test(tests, a_seed_replays_exactly);
}

static void add_long_run(TCase *tests)
{
    tcase_set_timeout(tests, 0);
    tcase_add_test(tests, nothing_acknowledged_is_lost);
}

int main(int count, char **arguments)
{
    if (count < 3)
        return run_tests("simulation", add_slice);
    run.first = strtoull(arguments[1], NULL, 10);
    run.count = strtoull(arguments[2], NULL, 10);
    run.steps_per_check = count > 3 ? (uint32_t)strtoul(arguments[3], NULL, 10) : 1;
    return run_tests("simulation", add_long_run);
}
