/* The task pool. A fault here tends to show as a hang, which the time limit ends. */
#include <sched.h>
#include <semaphore.h>
#include <sys/resource.h>

#include "io/base/tasks.h"
#include "tests/unit/support.h"

#define THREADS 4

static struct task_pool *pool_of(unsigned threads)
{
    struct task_pool *pool = NULL;
    EXPECT_OK(task_pool_new(threads, &pool, &error));
    return pool;
}

static void count_run(void *runs)
{
    atomic_fetch_add((atomic_uint *)runs, 1);
}

START_TEST(each_start_runs_once)
{
    AUTO(task_pool) *pool = _i > 0 ? pool_of(_i) : NULL;
    struct task tasks[50];
    atomic_uint runs[COUNT_OF(tasks)] = {0};
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        tasks[i] = (struct task){.run = count_run, .argument = &runs[i]};
        task_wait(pool, &tasks[i]);
    }
    for (unsigned round = 1; round <= 100; round++) {
        for (size_t i = 0; i < COUNT_OF(tasks); i++)
            task_start(pool, &tasks[i]);
        for (size_t i = 0, first = random_below(COUNT_OF(tasks)); i < COUNT_OF(tasks); i++) {
            size_t place = (first + i) % COUNT_OF(tasks);
            task_wait(pool, &tasks[place]);
            EXPECT(runs[place] == round, "%u runs in %u rounds", (unsigned)runs[place], round);
        }
    }
}
END_TEST

struct tree {
    struct task_pool *pool;
    unsigned depth;
    unsigned leaves;
};

static void count_leaves(void *argument)
{
    struct tree *tree = argument;
    tree->leaves = tree->depth == 0;
    if (tree->depth == 0)
        return;
    struct tree halves[2];
    struct task tasks[2];
    for (size_t i = 0; i < 2; i++) {
        halves[i] = (struct tree){tree->pool, tree->depth - 1, 0};
        tasks[i] = (struct task){.run = count_leaves, .argument = &halves[i]};
        task_start(tree->pool, &tasks[i]);
    }
    for (size_t i = 0; i < 2; i++) {
        task_wait(tree->pool, &tasks[i]);
        tree->leaves += halves[i].leaves;
    }
}

START_TEST(tasks_may_wait_for_tasks)
{
    AUTO(task_pool) *pool = _i > 0 ? pool_of(_i) : NULL;
    struct tree tree = {pool, 10, 0};
    count_leaves(&tree);
    ck_assert_uint_eq(tree.leaves, 1024);
}
END_TEST

struct gate {
    sem_t arrived;
    sem_t opened;
};

static void wait_at_gate(void *argument)
{
    struct gate *gate = argument;
    sem_post(&gate->arrived);
    sem_wait(&gate->opened);
}

static void note_thread(void *thread)
{
    *(pthread_t *)thread = pthread_self();
}

START_TEST(the_pool_grows_to_its_limit_and_then_the_waiter_works)
{
    AUTO(task_pool) *pool = pool_of(THREADS);
    struct gate gate;
    sem_init(&gate.arrived, 0, 0);
    sem_init(&gate.opened, 0, 0);
    struct task blockers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        blockers[i] = (struct task){.run = wait_at_gate, .argument = &gate};
        task_start(pool, &blockers[i]);
    }
    for (size_t i = 0; i < THREADS; i++)
        sem_wait(&gate.arrived);
    pthread_t thread = 0;
    struct task extra = {.run = note_thread, .argument = &thread};
    task_start(pool, &extra);
    task_wait(pool, &extra);
    ck_assert(pthread_equal(thread, pthread_self()));
    for (size_t i = 0; i < THREADS; i++)
        sem_post(&gate.opened);
    for (size_t i = 0; i < THREADS; i++)
        task_wait(pool, &blockers[i]);
}
END_TEST

static atomic_uint detached_runs;

static void free_own_task(void *task)
{
    free(task);
    detached_runs++;
}

START_TEST(freeing_the_pool_runs_detached_tasks)
{
    struct task_pool *pool = pool_of(2);
    for (int i = 0; i < 500; i++) {
        struct task *task = malloc(sizeof *task);
        EXPECT(task, "out of memory");
        *task = (struct task){.run = free_own_task, .argument = task, .detached = true};
        task_start(pool, task);
    }
    task_pool_free(pool);
    ck_assert_uint_eq(detached_runs, 500);
}
END_TEST

struct errand {
    atomic_bool may_end;
    atomic_bool has_begun;
    int priority;
};

static void run_errand(void *argument)
{
    struct errand *errand = argument;
    errand->priority = getpriority(PRIO_PROCESS, 0);
    atomic_store(&errand->has_begun, true);
    while (!atomic_load(&errand->may_end))
        sched_yield();
}

START_TEST(a_polite_pool_is_nicer_and_never_keeps_a_caller_behind_long_work)
{
    int own = getpriority(PRIO_PROCESS, 0);
    AUTO(task_pool) *pool = NULL;
    EXPECT_OK(task_pool_new_polite(1, 3, &pool, &error));
    struct errand endless = {0};
    struct task busy = {.run = run_errand, .argument = &endless};
    task_start(pool, &busy);
    while (!atomic_load(&endless.has_begun))
        sched_yield();
    ck_assert_int_eq(endless.priority, LESSER(own + 3, 19));
    ck_assert(!task_withdraw(pool, &busy));

    struct errand quick = {.may_end = true};
    struct task queued = {.run = run_errand, .argument = &quick};
    task_start(pool, &queued);
    ck_assert(task_withdraw(pool, &queued) && !quick.has_begun);
    task_hand_over(pool, run_errand, &quick);
    ck_assert(quick.has_begun && quick.priority == own);
    atomic_store(&endless.may_end, true);
    task_wait(pool, &busy);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_polite_pool_is_nicer_and_never_keeps_a_caller_behind_long_work);
    tcase_add_loop_test(tests, each_start_runs_once, 0, THREADS + 1);
    tcase_add_loop_test(tests, tasks_may_wait_for_tasks, 0, THREADS + 1);
    tcase_add_test(tests, the_pool_grows_to_its_limit_and_then_the_waiter_works);
    tcase_add_test(tests, freeing_the_pool_runs_detached_tasks);
}
