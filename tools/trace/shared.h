/* What the BPF program and the tracer both read. */
#pragma once

#include <linux/types.h>

#define INDEX_NAME_BYTES 256
#define EVENT_NAME_BYTES 16
/* Bucket N holds the times that take N bits, in microseconds. The last holds longer ones too. */
#define TRACE_BUCKETS 36

/* Padded with zeros, since it is a map's key. */
struct event_kind {
    char index[INDEX_NAME_BYTES];
    /* Empty if the daemon's page that holds it was not in memory. */
    char name[EVENT_NAME_BYTES];
    /* The probe's place in the tracer's list. */
    __u64 probe;
};

struct tally {
    __u64 sum_us;
    __u64 amount;
    __u64 buckets[TRACE_BUCKETS];
};

struct slow_event {
    struct event_kind kind;
    /* On the monotonic clock. */
    __u64 ended_ns;
    __u64 duration_us;
    __u64 amount;
};

struct control {
    __u64 slow_us;
    /* Slow events that found the queue full. They are still in their tally. */
    __u64 unlisted;
    /* Events that found no room for a new tally. */
    __u64 uncounted;
};
