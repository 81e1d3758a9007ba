/* The two clocks: one that measures waits, and one that dates things for people. */
#pragma once

#include <stdint.h>
#include <time.h>

#define US_PER_MS UINT64_C(1000)
#define US_PER_SECOND UINT64_C(1000000)
#define NEVER UINT64_MAX

static inline uint64_t clock_read_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * US_PER_SECOND + (uint64_t)now.tv_nsec / 1000;
}

static inline uint64_t monotonic_us(void)
{
    return clock_read_us(CLOCK_MONOTONIC);
}

static inline uint64_t wall_clock_us(void)
{
    return clock_read_us(CLOCK_REALTIME);
}

static inline struct timespec timespec_of_us(uint64_t us)
{
    return (struct timespec){(time_t)(us / US_PER_SECOND), (long)(us % US_PER_SECOND * 1000)};
}
