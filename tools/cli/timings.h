/* The daemon's histograms of how long things took, over its life or over an interval. */
#pragma once

#include "io/json/tree.h"
#include "io/report/events.h"

#define MOST_BUCKETS 32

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
