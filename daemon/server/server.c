#include "daemon/server/server.h"

#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include "daemon/server/listener.h"
#include "daemon/server/peers.h"
#include "daemon/server/ring_guard.h"
#include "daemon/server/supervisor.h"
#include "ipc/varlink/wire.h"

/* Workers set timers without telling the loop, so while any is busy it looks this often. */
#define TICK_US (100 * US_PER_MS)
/* While a private daemon finishes its maintenance, its client is waiting. */
#define FINAL_TICK_MS 1
/* After this, a searcher that is slow to take its reply no longer keeps the daemon from stopping.
 */
#define STOP_GRACE_US US_PER_SECOND
#define EVENTS_AT_ONCE 64
/* So that a flood of connections to one socket cannot keep the loop from all else. */
#define ACCEPTS_AT_ONCE 64

struct server {
    struct service service;
    struct listeners listeners;
    struct peers peers;
    struct supervisor supervisor;
    int epoll;
    int signals;
    int wake;
    uint64_t rearm_at_us;
    bool stopping;
    uint64_t stopped_us;
};

static void accept_peers(struct server *server, struct listener *listener)
{
    int fd = 0;
    for (int count = 0; count < ACCEPTS_AT_ONCE && fd >= 0; count++) {
        fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC);
        if (fd >= 0)
            peers_add(&server->peers, fd, listener->only_reads);
    }
    /* Out of descriptors, it waits for the next tick rather than spin. */
    listener->is_armed = (fd >= 0 || errno == EAGAIN) &&
                         epoll_arm(server->epoll, EPOLL_CTL_MOD, listener->fd, listener);
}

/* Calls that have arrived still get their replies. */
static void stop(struct server *server)
{
    server->stopping = true;
    server->stopped_us = monotonic_us();
    supervisor_stop(&server->supervisor);
    /* A passed socket stays open in the service manager, and so would stay in the loop. */
    for (size_t i = 0; i < server->listeners.count; i++)
        epoll_ctl(server->epoll, EPOLL_CTL_DEL, server->listeners.items[i].fd, NULL);
    listeners_stop(&server->listeners);
    catalog_stop(&server->service.catalog);
    peers_shut(&server->peers, NEVER, SHUT_RD);
}

static void answer_signal(struct server *server)
{
    struct signalfd_siginfo signal = {0};
    if (read(server->signals, &signal, sizeof signal) < 0 || signal.ssi_signo != SIGHUP) {
        stop(server);
        return;
    }
    supervisor_begin_reload(&server->supervisor);
    service_reload(&server->service);
    supervisor_end_reload(&server->supervisor);
    epoll_arm(server->epoll, EPOLL_CTL_MOD, server->signals, &server->signals);
}

static void handle(struct server *server, void *source)
{
    for (size_t i = 0; i < MOST_LISTENERS; i++) {
        if (source == &server->listeners.items[i]) {
            accept_peers(server, source);
            return;
        }
    }
    if (source == &server->signals) {
        answer_signal(server);
    } else if (source == &server->wake) {
        eventfd_t count = 0;
        eventfd_read(server->wake, &count);
        epoll_arm(server->epoll, EPOLL_CTL_MOD, server->wake, &server->wake);
    } else {
        peers_serve(&server->peers, source);
    }
}

/* Returns whether any was waiting to be armed again. */
static bool rearm_listeners(struct server *server, uint64_t now_us)
{
    bool is_time = now_us >= server->rearm_at_us;
    if (is_time)
        server->rearm_at_us = now_us + TICK_US;
    bool was_waiting = false;
    for (size_t i = 0; i < server->listeners.count; i++) {
        struct listener *listener = &server->listeners.items[i];
        was_waiting |= !listener->is_armed;
        if (!listener->is_armed && is_time)
            listener->is_armed = epoll_arm(server->epoll, EPOLL_CTL_MOD, listener->fd, listener);
    }
    return was_waiting;
}

static int wait_until(uint64_t at_us)
{
    if (at_us == NEVER)
        return WAIT_FOR_EVER;
    uint64_t wait_ms = (at_us - LESSER(at_us, monotonic_us())) / US_PER_MS + 1;
    return (int)LESSER(wait_ms, INT_MAX);
}

