/* What every benchmark program shares. They end at the first failure, so that the harness never
 * takes a figure from work that went wrong. */
#pragma once

#include <err.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#include <varve/error.h>

#define TOP_HITS 10

static inline uint64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * UINT64_C(1000000000) + (uint64_t)now.tv_nsec;
}

static inline void must(varve_status status, const varve_error *error)
{
    if (status != VARVE_OK)
        errx(EXIT_FAILURE, "%s", error->message);
}
