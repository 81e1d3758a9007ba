/* How an index's maintenance stands. The writer's `state_lock` guards all of it. */
#pragma once

#include "compaction/policy.h"
#include "compaction/setbacks.h"

enum chore {
    CHORE_NONE,
    CHORE_RETIRE,
    CHORE_FOLD,
    CHORE_EXPIRE,
    CHORE_EVACUATE,
    CHORE_REWRITE,
    CHORE_TRAIN,
    CHORE_ENCODE,
};

/* Such a chore may take long, so it can be watched and cancelled. */
static inline bool chore_has_ticket(enum chore chore)
{
    return chore >= CHORE_REWRITE;
}

/* Each kind of tidying has its own share of the time, so that none starves another. */
enum tidying_kind {
    TIDYING_NONE,
    TIDYING_FOLDS,
    TIDYING_LIGHT_MERGE,
    TIDYING_HEAVY_MERGE,
    TIDYING_KIND_COUNT,
};

struct step {
    enum chore chore;
    enum tidying_kind tidying;
    /* Only for a rewrite. */
    struct rewrite_plan plan;
    uint64_t started_us;
};

/* The name that `status` gives it. */
static inline const char *step_kind(const struct step *step)
{
    static const char *const names[] = {
        [CHORE_RETIRE] = "retirement",   [CHORE_FOLD] = "fold",      [CHORE_EXPIRE] = "expiry",
        [CHORE_EVACUATE] = "evacuation", [CHORE_TRAIN] = "training", [CHORE_ENCODE] = "encoding",
    };
    if (step->chore != CHORE_REWRITE)
        return names[step->chore];
    if (step->plan.kind == REWRITE_REORDERING)
        return "reordering";
    return step->plan.kind == REWRITE_MERGE ? "merge" : "compaction";
}

/* A job that can be watched and cancelled: a long chore, or all of a user's request. */
struct ticket {
    uint64_t id;
    const char *kind;
    bool is_requested;
    uint64_t started_us;
    /* The segments that it is rewriting now. */
    struct rewrite_plan plan;
    /* These three need no lock. */
    _Atomic uint64_t done_bytes;
    _Atomic uint64_t total_bytes;
    atomic_bool is_cancelled;
    struct ticket *next;
};

/* Times are on the monotonic clock. */
struct lane_state {
    struct step running;
    /* In use while that step has one. */
    struct ticket ticket;
    /* After a cancelled rewrite, which would otherwise begin again at once. */
    uint64_t rests_until_us;
    /* A request is waiting for the lane, so it begins no rewrite. */
    bool is_held_back;
    /* The last step, if it failed for a cause that lies in no segment. */
    struct step failed;
    varve_error error;
    uint64_t backoff_us;
    uint64_t retry_at_us;
};

/* Whether readers would gain from tidying, and the disk has room for it, as of the last look. */
struct demand {
    bool is_wanted;
    uint32_t commits;
    uint64_t look_at_us;
    uint64_t looked_generation;
    /* The newest that a client of the socket has read. */
    uint64_t served_generation;
    uint64_t tidy_at_us[TIDYING_KIND_COUNT];
};

struct upkeep {
    /* Of uint64_t: the segments that a rewrite owns. */
    struct buffer claimed;
    struct buffer setbacks;
    struct lane_state lanes[LANE_COUNT];
    struct demand demand;
    /* A job that a user asked for has its turn. */
    bool request_runs;
    /* Oldest first. */
    struct ticket *tickets;
    bool is_paused;
    unsigned waiting_commits;
    /* On the monotonic clock; NEVER when there is nothing to retire. */
    uint64_t retire_at_us;
    uint64_t compact_at_us;
    /* When a segment that has had a pass of reordering may have another. */
    uint64_t deepen_at_us;
    /* After a failure, encoding or the training of these fields pauses, so that other work gets the
     * lane. */
    uint64_t encode_at_us;
    uint64_t train_at_us;
    uint64_t resting_fields[MAX_FIELDS / 64];
    /* Unless CHORE_NONE, which of the two failed last, and why. */
    enum chore failed_vector_chore;
    varve_error vector_error;
    /* The last of those chores was given up for a user's request. */
    bool has_given_way;
    uint64_t changed_us;
    /* On the wall clock: no soft delete is to become a real one before this. */
    uint64_t expire_at_us;
    unsigned open_transactions;
};
