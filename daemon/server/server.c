#include "daemon/server/server.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "daemon/server/connection.h"
#include "daemon/server/listener.h"
#include "io/base/clock.h"

#define TICK_MS 100
/* While a private daemon finishes its maintenance, its client is waiting. */
#define FINAL_TICK_MS 1
#define EVENTS_AT_ONCE 64
#define FEWEST_BACKGROUND_THREADS 8

struct peer {
    struct connection connection;
    struct server *server;
    struct task task;
    /* When its open transaction is abandoned; NEVER while a worker has it. */
    _Atomic uint64_t expires_us;
    struct peer *next;
};

struct server {
    const struct server_options *options;
    struct catalog catalog;
    struct listener listener;
    /* One thread for each connection that is being served, since a call may wait for long. */
    struct task_pool *workers;
    int epoll;
    int signals;
    /* Written when the last connection closes. */
    int wake;
    bool is_accepting;
    bool stopping;

    pthread_mutex_t lock;
    struct peer *peers;
    unsigned peer_count;
};

/* The event's data is `source`. It fires once, until it is armed again. */
static bool arm(const struct server *server, int operation, int fd, void *source)
{
    struct epoll_event event = {EPOLLIN | EPOLLONESHOT, {.ptr = source}};
    return epoll_ctl(server->epoll, operation, fd, &event) == 0;
}

static void close_peer(struct peer *peer)
{
    struct server *server = peer->server;
    connection_end_transaction(&peer->connection);
    LOCKED(&server->lock);
    struct peer **link = &server->peers;
    while (*link != peer)
        link = &(*link)->next;
    *link = peer->next;
    connection_clear(&peer->connection);
    free(peer);
    if (--server->peer_count == 0)
        eventfd_write(server->wake, 1);
}

static void serve_peer(void *argument)
{
    struct peer *peer = argument;
    struct connection *connection = &peer->connection;
    bool stays = connection_serve(connection);
    struct server *server = peer->server;
    int fd = connection->wire.fd;
    /* This store and the loop's exchange also order one worker's use of the peer before the next's.
     */
    atomic_store(&peer->expires_us, connection->transaction
                                        ? monotonic_us() + server->options->idle_transaction_us
                                        : NEVER);
    if (!stays || !arm(server, EPOLL_CTL_MOD, fd, peer))
        close_peer(peer);
}

static void refuse_peer(int fd)
{
    static const char reply[] =
        "{\"error\":\"io.varve.Limit\",\"parameters\":{\"message\":"
        "\"the daemon has its limit of " SPELLING_OF(MAX_CONNECTIONS) " connections\"}}";
    send(fd, reply, sizeof reply, MSG_DONTWAIT | MSG_NOSIGNAL);
    close(fd);
}

static void add_peer(struct server *server, int fd)
{
    LOCKED(&server->lock);
    AUTO_FREE struct peer *peer =
        server->peer_count < MAX_CONNECTIONS ? malloc(sizeof *peer) : NULL;
    if (peer)
        *peer = (struct peer){.connection = {.catalog = &server->catalog, .wire = {.fd = fd}},
                              .server = server,
                              .expires_us = NEVER,
                              .next = server->peers};
    if (!peer || !arm(server, EPOLL_CTL_ADD, fd, peer)) {
        refuse_peer(fd);
        return;
    }
    server->peers = TAKE(peer);
    server->peer_count++;
}

static void accept_peers(struct server *server)
{
    int fd = -1;
    while ((fd = accept4(server->listener.fd, NULL, NULL, SOCK_CLOEXEC)) >= 0)
        add_peer(server, fd);
    /* Out of descriptors, it waits for the next tick rather than spin. */
    server->is_accepting =
        errno == EAGAIN && arm(server, EPOLL_CTL_MOD, server->listener.fd, &server->listener);
}

/* A connection that is shut down becomes readable, and its worker then closes it. */
static unsigned shut_peers(struct server *server, uint64_t expired_by_us, int how)
{
    LOCKED(&server->lock);
    for (struct peer *peer = server->peers; peer; peer = peer->next)
        if (atomic_load(&peer->expires_us) <= expired_by_us)
            shutdown(peer->connection.wire.fd, how);
    return server->peer_count;
}

/* Calls that have arrived still get their replies. */
static void stop(struct server *server)
{
    server->stopping = true;
    listener_stop(&server->listener);
    catalog_stop(&server->catalog);
    shut_peers(server, NEVER, SHUT_RD);
}

static void handle(struct server *server, void *source)
{
    if (source == &server->signals) {
        stop(server);
    } else if (source == &server->listener) {
        accept_peers(server);
    } else if (source == &server->wake) {
        eventfd_t count = 0;
        eventfd_read(server->wake, &count);
        arm(server, EPOLL_CTL_MOD, server->wake, &server->wake);
    } else {
        struct peer *peer = source;
        atomic_exchange(&peer->expires_us, NEVER);
        peer->task = (struct task){.run = serve_peer, .argument = peer, .detached = true};
        task_start(server->workers, &peer->task);
    }
}

