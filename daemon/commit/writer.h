/* An index that this process has locked for writing. Every call does its work on the caller's
 * thread, so the server decides what runs beside what, and tests can run it all on one. */
#pragma once

#include "compaction/policy.h"
#include "daemon/commit/journal.h"
#include "io/base/tasks.h"
#include "ipc/ring/ring.h"

struct writer_settings {
    const struct file_ops *ops;
    /* Builds staged segments. With NULL, the staging thread does. */
    struct task_pool *pool;
    /* How much a transaction gathers in memory before it spills a segment. */
    size_t batch_bytes;
    double compaction_threshold;
    uint64_t compaction_cooldown_us;
    uint64_t budget_bytes;
};

/* How background work stands. */
struct upkeep {
    /* Of uint64_t: segments that a rewrite owns, or that are too damaged for one. */
    struct buffer claimed;
    struct buffer damaged;
    bool is_running[LANE_COUNT];
    bool is_rewriting[LANE_COUNT];
    /* A merge or compaction that a user asked for has its turn. Until it has its segments too, it
     * keeps new rewrites out of the lanes that it is waiting for. */
    bool request_runs;
    bool is_held_back[LANE_COUNT];
    /* On the monotonic clock; NEVER when there is nothing to retire. */
    uint64_t retire_at_us;
    uint64_t compact_at_us;
    uint64_t retry_at_us[LANE_COUNT];
    uint64_t backoff_us[LANE_COUNT];
    varve_error last_error;
    /* On the wall clock: no soft delete is to become a real one before this. */
    uint64_t expire_at_us;
    unsigned open_transactions;
};

struct writer {
    struct writer_settings settings;
    struct volume volume;
    int lock_fd;
    /* Rewrites give up when they see this. */
    atomic_bool stopping;

    /* Held from reading the head for an edit until that edit is published. Guards these two. */
    pthread_mutex_t publish_lock;
    struct journal journal;
    struct ring ring;

    /* Never held during I/O, and taken after `publish_lock`. `head` changes only under both. */
    pthread_mutex_t state_lock;
    pthread_cond_t state_changed;
    struct view *head;
    struct upkeep upkeep;

    /* Each of these three lets one thread do its chore, and is taken before `publish_lock`. */
    pthread_mutex_t fold_lock;
    pthread_mutex_t expiry_lock;
    pthread_mutex_t retire_lock;
    struct pinned_generation *pinned;
};

/* Opens the index `name` under the descriptor `root`, and recovers it. VARVE_BUSY if another
 * process has its lock. */
varve_status writer_open(int root, const char *name, const char *path,
                         const struct writer_settings *settings, struct writer **writer,
                         varve_error *err);
/* False if someone else has changed the index's files, as by restoring a copy over them. Nothing
 * written through this writer would then be found again. */
bool writer_is_undisturbed(struct writer *writer);
/* Seals the journal, if it can. Nothing else may be using the writer. */
void writer_close(struct writer *writer);
DEFINE_AUTO(writer, writer_close)

/* Makes running and later rewrites fail with VARVE_CANCELLED. */
void writer_stop(struct writer *writer);

/* A reference to the newest generation. It keeps its files mapped, though not on the disk. */
struct view *writer_head(struct writer *writer);

/* Says that some soft delete may run out at this time. */
void writer_expect_expiry(struct writer *writer, uint64_t at_us);

/* Keeps a segment out of background rewrites and folds, so that the others still get theirs. */
void writer_set_aside(struct writer *writer, uint64_t segment);

/* If a commit's outcome is in doubt, makes sure that it did not happen. A transaction that changes
 * nothing needs this too: its delete of an absent key must not be undone by such a commit. */
varve_status writer_settle(struct writer *writer, varve_error *err);

/* The caller holds `publish_lock` for both. */

/* Write, sync, then announce. */
varve_status writer_publish(struct writer *writer, const struct edit *edit, varve_error *err);
/* Makes sure that no recovery can end anywhere but at the head. */
varve_status writer_seal(struct writer *writer, varve_error *err);
