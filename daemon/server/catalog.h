/* The list of the indexes that the daemon is serving, and what is done to them all. */
#pragma once

#include "daemon/commit/lifecycle.h"
#include "daemon/server/served_index.h"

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

/* Finds or makes the entry for a name, whether or not there is such an index. */
varve_status index_get(struct catalog *catalog, struct bytes name, struct served_index **index,
                       varve_error *err);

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
