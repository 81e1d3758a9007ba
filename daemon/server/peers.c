#include "daemon/server/peers.h"

#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "daemon/server/connection.h"

struct peer {
    struct connection connection;
    struct peers *peers;
    struct task task;
    /* Its store and the loop's exchange order one worker's use of the peer before the next's. */
    atomic_bool is_idle;
    struct peer *next;
};

bool epoll_arm(int epoll, int operation, int fd, void *source)
{
    struct epoll_event event = {EPOLLIN | EPOLLONESHOT, {.ptr = source}};
    return epoll_ctl(epoll, operation, fd, &event) == 0;
}

#ifdef __SANITIZE_THREAD__
/* The next worker may close a socket only once the kernel has armed it, which the sanitizer cannot
 * see. */
__attribute__((visibility("default"))) const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void)
{
    return "race:epoll_arm";
}
#endif

static void close_peer(struct peer *peer)
{
    struct peers *peers = peer->peers;
    connection_end_transaction(&peer->connection);
    LOCKED(&peers->lock);
    struct peer **link = &peers->list;
    while (*link != peer)
        link = &(*link)->next;
    *link = peer->next;
    peers->counts[peer->connection.only_reads]--;
    connection_clear(&peer->connection);
    free(peer);
    if (--peers->service->connections == 0)
        eventfd_write(peers->wake, 1);
}

static void serve_peer(void *argument)
{
    struct peer *peer = argument;
    struct peers *peers = peer->peers;
    struct connection *connection = &peer->connection;
    bool stays = connection_serve(connection);
    int fd = connection->wire.fd;
    atomic_store(&peer->is_idle, true);
    if (!stays || !epoll_arm(peers->epoll, EPOLL_CTL_MOD, fd, peer))
        close_peer(peer);
    peers->busy--;
}

void peers_serve(struct peers *peers, struct peer *peer)
{
    peers->busy++;
    atomic_exchange(&peer->is_idle, false);
    peer->task = (struct task){.run = serve_peer, .argument = peer, .detached = true};
    task_start(peers->workers, &peer->task);
}

static void refuse_peer(int fd, unsigned limit)
{
    char reply[128];
    snprintf(reply, sizeof reply,
             "{\"error\":\"io.varve.Limit\",\"parameters\":{\"message\":"
             "\"the daemon has its limit of %u connections\"}}",
             limit);
    send(fd, reply, strlen(reply) + 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    close(fd);
}

void peers_add(struct peers *peers, int fd, bool only_reads)
{
    unsigned limit = only_reads ? MAX_SEARCH_CONNECTIONS : MAX_CONNECTIONS;
    LOCKED(&peers->lock);
    AUTO_FREE struct peer *peer = peers->counts[only_reads] < limit ? malloc(sizeof *peer) : NULL;
    if (peer) {
        *peer = (struct peer){.peers = peers, .next = peers->list};
        connection_start(&peer->connection, peers->service, fd, only_reads);
    }
    if (!peer || !epoll_arm(peers->epoll, EPOLL_CTL_ADD, fd, peer)) {
        refuse_peer(fd, limit);
        return;
    }
    peers->list = TAKE(peer);
    peers->counts[only_reads]++;
    peers->service->connections++;
}

uint64_t peers_shut(struct peers *peers, uint64_t expired_by_us, int how)
{
    LOCKED(&peers->lock);
    uint64_t first_us = NEVER;
    for (struct peer *peer = peers->list; peer; peer = peer->next) {
        uint64_t expires_us = peer->connection.expires_us;
        if (expires_us <= expired_by_us)
            shutdown(peer->connection.wire.fd, how);
        first_us = LESSER(first_us, expires_us);
    }
    return first_us;
}

void peers_cut_off_searchers(struct peers *peers)
{
    LOCKED(&peers->lock);
    for (struct peer *peer = peers->list; peer; peer = peer->next)
        if (peer->connection.only_reads)
            shutdown(peer->connection.wire.fd, SHUT_RDWR);
}
