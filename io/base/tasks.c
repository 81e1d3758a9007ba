#include "io/base/tasks.h"

#include <sched.h>
#include <sys/resource.h>

struct task_pool {
    pthread_mutex_t lock;
    pthread_cond_t finished;
    struct task *queue;
    /* Newest first, so that a light load stays on one thread whose caches are warm. */
    struct sleeper *sleepers;
    bool stopping;
    unsigned thread_count;
    unsigned most_threads;
    int priority;
    pthread_t threads[];
};

struct sleeper {
    pthread_cond_t wake;
    bool woken;
    struct sleeper *next;
};

/* Called, and returns, with the lock held. */
static void run_task(struct task_pool *pool, struct task *task)
{
    bool detached = task->detached;
    task->state = TASK_RUNNING;
    pthread_mutex_unlock(&pool->lock);
    task->run(task->argument);
    pthread_mutex_lock(&pool->lock);
    if (detached)
        return;
    task->state = TASK_IDLE;
    pthread_cond_broadcast(&pool->finished);
}

static void sleep_until_woken(struct task_pool *pool)
{
    struct sleeper sleeper = {PTHREAD_COND_INITIALIZER, false, pool->sleepers};
    pool->sleepers = &sleeper;
    while (!sleeper.woken)
        pthread_cond_wait(&sleeper.wake, &pool->lock);
    pthread_cond_destroy(&sleeper.wake);
} // NOLINT(clang-analyzer-core.StackAddressEscape): wake_one has unlinked the sleeper.

static bool wake_one(struct task_pool *pool)
{
    struct sleeper *sleeper = pool->sleepers;
    if (!sleeper)
        return false;
    pool->sleepers = sleeper->next;
    sleeper->woken = true;
    pthread_cond_signal(&sleeper->wake);
    return true;
}

static void *work(void *argument)
{
    struct task_pool *pool = argument;
    /* On Linux this concerns the calling thread alone. */
    setpriority(PRIO_PROCESS, 0, pool->priority);
    LOCKED(&pool->lock);
    while (pool->queue || !pool->stopping) {
        struct task *task = pool->queue;
        if (task) {
            pool->queue = task->next;
            run_task(pool, task);
        } else {
            sleep_until_woken(pool);
        }
    }
    return NULL;
}

static int add_thread(struct task_pool *pool)
{
    int error = pthread_create(&pool->threads[pool->thread_count], NULL, work, pool);
    pool->thread_count += error == 0;
    return error;
}

varve_status task_pool_new(unsigned most_threads, struct task_pool **pool, varve_error *err)
{
    return task_pool_new_polite(most_threads, 0, pool, err);
}

varve_status task_pool_new_polite(unsigned most_threads, int niceness, struct task_pool **out,
                                  varve_error *err)
{
    AUTO_FREE struct task_pool *pool = calloc(1, sizeof *pool + most_threads * sizeof(pthread_t));
    if (!pool)
        return fail_memory(err);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->finished, NULL);
    pool->most_threads = most_threads;
    pool->priority = getpriority(PRIO_PROCESS, 0) + niceness;
    /* With one thread from the start, a failure to add more only makes tasks queue. */
    int error = add_thread(pool);
    if (error)
        return fail_system(err, error, "cannot start a thread");
    *out = TAKE(pool);
    return VARVE_OK;
}

void task_pool_free(struct task_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    while (wake_one(pool))
        continue;
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    free(pool);
}

/* The link that points at `task`; for NULL, the end of the queue. */
static struct task **link_to(struct task_pool *pool, const struct task *task)
{
    struct task **link = &pool->queue;
    while (*link != task)
        link = &(*link)->next;
    return link;
}

/* The caller holds the lock. Returns whether a thread is free to take it. */
static bool enqueue(struct task_pool *pool, struct task *task)
{
    task->state = TASK_QUEUED;
    task->next = NULL;
    *link_to(pool, NULL) = task;
    return wake_one(pool) ||
           (!pool->stopping && pool->thread_count < pool->most_threads && add_thread(pool) == 0);
}

/* The caller holds the lock. With `takes_it`, it runs the task itself unless another thread has
 * begun. */
static void finish(struct task_pool *pool, struct task *task, bool takes_it)
{
    if (takes_it && task->state == TASK_QUEUED) {
        *link_to(pool, task) = task->next;
        run_task(pool, task);
    }
    while (task->state != TASK_IDLE)
        pthread_cond_wait(&pool->finished, &pool->lock);
}

void task_start(struct task_pool *pool, struct task *task)
{
    if (!pool) {
        task->run(task->argument);
        return;
    }
    LOCKED(&pool->lock);
    enqueue(pool, task);
}

void task_wait(struct task_pool *pool, struct task *task)
{
    if (!pool)
        return;
    LOCKED(&pool->lock);
    finish(pool, task, true);
}

bool task_withdraw(struct task_pool *pool, struct task *task)
{
    LOCKED(&pool->lock);
    if (task->state != TASK_QUEUED)
        return false;
    *link_to(pool, task) = task->next;
    task->state = TASK_IDLE;
    return true;
}

void task_hand_over(struct task_pool *pool, void (*run)(void *argument), void *argument)
{
    if (!pool) {
        run(argument);
        return;
    }
    struct task task = {.run = run, .argument = argument};
    LOCKED(&pool->lock);
    bool has_thread = enqueue(pool, &task);
    finish(pool, &task, !has_thread);
}

unsigned processor_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}
