/* The BPF program: loading it, attaching it to a daemon, and reading what it has counted. */
#pragma once

#include <sys/types.h>

#include "io/base/buffer.h"
#include "tools/trace/shared.h"

#define PROBE_COUNT 11

struct probe {
    const char *name;
    /* What its amount counts; NULL if nothing. */
    const char *unit;
};

/* In the order that people see them. */
extern const struct probe probe_list[PROBE_COUNT];

struct probes {
    struct bpf_object *object;
    struct bpf_link *links[PROBE_COUNT];
    struct ring_buffer *queue;
    /* Of struct slow_event: those that `probes_take_slow_events` last found. */
    struct buffer slow_events;
};

varve_status probes_load(struct probes *probes, uint64_t slow_us, varve_error *err);
varve_status probes_attach(struct probes *probes, pid_t pid, varve_error *err);
void probes_clear(struct probes *probes);

/* Readable while slow events are queued. */
int probes_queue_fd(const struct probes *probes);
varve_status probes_take_slow_events(struct probes *probes, varve_error *err);

struct histogram {
    struct event_kind kind;
    struct tally tally;
};

/* All that has been counted since the probes were attached. */
struct counts {
    /* Of struct histogram, by index and then by probe. */
    struct buffer histograms;
    struct control control;
};

varve_status probes_read(const struct probes *probes, struct counts *counts, varve_error *err);
void counts_clear(struct counts *counts);

int compare_histograms(const void *a, const void *b);
