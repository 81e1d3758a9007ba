/* The indexes that the daemon is serving: opened when first needed, closed when long idle. It also
 * orders each index's transactions, and runs its background lanes in the pool. */
#pragma once

#include "daemon/commit/lifecycle.h"
#include "daemon/commit/writer.h"
#include "daemon/server/turns.h"

/* How far the visit at the start has come. */
struct recovery_progress {
    bool is_running;
    unsigned done;
    unsigned total;
};

struct catalog {
    struct volume root;
    struct writer_settings settings;
    /* Runs the lanes, and opens and closes indexes. */
    struct task_pool *pool;
    /* A private daemon serves only this index. */
    const char *only_name;
    /* Whether indexes have meters. */
    bool measures;

    /* Guards the list, and everything in its entries but the writers themselves. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct served_index *indexes;
    atomic_bool stopping;
    atomic_bool is_compacting;
    /* Tasks that the catalog has put in the pool. */
    unsigned task_count;
    struct task visit;
    /* The visit that is running, and any that is to follow it. */
    unsigned visits_left;
    struct recovery_progress recovery;
};

struct served_index;

/* Finds or makes the entry for a name, whether or not there is such an index. */
varve_status index_get(struct catalog *catalog, struct bytes name, struct served_index **index,
                       varve_error *err);
/* Adds a reference to an entry that the caller holds. */
struct served_index *index_hold(struct served_index *index);
void index_put(struct served_index *index);
DEFINE_AUTO(served_index, index_put)

const char *index_name(const struct served_index *index);

struct turns *index_turns(struct served_index *index);

/* They count from the daemon's start, or the index's. NULL if it measures nothing. */
struct meters *index_meters(struct served_index *index);

/* Opens the index if need be. The writer stays open until index_end_use, which also starts any
 * background work that has become due. With `inspects`, an open index whose files have been
 * changed from outside is opened afresh. */
varve_status index_use(struct served_index *index, bool inspects, struct writer **writer,
                       varve_error *err);
/* The same, but NULL unless the index is open already. */
struct writer *index_use_if_open(struct served_index *index);
/* For a call that only reads. It opens an index that is closed, but never waits for one that is
 * being closed or repaired: its own connection's transaction may be what that is waiting for. */
struct writer *index_use_to_read(struct served_index *index);
void index_end_use(struct served_index *index);

/* For one who is using it: fails if its directory has been removed or replaced since it was opened.
 */
varve_status index_check_in_place(const struct served_index *index, varve_error *err);

/* Cancels its work and closes it, keeps it closed while `work` runs, and opens it again if it can.
 * The caller has the turn.
 */
varve_status index_while_closed(struct served_index *index,
                                varve_status (*work)(void *context, varve_error *err),
                                void *context, varve_error *err);
/* The same, to drop it. */
varve_status index_close_and_drop(struct served_index *index, varve_error *err);

/* In the background, opens each index once, to recover it and finish what a crash left undone.
 * Any that has work pending stays open. */
void catalog_visit_all(struct catalog *catalog);
struct catalog_census {
    struct recovery_progress recovery;
    unsigned open_indexes;
    unsigned running_lanes;
    /* When the next tick is due, on the monotonic clock; 0 while any work is going on. */
    uint64_t next_tick_us;
};

/* Starts background work whose time has come, and closes idle indexes. It never waits for I/O. */
struct catalog_census catalog_tick(struct catalog *catalog);
/* Gives every open index the settings that may change, as the catalog has them now. */
void catalog_pass_on_settings(struct catalog *catalog);
/* Whether no background work is running; after a tick, none is due either. */
bool catalog_is_quiet(struct catalog *catalog);
/* Cancels every rewrite, and every wait for a turn. */
void catalog_stop(struct catalog *catalog);
/* Waits for the catalog's tasks, and closes every index. No connection is left. */
void catalog_close_all(struct catalog *catalog);
