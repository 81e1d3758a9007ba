/* One entry of the catalog: an index that is opened when first needed, and closed when long idle.
 * It orders the index's transactions, and runs its background lanes in the pool. */
#pragma once

#include <sys/stat.h>

#include "daemon/commit/writer.h"
#include "daemon/server/turns.h"

struct index_task {
    struct task task;
    struct served_index *index;
    enum lane lane;
    bool is_active;
};

/* The members are for the catalog alone. */
struct served_index {
    struct catalog *catalog;
    struct served_index *next;
    /* Those who need this struct, and those who need its writer. */
    unsigned holders;
    unsigned users;
    struct writer *writer;
    struct stat opened;
    /* One thread is opening or closing the writer, and all others wait. */
    bool is_switching;
    uint64_t close_at_us;
    /* Its directory has been renamed, and is wanted under its new name. */
    bool has_moved;
    struct turns turns;
    struct index_task lanes[LANE_COUNT];
    struct index_task closer;
    struct meters meters;
    /* A client has used it, so its entry stays when it is closed, for the meters' sake. */
    bool has_history;
    char name[];
};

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

/* Opens it once, to recover it and finish what a crash left undone. It stays open only if it has
 * work pending. */
varve_status index_visit(struct served_index *index, varve_error *err);

/* For the catalog, with its lock held. */

/* Starts the background work that is due, and closes the index if it is idle. */
void index_tick(struct served_index *index);
void index_pass_on_settings(struct served_index *index);
/* Closes it, and frees the entry. */
void index_forget(struct served_index *index);
