/* The daemon's histograms of how long things took, over its life or over an interval. */
#pragma once

#include "io/json/tree.h"

#define MOST_BUCKETS 32

/* In the order that people see them. */
enum event {
    EVENT_COMMIT,
    EVENT_WAIT,
    EVENT_STAGE,
    EVENT_BUILD,
    EVENT_STALL,
    EVENT_SYNC,
    EVENT_SEARCH,
    EVENT_MERGE,
    EVENT_COMPACTION,
    EVENT_FOLD,
    EVENT_EXPIRY,
    EVENT_EVACUATION,
    EVENT_PUBLISH,
    EVENT_PINS,
    EVENT_RETIRE,
    EVENT_KINDS,
};

extern const char *const event_names[EVENT_KINDS];

struct timing {
    uint64_t count;
    uint64_t sum_us;
    uint64_t amount;
    uint64_t buckets[MOST_BUCKETS];
};

struct timings {
    /* Each bucket's greatest time. The last bucket in use has no bound, and a zero here. */
    uint64_t bounds_us[MOST_BUCKETS];
    struct timing of[EVENT_KINDS];
};

/* False, with all zeros, if the status has no "activity". */
bool timings_read(struct timings *timings, const struct json *status);

void timings_add(struct timings *sum, const struct timings *more);

/* False, with nothing changed, if a count has gone down since `earlier`. */
bool timings_subtract(struct timings *timings, const struct timings *earlier);

/* An estimate, which takes times to be spread evenly over their bucket. 0 if there are none. */
uint64_t timings_percentile_us(const struct timings *timings, enum event event, unsigned percent);