/* Returns how long the loop may sleep before the next tick, or 0 when it is time to exit. */
static int tick(struct server *server)
{
    bool has_peers = shut_peers(server, monotonic_us(), SHUT_RDWR) > 0;
    bool has_indexes = catalog_tick(&server->catalog);
    if (!has_peers && server->stopping)
        return 0;
    if (!has_peers && server->options->private_index)
        return catalog_is_quiet(&server->catalog) ? 0 : FINAL_TICK_MS;
    if (!server->is_accepting && server->listener.fd >= 0)
        server->is_accepting = arm(server, EPOLL_CTL_MOD, server->listener.fd, &server->listener);
    return has_peers || has_indexes || !server->is_accepting ? TICK_MS : WAIT_FOR_EVER;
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

static varve_status open_events(struct server *server, varve_error *err)
{
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    pthread_sigmask(SIG_SETMASK, &stops, NULL);
    /* With these ignored, a closed log or a limit on file size is an error like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    server->epoll = epoll_create1(EPOLL_CLOEXEC);
    server->signals = signalfd(-1, &stops, SFD_CLOEXEC);
    server->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (server->epoll < 0 || server->signals < 0 || server->wake < 0 ||
        !arm(server, EPOLL_CTL_ADD, server->signals, &server->signals) ||
        !arm(server, EPOLL_CTL_ADD, server->wake, &server->wake))
        return fail_system(err, errno, "cannot set up the event loop");
    TRY(task_pool_new(MAX_CONNECTIONS, &server->workers, err));
    unsigned threads = GREATER(2 * processor_count(), FEWEST_BACKGROUND_THREADS);
    TRY(task_pool_new(threads, &server->catalog.pool, err));
    return task_pool_new_polite(2 * threads, server->options->bulk_niceness,
                                &server->catalog.settings.pool, err);
}

/* Makes the directory and its parents, each durably. Returns a negative errno. */
static int make_directories(const char *path)
{
    AUTO_FREE char *parent = strdup(path);
    if (!parent)
        return -ENOMEM;
    if (access(path, F_OK) == 0 || errno != ENOENT)
        return 0;
    const char *parent_path = dirname(parent);
    int result = strcmp(parent_path, path) != 0 ? make_directories(parent_path) : 0;
    if (result == 0 && mkdir(path, 0777) < 0 && errno != EEXIST)
        return -errno;
    AUTO_CLOSE int fd = open(parent_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && fsync(fd) < 0 ? -errno : result;
}

static varve_status open_root(struct server *server, varve_error *err)
{
    const char *path = server->options->root;
    struct directory *root = &server->catalog.root.directory;
    int result = make_directories(path);
    if (result < 0)
        return fail_system(err, -result, "%s: cannot create", path);
    root->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root->fd < 0)
        return fail_system(err, errno, "%s: cannot open", path);
    root->path = strdup(path);
    if (!root->path)
        return fail_memory(err);
    root_sweep(&server->catalog.root);
    return VARVE_OK;
}

static varve_status open_sockets(struct server *server, varve_error *err)
{
    if (server->options->private_index) {
        add_peer(server, STDIN_FILENO);
        return VARVE_OK;
    }
    TRY(listener_open(&server->listener, &server->catalog.root, err));
    if (!arm(server, EPOLL_CTL_ADD, server->listener.fd, &server->listener))
        return fail_system(err, errno, "cannot set up the event loop");
    server->is_accepting = true;
    catalog_visit_all(&server->catalog);
    return VARVE_OK;
}

static void server_clear(struct server *server)
{
    catalog_stop(&server->catalog);
    task_pool_free(server->workers);
    catalog_close_all(&server->catalog);
    task_pool_free(server->catalog.pool);
    task_pool_free(server->catalog.settings.pool);
    listener_clear(&server->listener);
    directory_clear(&server->catalog.root.directory);
    close_descriptor(&server->epoll);
    close_descriptor(&server->signals);
    close_descriptor(&server->wake);
}

varve_status server_run(const struct server_options *options, varve_error *err)
{
    SCOPED(server) server = {
        .options = options,
        .catalog = {.root = {.directory = DIRECTORY_CLOSED, .ops = options->settings.ops},
                    .settings = options->settings,
                    .only_name = options->private_index,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .changed = PTHREAD_COND_INITIALIZER},
        .listener = LISTENER_CLOSED,
        .epoll = -1,
        .signals = -1,
        .wake = -1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    server.catalog.settings.is_compacting = &server.catalog.is_compacting;
    TRY(open_events(&server, err));
    TRY(open_root(&server, err));
    TRY(open_sockets(&server, err));
    run_loop(&server);
    return VARVE_OK;
}
