/* How long an index's events take. Each is tallied for `status`, and fires a USDT probe. Every
 * function here accepts NULL, and then measures nothing. */
#pragma once

#include <stdatomic.h>

#include "io/base/buffer.h"
#include "io/base/clock.h"
#include "io/report/events.h"

enum mishap {
    MISHAP_FAILED_COMMIT,
    MISHAP_REJECTED_OPERATION,
    MISHAP_FAILED_JOB,
    MISHAP_COUNT,
};

#define TALLY_BOUNDS 21

struct tally {
    _Atomic uint64_t sum_us;
    _Atomic uint64_t amount;
    _Atomic uint64_t buckets[TALLY_BOUNDS + 1];
};

struct meters {
    const char *index;
    struct tally tallies[EVENT_KINDS];
    _Atomic uint64_t mishaps[MISHAP_COUNT];
};

static inline uint64_t meters_start(const struct meters *meters)
{
    return meters ? monotonic_us() : 0;
}

void meters_record(struct meters *meters, enum event event, uint64_t started_us, uint64_t amount);

static inline void meters_count(struct meters *meters, enum mishap mishap, uint64_t count)
{
    if (meters && count > 0)
        atomic_fetch_add_explicit(&meters->mishaps[mishap], count, memory_order_relaxed);
}

void meters_reset(struct meters *meters);

/* The member "activity" of a status, after a comma. */
void meters_write_json(const struct meters *meters, struct buffer *out);