/* Returns how long the loop may sleep before the next tick, or 0 when it is time to exit. */
static int tick(struct server *server)
{
    struct catalog *catalog = &server->service.catalog;
    uint64_t now_us = monotonic_us();

    if (server->stopping && now_us - server->stopped_us >= STOP_GRACE_US)
        peers_cut_off_searchers(&server->peers);
    /* These come before the catalog, which then shows whatever a worker did before it finished. */
    unsigned connections = server->service.connections;
    bool is_busy = server->peers.busy > 0;
    uint64_t expiry_us = peers_shut(&server->peers, now_us, SHUT_RDWR);
    struct catalog_census census = catalog_tick(catalog);
    if (connections == 0 && server->stopping)
        return 0;
    if (connections == 0 && catalog->only_name)
        return catalog_is_quiet(catalog) ? 0 : FINAL_TICK_MS;
    is_busy |= rearm_listeners(server, now_us);
    uint64_t work_at_us =
        GREATER(is_busy ? 0 : LESSER(census.next_tick_us, expiry_us), now_us + TICK_US);
    uint64_t report_at_us = supervisor_tick(&server->supervisor, &census, connections);
    return wait_until(LESSER(work_at_us, report_at_us));
}

static void run_loop(struct server *server)
{
    for (int sleep_ms = tick(server); sleep_ms != 0; sleep_ms = tick(server)) {
        struct epoll_event events[EVENTS_AT_ONCE];
        int count = epoll_wait(server->epoll, events, EVENTS_AT_ONCE, sleep_ms);
        for (int i = 0; i < count; i++)
            handle(server, events[i].data.ptr);
    }
}

/* A private daemon has no file to reload, and goes with its client's terminal. */
static sigset_t block_signals(bool is_private)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    if (!is_private)
        sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    /* With these ignored, a closed log or a limit on file size is an error like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return signals;
}

static varve_status open_events(struct server *server, const sigset_t *signals, varve_error *err)
{
    server->epoll = epoll_create1(EPOLL_CLOEXEC);
    server->signals = signalfd(-1, signals, SFD_CLOEXEC);
    server->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (server->epoll < 0 || server->signals < 0 || server->wake < 0 ||
        !epoll_arm(server->epoll, EPOLL_CTL_ADD, server->signals, &server->signals) ||
        !epoll_arm(server->epoll, EPOLL_CTL_ADD, server->wake, &server->wake))
        return fail_system(err, errno, "cannot set up the event loop");

    server->peers = (struct peers){
        .service = &server->service,
        .epoll = server->epoll,
        .wake = server->wake,

        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    return task_pool_new(MAX_CONNECTIONS + MAX_SEARCH_CONNECTIONS, &server->peers.workers, err);
}

static varve_status go_public(struct server *server, varve_error *err)
{
    struct catalog *catalog = &server->service.catalog;
    double group = server->service.settings.numbers[SETTING_WRITE_GROUP];
    TRY(listeners_open(&server->listeners, &catalog->root,
                       group == NO_GROUP ? GROUP_OF_ROOT : (gid_t)group, err));
    for (size_t i = 0; i < server->listeners.count; i++) {
        struct listener *listener = &server->listeners.items[i];
        listener->is_armed = epoll_arm(server->epoll, EPOLL_CTL_ADD, listener->fd, listener);
        if (!listener->is_armed)
            return fail_system(err, errno, "cannot set up the event loop");
    }
    supervisor_start(&server->supervisor);
    catalog_visit_all(catalog);
    return VARVE_OK;
}

static void server_clear(struct server *server)
{
    task_pool_free(server->peers.workers);
    service_stop(&server->service);
    listeners_clear(&server->listeners);
    directory_clear(&server->service.catalog.root.directory);
    close_descriptor(&server->epoll);
    close_descriptor(&server->signals);
    close_descriptor(&server->wake);
}

varve_status server_run(const struct server_options *options, varve_error *err)
{
    sigset_t signals = block_signals(options->private_index != NULL);
    ring_guard_start();
    SCOPED(server) server = {.listeners = LISTENERS_CLOSED, .epoll = -1, .signals = -1, .wake = -1};
    TRY(service_open(&server.service, &options->settings, &options->sources, options->private_index,
                     err));
    TRY(open_events(&server, &signals, err));
    if (options->private_index)
        peers_add(&server.peers, STDIN_FILENO, false);
    else
        TRY(go_public(&server, err));
    run_loop(&server);
    return VARVE_OK;
}
