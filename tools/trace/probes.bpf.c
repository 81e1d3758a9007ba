/* Runs in the kernel at each of the daemon's probes. It counts there, so the histograms stay exact
 * however far the tracer falls behind; only slow events are queued. */
#include <stdbool.h>

#include <linux/bpf.h>
#include <linux/ptrace.h>

#include <bpf/usdt.bpf.h>

#include "tools/trace/shared.h"

#define MOST_TALLIES 16384
#define QUEUE_BYTES (1 << 20)

/* The kernel lets only programs that declare this read a process's memory. */
char licence[] SEC("license") = "GPL";

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct control);
} controls SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MOST_TALLIES);
    __type(key, struct event_kind);
    __type(value, struct tally);
} tallies SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, QUEUE_BYTES);
} slow_events SEC(".maps");

/* The stack has no room for it beside a key. */
static const struct tally empty_tally;

static __always_inline __u32 bucket_of(__u64 us)
{
    __u32 bucket = 0;
    while (bucket < TRACE_BUCKETS - 1 && us >> bucket)
        bucket++;
    return bucket;
}

static __always_inline bool count(const struct slow_event *event)
{
    struct tally *tally = bpf_map_lookup_elem(&tallies, &event->kind);
    if (!tally) {
        bpf_map_update_elem(&tallies, &event->kind, &empty_tally, BPF_NOEXIST);
        tally = bpf_map_lookup_elem(&tallies, &event->kind);
    }
    if (!tally)
        return false;
    __sync_fetch_and_add(&tally->sum_us, event->duration_us);
    __sync_fetch_and_add(&tally->amount, event->amount);
    __sync_fetch_and_add(&tally->buckets[bucket_of(event->duration_us)], 1);
    return true;
}

SEC("usdt")
int BPF_USDT(on_event, const char *index, __u64 duration_us, __u64 amount, const char *name)
{
    __u32 only = 0;
    struct control *control = bpf_map_lookup_elem(&controls, &only);
    if (!control)
        return 0;
    struct slow_event event = {.duration_us = duration_us, .amount = amount};
    event.kind.probe = bpf_usdt_cookie(ctx);
    bpf_probe_read_user_str(event.kind.index, sizeof event.kind.index, index);
    bpf_probe_read_user_str(event.kind.name, sizeof event.kind.name, name);
    if (!count(&event))
        __sync_fetch_and_add(&control->uncounted, 1);
    if (duration_us < control->slow_us)
        return 0;
    event.ended_ns = bpf_ktime_get_ns();
    if (bpf_ringbuf_output(&slow_events, &event, sizeof event, 0) != 0)
        __sync_fetch_and_add(&control->unlisted, 1);
    return 0;
}
