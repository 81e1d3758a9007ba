/* An index that this process has locked for writing. Every call does its work on the caller's
 * thread, so the server decides what runs beside what, and tests can run it all on one. */
#pragma once

#include "compaction/policy.h"
#include "daemon/commit/journal.h"
#include "daemon/commit/upkeep.h"
#include "io/base/tasks.h"
#include "ipc/ring/ring.h"

/* The atomic members may change while the writer is open. */
struct writer_settings {
    const struct file_ops *ops;
    /* Builds and rewrites segments, and holds no lock of the writer's for long. With NULL, the
     * caller's thread does. */
    struct task_pool *pool;
    /* How much a transaction gathers in memory before it spills a segment. */
    size_t batch_bytes;
    _Atomic double compaction_threshold;
    _Atomic uint64_t compaction_cooldown_us;
    _Atomic uint64_t budget_bytes;
    /* The most input that the heavy lane reads in a second; 0 for no limit. */
    _Atomic uint64_t rate_bytes;
    /* Of the time, for each kind of tidying. */
    _Atomic double tidying_share;
    /* For one pass of reordering. With no time, there are none but those that users ask for. */
    _Atomic uint64_t reorder_budget_us;
    _Atomic uint64_t reorder_budget_bytes;
    /* A command waits for its private daemon's work, so that gives a segment only its first pass,
     * and tidies no large ones. */
    bool is_private;
    /* Unless NULL, it is set while any of the daemon's indexes has an automatic compaction or
     * reordering running.
     */
    atomic_bool *is_compacting;
    /* Unless NULL, it is told of each large rewrite, in one printable line. */
    void (*log)(const char *line);
    /* It may be NULL. */
    struct meters *meters;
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

#define BULK_WORK_BYTES (128 * KIB)

/* Bulk work goes to the pool, whose threads give way to searches and small commits. NULL for less.
 */
static inline struct task_pool *writer_pool_for(const struct writer *writer, uint64_t bytes)
{
    return bytes >= BULK_WORK_BYTES ? writer->settings.pool : NULL;
}

/* Makes running and later rewrites fail with VARVE_CANCELLED. */
void writer_stop(struct writer *writer);

/* A reference to the newest generation. It keeps its files mapped, though not on the disk. */
struct view *writer_head(struct writer *writer);

/* Says that some soft delete may run out at this time. */
void writer_expect_expiry(struct writer *writer, uint64_t at_us);

/* Keeps a damaged segment out of background rewrites and folds, so that the others still get
 * theirs. */
void writer_quarantine(struct writer *writer, uint64_t segment, const varve_error *damage);

/* If a commit's outcome is in doubt, makes sure that it did not happen. A transaction that changes
 * nothing needs this too: its delete of an absent key must not be undone by such a commit. */
varve_status writer_settle(struct writer *writer, varve_error *err);

/* The caller holds `publish_lock` for these. */

/* Keeps room for a record of this size, until the promise is made anew with 0. */
varve_status writer_promise_room(struct writer *writer, uint64_t record_bytes, varve_error *err);

/* Write, sync, then announce. */
varve_status writer_publish(struct writer *writer, const struct edit *edit, varve_error *err);
/* Makes sure that no recovery can end anywhere but at the head. */
varve_status writer_seal(struct writer *writer, varve_error *err);
