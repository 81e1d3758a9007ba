/* varve-trace: attaches to a daemon, and reports until a signal, the time allowed or the daemon's
 * own end stops it. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "io/base/clock.h"
#include "tools/cli/print.h"
#include "tools/trace/report.h"
#include "tools/trace/target.h"

#define EXIT_USAGE 2

struct trace {
    struct probes probes;
    struct target target;
    struct audience audience;
    int signal_fd;
    /* What the last report covered, and when it was made. */
    struct counts reported;
    uint64_t reported_us;
};

static void trace_clear(struct trace *trace)
{
    probes_clear(&trace->probes);
    target_clear(&trace->target);
    counts_clear(&trace->reported);
    close_descriptor(&trace->signal_fd);
}

static varve_status catch_signals(struct trace *trace, varve_error *err)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    trace->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
    return trace->signal_fd < 0 ? fail_system(err, errno, "cannot catch signals") : VARVE_OK;
}

static varve_status print_slow_events(struct trace *trace, varve_error *err)
{
    const struct buffer *events = &trace->probes.slow_events;
    TRY(probes_take_slow_events(&trace->probes, err));
    SCOPED(buffer) out = {0};
    for (size_t i = 0; i < BUFFER_COUNT(events, struct slow_event); i++)
        write_slow_event(&out, &BUFFER_ITEMS(events, struct slow_event)[i], &trace->audience);
    return print_buffer(&out, err);
}

static varve_status print_counts(struct trace *trace, varve_error *err)
{
    SCOPED(counts) counts = {0};
    SCOPED(buffer) out = {0};
    TRY(probes_read(&trace->probes, &counts, err));
    uint64_t now_us = monotonic_us();
    write_counts(&out, &counts, &trace->reported, now_us - trace->reported_us, &trace->audience);
    counts_clear(&trace->reported);
    trace->reported = counts;
    trace->reported_us = now_us;
    counts = (struct counts){0};
    return print_buffer(&out, err);
}

static uint64_t after(uint64_t time_us, uint64_t span_us)
{
    return span_us == NEVER ? NEVER : time_us + span_us;
}

static varve_status wait_for_news(struct trace *trace, uint64_t until_us, bool *must_stop,
                                  varve_error *err)
{
    struct pollfd sources[] = {
        {.fd = trace->target.exit_fd, .events = POLLIN},
        {.fd = trace->signal_fd, .events = POLLIN},
        {.fd = probes_queue_fd(&trace->probes), .events = POLLIN},
    };
    uint64_t now_us = monotonic_us();
    struct timespec wait = timespec_of_us(until_us - LESSER(until_us, now_us));
    if (ppoll(sources, COUNT_OF(sources), until_us == NEVER ? NULL : &wait, NULL) < 0 &&
        errno != EINTR)
        return fail_system(err, errno, "cannot wait for events");
    if (sources[0].revents)
        print_message("varve-trace: the daemon has ended");
    *must_stop = sources[0].revents || sources[1].revents;
    return VARVE_OK;
}

static varve_status follow(struct trace *trace, const struct arguments *arguments, varve_error *err)
{
    trace->reported_us = monotonic_us();
    uint64_t end_us = after(trace->reported_us, arguments->duration_us);
    uint64_t report_us = after(trace->reported_us, arguments->interval_us);
    for (;;) {
        bool must_stop = false;
        TRY(wait_for_news(trace, LESSER(end_us, report_us), &must_stop, err));
        TRY(print_slow_events(trace, err));
        uint64_t now_us = monotonic_us();
        if (must_stop || now_us >= end_us)
            return print_counts(trace, err);
        if (now_us < report_us)
            continue;
        TRY(print_counts(trace, err));
        report_us += round_up(now_us - report_us + 1, arguments->interval_us);
    }
}

static varve_status run(const struct arguments *arguments, varve_error *err)
{
    if (arguments->answer) {
        TRY(print_line(bytes_of(arguments->answer), err));
        return print_flush(err);
    }
    SCOPED(trace) trace = {.target.exit_fd = -1, .signal_fd = -1};
    /* First, so that a user without the privilege hears of that before anything else. */
    TRY(probes_load(&trace.probes, arguments->slow_us, err));
    TRY(target_find(&trace.target, arguments, err));
    TRY(probes_attach(&trace.probes, trace.target.pid, err));
    TRY(catch_signals(&trace, err));
    trace.audience = (struct audience){arguments->json, trace.target.index};
    print_message("varve-trace: attached to pid %d; Ctrl-C stops", trace.target.pid);
    return follow(&trace, arguments, err);
}

int main(int argc, char **argv)
{
    struct arguments arguments;
    varve_error err = {0};
    bool is_understood = arguments_parse(&arguments, argc, argv, &err) == VARVE_OK;
    if (is_understood && run(&arguments, &err) == VARVE_OK)
        return EXIT_SUCCESS;
    if (arguments.json)
        print_json_error(&err, NULL);
    print_message("varve-trace: %s", err.message);
    if (is_understood)
        return EXIT_FAILURE;
    print_message("Run `varve-trace --help` for the usage.");
    return EXIT_USAGE;
}
