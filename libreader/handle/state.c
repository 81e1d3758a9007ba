#include "libreader/handle/state.h"

#include "io/base/pause.h"

static void state_unref(struct reader_state *state)
{
    if (atomic_fetch_sub(&state->refs, 1) > 1)
        return;
    while (state->spares) {
        varve_snapshot *spare = state->spares;
        state->spares = spare->next_spare;
        free(spare);
    }
    scratch_pool_trim(&state->scratch);
    pin_holder_clear(&state->pins);
    ring_clear(&state->ring);
    directory_clear(&state->directory);
    free(state);
}

static void snapshot_unref(varve_snapshot *snapshot)
{
    if (!snapshot || atomic_fetch_sub(&snapshot->refs, 1) > 1)
        return;
    struct reader_state *state = snapshot->state;
    view_unref(TAKE(snapshot->view));
    pthread_mutex_lock(&state->lock);
    pin_remove(TAKE(snapshot->pin));
    snapshot->next_spare = state->spares;
    state->spares = snapshot;
    pthread_mutex_unlock(&state->lock);
    state_unref(state);
}

/* Counts a reference as the program's, for `varve status` to show. */
static varve_snapshot *hand_out(varve_snapshot *snapshot)
{
    if (snapshot->pin)
        atomic_fetch_add_explicit(&snapshot->pin->refs, 1, memory_order_relaxed);
    return snapshot;
}

varve_snapshot *snapshot_ref(varve_snapshot *snapshot)
{
    atomic_fetch_add(&snapshot->refs, 1);
    return hand_out(snapshot);
}

void varve_snapshot_release(varve_snapshot *snapshot)
{
    if (!snapshot || reader_state_is_inherited(snapshot->state))
        return;
    if (snapshot->pin)
        atomic_fetch_sub_explicit(&snapshot->pin->refs, 1, memory_order_relaxed);
    snapshot_unref(snapshot);
}

varve_status snapshot_check(const varve_snapshot *snapshot, varve_error *err)
{
    if (!reader_state_is_inherited(snapshot->state))
        return VARVE_OK;
    return fail(err, VARVE_FORKED, "%s: the snapshot was taken before a fork; take a new one",
                snapshot->state->directory.path);
}

static bool ref_unless_spare(varve_snapshot *snapshot)
{
    unsigned refs = atomic_load_explicit(&snapshot->refs, memory_order_relaxed);
    while (refs > 0)
        if (atomic_compare_exchange_weak(&snapshot->refs, &refs, refs + 1))
            return true;
    return false;
}

static varve_snapshot *take_unchanged(struct reader_state *state)
{
    varve_snapshot *snapshot = atomic_load(&state->latest);
    if (!snapshot || !atomic_load(&state->has_ring) || !ref_unless_spare(snapshot))
        return NULL;
    if (atomic_load(&state->latest) == snapshot &&
        ring_marks_equal(snapshot->mark, ring_mark_of(&state->ring)))
        return hand_out(snapshot);
    snapshot_unref(snapshot);
    return NULL;
}

/* One try. `*stale` says that the ring moved, and that another try is due. It may leave a pin. */
static varve_status try_head(struct reader_state *state, const struct view *previous,
                             varve_snapshot *snapshot, bool *stale, varve_error *err)
{
    struct announcement head;
    snapshot->mark = ring_mark_of(&state->ring);
    varve_status status = head_find(&state->directory, &state->ring, &head, err);
    if (status == VARVE_OK) {
        pause_at(PAUSE_READER_SAW_HEAD);
        snapshot->pin =
            pin_holder_add(&state->pins, &state->directory, head.generation, &head.manifest);
    }
    TRY(ring_check_moved(&state->ring, snapshot->mark, &state->directory, stale, err));
    if (status != VARVE_OK || *stale)
        return status;
    pause_at(PAUSE_READER_PINNED);
    status = view_open(&state->directory, head.generation, &head.manifest, previous,
                       &snapshot->view, err);
    /* Without a pin, or after a drop, a file may be gone for a good reason. */
    if (status == VARVE_CORRUPT)
        TRY(ring_check_moved(&state->ring, snapshot->mark, &state->directory, stale, err));
    return status;
}

/* Leaves the first spare pinned to the head, with its view open. */
static varve_status fill_spare(struct reader_state *state, const struct view *previous,
                               varve_error *err)
{
    if (!state->spares)
        state->spares = calloc(1, sizeof *state->spares);
    if (!state->spares)
        return fail_memory(err);
    varve_status status = VARVE_OK;
    for (bool stale = true; stale;) {
        status = try_head(state, previous, state->spares, &stale, err);
        if (status != VARVE_OK || stale)
            pin_remove(TAKE(state->spares->pin));
    }
    return status;
}

/* `*replaced` is the caller's to release, once the lock is free. */
static varve_status refresh(struct reader_state *state, varve_snapshot **out,
                            varve_snapshot **replaced, varve_error *err)
{
    LOCKED(&state->lock);
    varve_snapshot *latest = atomic_load(&state->latest);
    if (!state->ring.file) {
        TRY(ring_open(&state->ring, &state->directory, err));
    } else if (latest && ring_marks_equal(latest->mark, ring_mark_of(&state->ring))) {
        *out = snapshot_ref(latest);
        return VARVE_OK;
    }
    varve_status status = fill_spare(state, latest ? latest->view : NULL, err);
    atomic_store(&state->has_ring, state->ring.file != NULL);
    if (status == VARVE_DROPPED)
        *replaced = atomic_exchange(&state->latest, NULL);
    TRY(status);

    varve_snapshot *snapshot = state->spares;
    state->spares = snapshot->next_spare;
    snapshot->state = state;
    atomic_fetch_add(&state->refs, 1);
    atomic_store(&snapshot->refs, 1);
    *out = snapshot_ref(snapshot);
    *replaced = atomic_exchange(&state->latest, snapshot);
    return VARVE_OK;
}

varve_status reader_state_snapshot(struct reader_state *state, varve_snapshot **snapshot,
                                   varve_error *err)
{
    *snapshot = take_unchanged(state);
    if (*snapshot)
        return VARVE_OK;
    varve_snapshot *replaced = NULL;
    varve_status status = refresh(state, snapshot, &replaced, err);
    snapshot_unref(replaced);
    return status;
}

void reader_state_drop_latest(struct reader_state *state)
{
    pthread_mutex_lock(&state->lock);
    varve_snapshot *latest = atomic_exchange(&state->latest, NULL);
    pthread_mutex_unlock(&state->lock);
    snapshot_unref(latest);
}

varve_status reader_state_open(const struct directory *directory, const char *name,
                               struct reader_state **out, varve_error *err)
{
    watch_for_forks();
    AUTO(reader_state) *state = calloc(1, sizeof *state);
    if (!state)
        return fail_memory(err);
    state->refs = 1;
    state->fork_depth = fork_depth;
    pthread_mutex_init(&state->lock, NULL);
    pthread_mutex_init(&state->scratch.lock, NULL);
    pin_holder_start(&state->pins, name);
    TRY(directory_open(&state->directory, directory->fd, ".", directory->path, err));
    /* Opening checks the index, and leaves the first snapshot ready. */
    AUTO(varve_snapshot) *first = NULL;
    TRY(reader_state_snapshot(state, &first, err));
    *out = TAKE(state);
    return VARVE_OK;
}

void reader_state_close(struct reader_state *state)
{
    if (reader_state_is_inherited(state)) {
        close_descriptor(&state->directory.fd);
        return;
    }
    follower_stop(state);
    reader_state_drop_latest(state);
    state_unref(state);
}
