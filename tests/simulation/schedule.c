#include "tests/simulation/schedule.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "io/base/clock.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#define MOST_ACTORS 16
#define STACK_BYTES (2 * MIB)
#define FIRST_TIME_US (1000 * US_PER_SECOND)
#define WALL_CLOCK_AHEAD_US (1700000000 * US_PER_SECOND)
#define LONGEST_TICK_US 200

struct actor {
    void (*run)(void *context);
    void *context;
    ucontext_t place;
    void *stack;
    size_t stack_bytes;
    bool has_ended;
    /* Unless NULL, the mutex, condition or actor that it waits for, until `wakes_us`. */
    const void *waits_for;
    uint64_t wakes_us;
    /* Some actors are slow for all their life, which is how the rare orders come about. */
    uint32_t speed;
};

static struct {
    uint64_t random;
    uint64_t now_us;
    bool is_held;
    /* One yield in so many gives another actor its turn. */
    uint32_t patience;
    struct actor *actors[MOST_ACTORS];
    struct actor *running;
    /* The thread's own stack, on which the choices are made. */
    struct actor chooser;
} schedule;

uint64_t simulated_boot;

void schedule_start(uint64_t seed)
{
    memset(&schedule, 0, sizeof schedule);
    schedule.random = seed;
    schedule.now_us = FIRST_TIME_US;
    schedule.patience = 1U << random_below(&schedule.random, 5);
}

/* The sanitizer must be told which stack is in use. */
static void arrive(void *saved)
{
#ifdef __SANITIZE_ADDRESS__
    const void *from = NULL;
    size_t from_bytes = 0;
    __sanitizer_finish_switch_fiber(saved, &from, &from_bytes);
    if (schedule.running) {
        schedule.chooser.stack = (void *)from;
        schedule.chooser.stack_bytes = from_bytes;
    }
#endif
    (void)saved;
}

static void switch_actors(struct actor *from, struct actor *to)
{
    void *saved = NULL;
    schedule.running = to == &schedule.chooser ? NULL : to;
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(from->has_ended ? NULL : &saved, to->stack, to->stack_bytes);
#endif
    /* Not swapcontext, which the sanitizer intercepts to clear all of a stack's shadow. */
    volatile bool has_left = false;
    getcontext(&from->place);
    if (!has_left) {
        has_left = true;
        setcontext(&to->place);
    }
    arrive(saved);
}

static void wait_for(const void *what, uint64_t until_us)
{
    struct actor *actor = schedule.running;
    REQUIRE(actor && !schedule.is_held, "a wait that nothing could end");
    actor->waits_for = what;
    actor->wakes_us = until_us;
    switch_actors(actor, &schedule.chooser);
    actor->waits_for = NULL;
}

static void wake(const void *what)
{
    for (size_t i = 0; i < MOST_ACTORS; i++)
        if (schedule.actors[i] && schedule.actors[i]->waits_for == what)
            schedule.actors[i]->wakes_us = 0;
}

static void run_actor(void)
{
    arrive(NULL);
    struct actor *actor = schedule.running;
    actor->run(actor->context);
    actor->has_ended = true;
    wake(actor);
    wait_for(NULL, NEVER);
}

struct actor *actor_start(void (*run)(void *context), void *context)
{
    struct actor **slot = schedule.actors;
    while (*slot)
        slot++;
    struct actor *actor = *slot = calloc(1, sizeof *actor);
    REQUIRE(actor && slot + 1 < schedule.actors + MOST_ACTORS, "too many actors");
    *actor = (struct actor){
        .run = run,
        .context = context,
        .stack =
            mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
        .stack_bytes = STACK_BYTES,
        .speed = 1U << 2 * random_below(&schedule.random, 3),
    };
    getcontext(&actor->place);
    actor->place.uc_stack = (stack_t){.ss_sp = actor->stack, .ss_size = STACK_BYTES};
    makecontext(&actor->place, run_actor, 0);
    return actor;
}

