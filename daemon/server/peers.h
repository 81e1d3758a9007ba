/* The open connections. Each waits in the event loop until it is readable, and then has a worker to
 * itself, since a call may wait for long. */
#pragma once

#include "daemon/server/service.h"

struct peers {
    struct service *service;
    struct task_pool *workers;
    int epoll;
    /* Written when the last connection closes. */
    int wake;

    /* Those that a worker has. */
    atomic_uint busy;

    pthread_mutex_t lock;
    struct peer *list;
    /* Of those that may write, and of those that only read. */
    unsigned counts[2];
};

/* The event's data is `source`. It fires once, until it is armed again. */
bool epoll_arm(int epoll, int operation, int fd, void *source);

/* Takes the socket. Past the limit, it tells the client so and closes it. */
void peers_add(struct peers *peers, int fd, bool only_reads);

/* For an event whose source is a peer. */
void peers_serve(struct peers *peers, struct peer *peer);

/* Shuts down each connection that has expired by then; with NEVER, every one. It becomes readable,
 * and its worker then closes it. Returns when the first of them expires. */
uint64_t peers_shut(struct peers *peers, uint64_t expired_by_us, int how);

/* The same for those of search.sock, even in the middle of a reply. */
void peers_cut_off_searchers(struct peers *peers);
