/* Runs several actors on one thread, in an order that a seed decides. The linker sends the
 * product's locks, waits, clocks and random bytes here, so the real code runs unchanged. An actor
 * can be overtaken at every lock, and wherever it calls schedule_yield. Time is simulated, and
 * leaps ahead when all are asleep. */
#pragma once

#include "tests/support/fixture.h"

struct actor;

void schedule_start(uint64_t seed);
/* Runs `first` and all that it starts, until they have ended. A deadlock fails the test. */
void schedule_run(void (*first)(void *context), void *context);

struct actor *actor_start(void (*run)(void *context), void *context);
/* Waits for it to end, and frees it. */
void actor_join(struct actor *actor);

void schedule_yield(void);
void schedule_sleep(uint64_t us);
/* While it is held, the running actor is never overtaken. Returns whether it was held before. */
bool schedule_hold(bool holds);

/* The product reads this as the kernel's boot ID. */
extern uint64_t simulated_boot;
