/* A pool of threads that grows on demand. A task that is waited for before any thread has taken
 * it runs on the waiting thread, so tasks may wait for tasks without deadlock, and with a NULL
 * pool everything runs on the caller's thread, in a repeatable order. */
#pragma once

#include "io/base/cleanup.h"
#include "io/base/error.h"

enum task_state {
    TASK_IDLE,
    TASK_QUEUED,
    TASK_RUNNING,
};

struct task {
    void (*run)(void *argument);
    void *argument;
    /* Nobody waits for it, and the pool does not touch it once `run` has begun. */
    bool detached;
    enum task_state state;
    struct task *next;
};

struct task_pool;

varve_status task_pool_new(unsigned most_threads, struct task_pool **pool, varve_error *err);
/* The same, but its threads are so much nicer than the caller's. */
varve_status task_pool_new_polite(unsigned most_threads, int niceness, struct task_pool **pool,
                                  varve_error *err);
/* Runs what is queued, then ends the threads. */
void task_pool_free(struct task_pool *pool);
DEFINE_AUTO(task_pool, task_pool_free)

void task_start(struct task_pool *pool, struct task *task);
/* Returns at once if the task was never started, or has finished. */
void task_wait(struct task_pool *pool, struct task *task);

/* Takes back a task that no thread has begun, and returns whether it could. */
bool task_withdraw(struct task_pool *pool, struct task *task);

/* Runs it at the priority of the pool's threads, and waits. If all of them are busy, the caller
 * runs it. */
void task_hand_over(struct task_pool *pool, void (*run)(void *argument), void *argument);

/* How many processors this process may use. */
unsigned processor_count(void);
