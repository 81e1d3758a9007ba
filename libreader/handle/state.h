/* What a reader holds in one process: its ring, its pins and its snapshots. A forked child leaves
 * the state that it inherited untouched, and opens its own.
 *
 * Taking an unchanged snapshot needs no lock. That is safe because a snapshot's struct is never
 * freed before the state, only reused: a taker adds a reference unless there are none, and then
 * checks that the struct is still the latest. */
#pragma once

#include <varve/reader.h>

#include "ipc/pins/holder.h"
#include "libreader/search/scratch.h"
#include "libreader/view/head.h"

struct varve_snapshot {
    /* The program's references, and one while it is the latest. */
    atomic_uint refs;
    struct reader_state *state;
    struct view *view;
    /* NULL where the pins cannot be written. */
    struct pin_entry *pin;
    /* How the ring stood when this was the head. */
    struct ring_mark mark;
    struct varve_snapshot *next_spare;
};

struct reader_state {
    /* The handle's, and one for each snapshot in use. */
    atomic_uint refs;
    unsigned fork_depth;
    struct directory directory;
    /* `ring` does not change once this is set. */
    atomic_bool has_ring;
    struct ring ring;
    _Atomic(varve_snapshot *) latest;

    /* Guards the pins, the spares and changes of `latest`. */
    pthread_mutex_t lock;
    struct pin_holder pins;
    varve_snapshot *spares;

    struct scratch_pool scratch;
    bool following;
    atomic_bool stopping;
    pthread_t follower;
};

varve_status reader_state_open(const struct directory *directory, const char *name,
                               struct reader_state **state, varve_error *err);
/* Gives up the handle's reference. */
void reader_state_close(struct reader_state *state);
DEFINE_AUTO(reader_state, reader_state_close)

varve_status reader_state_snapshot(struct reader_state *state, varve_snapshot **snapshot,
                                   varve_error *err);
void reader_state_drop_latest(struct reader_state *state);

/* A copy that is safe to use without the lock; it has no file while the ring is missing. */
static inline struct ring reader_state_ring(const struct reader_state *state)
{
    return atomic_load(&state->has_ring) ? state->ring : (struct ring){0};
}

static inline bool reader_state_is_inherited(const struct reader_state *state)
{
    return state->fork_depth != fork_depth;
}

/* VARVE_FORKED if the snapshot was taken in a parent process. */
varve_status snapshot_check(const varve_snapshot *snapshot, varve_error *err);
/* Adds a reference to a snapshot that the caller holds. */
varve_snapshot *snapshot_ref(varve_snapshot *snapshot);
DEFINE_AUTO(varve_snapshot, varve_snapshot_release)

varve_status follower_start(struct reader_state *state, varve_error *err);
void follower_stop(struct reader_state *state);
