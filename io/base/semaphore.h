/* Waiting for a semaphore by the monotonic clock. */
#pragma once

#include <semaphore.h>

#include "io/base/clock.h"

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

/* False if the time came first, or a signal did. */
static inline bool semaphore_wait_until(sem_t *semaphore, uint64_t until_us)
{
    struct timespec until = timespec_of_us(until_us);
    if (sem_clockwait(semaphore, CLOCK_MONOTONIC, &until) != 0)
        return false;
#ifdef __SANITIZE_THREAD__
    /* The sanitizer sees `sem_post`, but not this kind of wait. */
    __tsan_acquire(semaphore);
#endif
    return true;
}
