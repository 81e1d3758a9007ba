/* Gives an index's writers their turns, in order of arrival. One that has the turn may serve those
 * behind it too, if they offer their work. */
#pragma once

#include <semaphore.h>
#include <stdatomic.h>

#include "io/base/cleanup.h"
#include "io/base/error.h"

struct turn {
    /* Unless NULL, what another may do on this one's behalf. */
    void *offer;
    /* Set once another has done so. It then never had the turn. */
    bool was_served;

    bool is_adopted;
    sem_t has_come;
    struct turn *next;
};

struct turns {
    pthread_mutex_t lock;
    const atomic_bool *stopping;
    atomic_bool is_taken;
    struct turn *waiting;
    /* Those whose offers the holder has taken. */
    struct turn *adopted;
};

/* Waits for the turn, or to be served. It gives up if `socket` is hung up meanwhile. */
varve_status turns_wait(struct turns *turns, struct turn *own, int socket, varve_error *err);

/* Takes the offers at the front of the queue, and returns how many. */
size_t turns_adopt(struct turns *turns, void **offers, size_t most);

/* Passes the turn on, and tells any that were adopted that they have been served. */
void turns_end(struct turns *turns);
