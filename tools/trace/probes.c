#include "tools/trace/probes.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "tools/trace/privilege.h"

#define MOST_EVENTS_AT_ONCE 4096

extern const char bpf_program_start[];
extern const char bpf_program_end[];

const struct probe probe_list[PROBE_COUNT] = {
    {"commit", "operation"}, {"wait", NULL},    {"stage", "operation"}, {"build", "byte"},
    {"stall", NULL},         {"sync", "byte"},  {"publish", NULL},      {"pins", "pin"},
    {"retire", "file"},      {"search", "hit"}, {"job", "byte"},
};

static const __u32 only_key = 0;

static struct bpf_map *map_of(const struct probes *probes, const char *name)
{
    return bpf_object__find_map_by_name(probes->object, name);
}

/* A negative answer ends the round, or a busy daemon could keep it going for ever. */
static int keep_slow_event(void *context, void *event, size_t size)
{
    struct buffer *events = context;
    buffer_append(events, event, size);
    return BUFFER_COUNT(events, struct slow_event) < MOST_EVENTS_AT_ONCE ? 0 : -EAGAIN;
}

varve_status probes_load(struct probes *probes, uint64_t slow_us, varve_error *err)
{
    /* Its own advice on a refusal is about other causes. */
    libbpf_set_print(NULL);
    size_t size = (uintptr_t)bpf_program_end - (uintptr_t)bpf_program_start;
    probes->object = bpf_object__open_mem(bpf_program_start, size, NULL);
    if (!probes->object || bpf_object__load(probes->object) != 0)
        return fail_to_trace(err, errno, "load a BPF program");
    struct control control = {.slow_us = slow_us};
    if (bpf_map__update_elem(map_of(probes, "controls"), &only_key, sizeof only_key, &control,
                             sizeof control, BPF_ANY) != 0)
        return fail_to_trace(err, errno, "write to a BPF map");
    probes->queue = ring_buffer__new(bpf_map__fd(map_of(probes, "slow_events")), keep_slow_event,
                                     &probes->slow_events, NULL);
    return probes->queue ? VARVE_OK : fail_to_trace(err, errno, "map a BPF queue");
}

varve_status probes_attach(struct probes *probes, pid_t pid, varve_error *err)
{
    /* This path reaches the program that runs, in a container or after an upgrade too. */
    char path[32];
    char what[48];
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    snprintf(what, sizeof what, "attach to pid %d", pid);
    AUTO_CLOSE int readable = open(path, O_RDONLY | O_CLOEXEC);
    if (readable < 0)
        return fail_to_trace(err, errno, what);
    struct bpf_program *program = bpf_object__find_program_by_name(probes->object, "on_event");
    for (size_t i = 0; i < PROBE_COUNT; i++) {
        struct bpf_usdt_opts options = {.sz = sizeof options, .usdt_cookie = i};
        const char *name = probe_list[i].name;
        probes->links[i] = bpf_program__attach_usdt(program, pid, path, "varve", name, &options);
        if (!probes->links[i] && errno == ENOENT)
            return fail(err, VARVE_NOT_FOUND,
                        "pid %d has no probe varve:%s; it is not varved, or was built without "
                        "the Meson option `probes`",
                        pid, name);
        if (!probes->links[i])
            return fail_to_trace(err, errno, what);
    }
    return VARVE_OK;
}

void probes_clear(struct probes *probes)
{
    for (size_t i = 0; i < PROBE_COUNT; i++)
        bpf_link__destroy(probes->links[i]);
    ring_buffer__free(probes->queue);
    bpf_object__close(probes->object);
    buffer_clear(&probes->slow_events);
}

int probes_queue_fd(const struct probes *probes)
{
    return ring_buffer__epoll_fd(probes->queue);
}

varve_status probes_take_slow_events(struct probes *probes, varve_error *err)
{
    buffer_reset(&probes->slow_events);
    ring_buffer__consume(probes->queue);
    return buffer_check(&probes->slow_events, err);
}

int compare_histograms(const void *a, const void *b)
{
    const struct event_kind *first = &((const struct histogram *)a)->kind;
    const struct event_kind *second = &((const struct histogram *)b)->kind;
    int order = strcmp(first->index, second->index);
    if (order == 0)
        order = ORDER(first->probe, second->probe);
    return order != 0 ? order : strcmp(first->name, second->name);
}

varve_status probes_read(const struct probes *probes, struct counts *counts, varve_error *err)
{
    const struct bpf_map *tallies = map_of(probes, "tallies");
    struct histogram each;
    /* No tally is ever removed, so the walk meets each once. */
    for (const struct event_kind *last = NULL;
         bpf_map__get_next_key(tallies, last, &each.kind, sizeof each.kind) == 0;
         last = &each.kind) {
        if (bpf_map__lookup_elem(tallies, &each.kind, sizeof each.kind, &each.tally,
                                 sizeof each.tally, 0) != 0)
            return fail_to_trace(err, errno, "read a BPF map");
        BUFFER_PUSH(&counts->histograms, each);
    }
    if (errno != ENOENT ||
        bpf_map__lookup_elem(map_of(probes, "controls"), &only_key, sizeof only_key,
                             &counts->control, sizeof counts->control, 0) != 0)
        return fail_to_trace(err, errno, "read a BPF map");
    buffer_sort(&counts->histograms, sizeof each, compare_histograms);
    return buffer_check(&counts->histograms, err);
}

void counts_clear(struct counts *counts)
{
    buffer_clear(&counts->histograms);
}