void actor_join(struct actor *actor)
{
    while (!actor->has_ended)
        wait_for(actor, NEVER);
    for (size_t i = 0; i < MOST_ACTORS; i++)
        if (schedule.actors[i] == actor)
            schedule.actors[i] = NULL;
#ifdef __SANITIZE_ADDRESS__
    /* Its last frames never returned, and a file may be mapped here next. */
    ASAN_UNPOISON_MEMORY_REGION(actor->stack, STACK_BYTES);
#endif
    munmap(actor->stack, STACK_BYTES);
    free(actor);
}

static struct actor *choose_actor(void)
{
    uint64_t soonest_us = NEVER;
    for (size_t i = 0; i < MOST_ACTORS; i++)
        if (schedule.actors[i])
            soonest_us = LESSER(soonest_us, schedule.actors[i]->wakes_us);
    REQUIRE(soonest_us != NEVER, "a deadlock: every actor waits for another");
    schedule.now_us = GREATER(schedule.now_us, soonest_us);
    struct actor *chosen = NULL;
    uint32_t speeds = 0;
    for (size_t i = 0; i < MOST_ACTORS; i++) {
        struct actor *actor = schedule.actors[i];
        if (!actor || actor->wakes_us > schedule.now_us)
            continue;
        speeds += actor->speed;
        chosen = random_below(&schedule.random, speeds) < actor->speed ? actor : chosen;
    }
    return chosen;
}

void schedule_run(void (*first)(void *context), void *context)
{
    struct actor *actor = actor_start(first, context);
    while (!actor->has_ended)
        switch_actors(&schedule.chooser, choose_actor());
    actor_join(actor);
}

void schedule_yield(void)
{
    if (!schedule.running || schedule.is_held)
        return;
    schedule.now_us += random_below(&schedule.random, LONGEST_TICK_US);
    if (random_below(&schedule.random, schedule.patience) == 0)
        wait_for(NULL, 0);
}

void schedule_sleep(uint64_t us)
{
    wait_for(NULL, schedule.now_us + us);
}

bool schedule_hold(bool holds)
{
    bool was_held = schedule.is_held;
    schedule.is_held = holds;
    return was_held;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker gives these their names.
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
int __real_pthread_mutex_unlock(pthread_mutex_t *mutex);
int __real_open64(const char *path, int flags, ...);

int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex)
{
    schedule_yield();
    while (pthread_mutex_trylock(mutex) != 0)
        wait_for(mutex, NEVER);
    return 0;
}

int __wrap_pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    wake(mutex);
    return __real_pthread_mutex_unlock(mutex);
}

static void wait_for_condition(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t until_us)
{
    __wrap_pthread_mutex_unlock(mutex);
    wait_for(condition, until_us);
    __wrap_pthread_mutex_lock(mutex);
}

int __wrap_pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    wait_for_condition(condition, mutex, NEVER);
    return 0;
}

int __wrap_pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                  clockid_t clock, const struct timespec *until)
{
    (void)clock;
    uint64_t until_us = (uint64_t)until->tv_sec * US_PER_SECOND + (uint64_t)until->tv_nsec / 1000;
    wait_for_condition(condition, mutex, until_us);
    return schedule.now_us >= until_us ? ETIMEDOUT : 0;
}

int __wrap_pthread_cond_broadcast(pthread_cond_t *condition)
{
    wake(condition);
    return 0;
}

int __wrap_usleep(useconds_t us)
{
    schedule_sleep(us);
    return 0;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    *now = timespec_of_us(++schedule.now_us + (clock == CLOCK_REALTIME ? WALL_CLOCK_AHEAD_US : 0));
    return 0;
}

ssize_t __wrap_getrandom(uint8_t *bytes, size_t size, unsigned flags)
{
    (void)flags;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)random_next(&schedule.random);
    return (ssize_t)size;
}

int __wrap_open64(const char *path, int flags, mode_t mode)
{
    if (strcmp(path, "/proc/sys/kernel/random/boot_id") != 0)
        return __real_open64(path, flags, mode);
    int fd = memfd_create("boot", MFD_CLOEXEC);
    REQUIRE(pwrite(fd, &simulated_boot, sizeof simulated_boot, 0) > 0, "cannot make a boot ID");
    return fd;
}
// NOLINTEND(bugprone-reserved-identifier)
