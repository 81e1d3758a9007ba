#include "daemon/server/turns.h"

#include <poll.h>

#include "io/base/clock.h"
#include "io/base/semaphore.h"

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
        sem_post(&turns->waiting->has_come);
}

/* The caller holds the lock. This and the next two return false while it must go on waiting. */
static bool leave_line(struct turns *turns, struct turn *own, bool gives_up, bool *has_turn)
{
    *has_turn = !turns->is_taken && turns->waiting == own;
    if (own->is_adopted || !(*has_turn || gives_up))
        return false;
    *link_to(turns, own) = own->next;
    turns->is_taken |= *has_turn;
    wake_next(turns);
    return true;
}

static bool join_line(struct turns *turns, struct turn *own, bool *has_turn)
{
    LOCKED(&turns->lock);
    *link_to(turns, NULL) = own;
    return leave_line(turns, own, *turns->stopping, has_turn);
}

/* One that was served leaves without the lock, so that a whole group can wake at once. */
static bool wait_a_while(struct turns *turns, struct turn *own, int socket, bool *has_turn)
{
    bool was_woken = semaphore_wait_until(&own->has_come, monotonic_us() + HANG_UP_CHECK_US);
    if (was_woken && own->was_served)
        return true;
    bool has_hung_up = !was_woken && poll(&(struct pollfd){.fd = socket}, 1, 0) > 0;
    LOCKED(&turns->lock);
    return leave_line(turns, own, has_hung_up || *turns->stopping, has_turn);
}

varve_status turns_wait(struct turns *turns, struct turn *own, int socket, varve_error *err)
{
    *own = (struct turn){.offer = own->offer};
    sem_init(&own->has_come, 0, 0);
    bool has_turn = false;
    for (bool has_left = join_line(turns, own, &has_turn); !has_left;)
        has_left = wait_a_while(turns, own, socket, &has_turn);
    sem_destroy(&own->has_come);
    if (has_turn || own->was_served)
        return VARVE_OK;
    return fail(err, VARVE_CANCELLED, "the daemon is stopping; nothing was changed");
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

static struct turn *pass_on(struct turns *turns)
{
    LOCKED(&turns->lock);
    turns->is_taken = false;
    wake_next(turns);
    return TAKE(turns->adopted);
}

void turns_end(struct turns *turns)
{
    for (struct turn *next = pass_on(turns); next;) {
        /* It is gone as soon as it wakes. */
        struct turn *served = next;
        next = served->next;
        served->was_served = true;
        sem_post(&served->has_come);
    }
}
