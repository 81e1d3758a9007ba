/* The public reader handle. It stays valid across a fork by replacing its state on first use. */
#include <errno.h>

#include "io/base/clock.h"
#include "io/base/options.h"
#include "libreader/handle/state.h"

struct varve_reader {
    struct directory directory;
    char *name;
    bool follow;
    _Atomic(struct reader_state *) state;
};

DEFINE_AUTO(varve_reader, varve_reader_close)

const char *varve_reader_version(void)
{
    return VARVE_VERSION;
}

void varve_free(void *string)
{
    free(string);
}

static varve_status replace_state(varve_reader *reader, struct reader_state *inherited,
                                  varve_error *err)
{
    AUTO(reader_state) *state = NULL;
    TRY(reader_state_open(&reader->directory, reader->name, &state, err));
    if (reader->follow)
        TRY(follower_start(state, err));
    /* Of the two states, the one that is not the reader's afterwards is closed. */
    if (atomic_compare_exchange_strong(&reader->state, &inherited, state))
        state = inherited;
    return VARVE_OK;
}

static inline varve_status own_state(varve_reader *reader, struct reader_state **state,
                                     varve_error *err)
{
    *state = atomic_load(&reader->state);
    if (reader_state_is_inherited(*state)) {
        TRY(replace_state(reader, *state, err));
        *state = atomic_load(&reader->state);
    }
    return VARVE_OK;
}

varve_status varve_reader_open(const char *path, const varve_reader_options *given,
                               varve_reader **out, varve_error *err)
{
    *out = NULL;
    varve_reader_options options;
    TRY(options_copy(&options, sizeof options, given, err));
    AUTO(varve_reader) *reader = calloc(1, sizeof *reader);
    if (!reader)
        return fail_memory(err);
    TRY(directory_open(&reader->directory, AT_FDCWD, path, path, err));
    reader->follow = options.follow;
    reader->name = strdup(options.name ? options.name : program_invocation_short_name);
    if (!reader->name)
        return fail_memory(err);
    TRY(replace_state(reader, NULL, err));
    *out = TAKE(reader);
    return VARVE_OK;
}

void varve_reader_close(varve_reader *reader)
{
    if (!reader)
        return;
    if (reader->state)
        reader_state_close(reader->state);
    directory_clear(&reader->directory);
    free(reader->name);
    free(reader);
}

varve_status varve_reader_snapshot(varve_reader *reader, varve_snapshot **snapshot,
                                   varve_error *err)
{
    *snapshot = NULL;
    struct reader_state *state = NULL;
    TRY(own_state(reader, &state, err));
    return reader_state_snapshot(state, snapshot, err);
}

void varve_reader_trim(varve_reader *reader)
{
    struct reader_state *state = atomic_load(&reader->state);
    if (reader_state_is_inherited(state))
        return;
    reader_state_drop_latest(state);
    scratch_pool_trim(&state->scratch);
}

/* The first generation from `wanted` on that the ring remembers; otherwise the head. */
static varve_status find_generation(struct reader_state *state, const struct ring *ring,
                                    uint64_t wanted, struct announcement *found, varve_error *err)
{
    if (ring_read_from(ring, wanted, found)) {
        bool waits = found->generation < wanted;
        return waits && ring_is_dropped(ring) ? fail_dropped(err, &state->directory) : VARVE_OK;
    }
    AUTO(varve_snapshot) *snapshot = NULL;
    TRY(reader_state_snapshot(state, &snapshot, err));
    *found = announcement_of(snapshot->view);
    /* A caller that only waits must not be left holding files. */
    if (found->generation < wanted && !state->following)
        reader_state_drop_latest(state);
    return VARVE_OK;
}

varve_status varve_reader_wait(varve_reader *reader, uint64_t generation, int timeout_ms,
                               varve_generation *found, varve_error *err)
{
    if (found)
        TRY(options_check_size(found->size, err));
    struct reader_state *state = NULL;
    TRY(own_state(reader, &state, err));
    uint64_t deadline_us =
        timeout_ms < 0 ? NEVER : monotonic_us() + (uint64_t)timeout_ms * US_PER_MS;
    struct announcement seen;
    for (;;) {
        struct ring ring = reader_state_ring(state);
        struct ring_mark mark = ring_mark_of(&ring);
        TRY(find_generation(state, &ring, generation, &seen, err));
        if (seen.generation >= generation)
            break;
        if (monotonic_us() >= deadline_us)
            return fail(err, VARVE_TIMEOUT, "%s: generation %" PRIu64 " has not come within %d ms",
                        reader->directory.path, generation, timeout_ms);
        ring_sleep(&ring, mark, deadline_us);
    }
    if (found) {
        varve_generation own = {found->size, seen.generation, seen.live_rows, seen.physical_rows,
                                seen.time_us};
        memcpy(found, &own, LESSER(found->size, sizeof own));
    }
    return VARVE_OK;
}
