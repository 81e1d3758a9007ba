#include "daemon/server/turns.h"

#include <poll.h>

#include "io/base/clock.h"

#define HANG_UP_CHECK_US (100 * US_PER_MS)

static struct turn **link_to(struct turns *turns, const struct turn *turn)
{
    struct turn **link = &turns->waiting;
    while (*link != turn)
        link = &(*link)->next;
    return link;
}

static void wake_next(struct turns *turns)
{
    if (turns->waiting && !turns->is_taken)
        pthread_cond_signal(&turns->waiting->has_come);
}

/* False if it gave up. */
static bool wait_in_line(struct turns *turns, struct turn *own, int socket)
{
    bool has_waited_long = false;
    while (!own->was_served && (own->is_adopted || turns->is_taken || turns->waiting != own)) {
        struct pollfd peer = {.fd = socket};
        if (!own->is_adopted && (*turns->stopping || (has_waited_long && poll(&peer, 1, 0) > 0)))
            return false;
        struct timespec until = timespec_of_us(monotonic_us() + HANG_UP_CHECK_US);
        has_waited_long =
            pthread_cond_clockwait(&own->has_come, &turns->lock, CLOCK_MONOTONIC, &until) != 0;
    }
    return true;
}

varve_status turns_wait(struct turns *turns, struct turn *own, int socket, varve_error *err)
{
    *own = (struct turn){.offer = own->offer, .has_come = PTHREAD_COND_INITIALIZER};
    LOCKED(&turns->lock);
    *link_to(turns, NULL) = own;
    bool has_stayed = wait_in_line(turns, own, socket);
    if (own->was_served)
        return VARVE_OK;
    *link_to(turns, own) = own->next;
    turns->is_taken |= has_stayed;
    wake_next(turns);
    return has_stayed ? VARVE_OK
                      : fail(err, VARVE_CANCELLED, "the daemon is stopping; nothing was changed");
}

size_t turns_adopt(struct turns *turns, void **offers, size_t most)
{
    LOCKED(&turns->lock);
    size_t count = 0;
    while (count < most && turns->waiting && turns->waiting->offer) {
        struct turn *turn = turns->waiting;
        turns->waiting = turn->next;
        turn->next = turns->adopted;
        turn->is_adopted = true;
        turns->adopted = turn;
        offers[count++] = turn->offer;
    }
    return count;
}

void turns_end(struct turns *turns)
{
    LOCKED(&turns->lock);
    turns->is_taken = false;
    wake_next(turns);
    for (; turns->adopted; turns->adopted = turns->adopted->next) {
        turns->adopted->was_served = true;
        pthread_cond_signal(&turns->adopted->has_come);
    }
}
