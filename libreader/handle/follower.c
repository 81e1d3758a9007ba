/* The optional thread that opens each new generation ahead of the queries, so that an idle reader
 * keeps no old file on disk. */
#include <signal.h>

#include "io/base/clock.h"
#include "libreader/handle/state.h"

#define JOIN_RETRY_US 1000

static void *follow(void *argument)
{
    struct reader_state *state = argument;
    while (!atomic_load(&state->stopping)) {
        struct ring ring = reader_state_ring(state);
        struct ring_mark mark = ring_mark_of(&ring);
        varve_snapshot *snapshot = NULL;
        /* The program's own next call meets any failure again, and reports it. */
        reader_state_snapshot(state, &snapshot, NULL);
        varve_snapshot_release(snapshot);
        ring_sleep(&ring, mark, NEVER);
    }
    return NULL;
}

varve_status follower_start(struct reader_state *state, varve_error *err)
{
    /* The host's signals must not be delivered to a thread that it does not know of. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&state->follower, NULL, follow, state);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    state->following = error == 0;
    return error ? fail_system(err, error, "cannot start the follower thread") : VARVE_OK;
}

void follower_stop(struct reader_state *state)
{
    atomic_store(&state->stopping, true);
    /* A reader cannot change the futex word, so a wake-up may come too early, and is repeated. */
    while (state->following) {
        struct ring ring = reader_state_ring(state);
        ring_wake(&ring);
        struct timespec until = timespec_of_us(wall_clock_us() + JOIN_RETRY_US);
        state->following = pthread_timedjoin_np(state->follower, NULL, &until) != 0;
    }
}
