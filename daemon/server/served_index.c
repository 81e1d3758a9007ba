#include "daemon/server/served_index.h"

#include <fcntl.h>

#include "daemon/maintenance/background.h"
#include "daemon/observe/log.h"
#include "daemon/server/catalog.h"
#include "io/base/clock.h"
#include "ipc/ring/publish.h"

#define CLOSE_AFTER_IDLE_US (60 * US_PER_SECOND)

const char *index_name(const struct served_index *index)
{
    return index->name;
}

struct turns *index_turns(struct served_index *index)
{
    return &index->turns;
}

struct meters *index_meters(struct served_index *index)
{
    return index->catalog->measures ? &index->meters : NULL;
}

/* From here to the next such comment, functions are called with the catalog's lock held. */

static void release(struct served_index *index)
{
    if (--index->holders > 0 || index->writer || index->has_history)
        return;
    struct served_index **link = &index->catalog->indexes;
    while (*link != index)
        link = &(*link)->next;
    *link = index->next;
    free(index);
}

static void begin_switch(struct served_index *index)
{
    while (index->is_switching)
        pthread_cond_wait(&index->catalog->changed, &index->catalog->lock);
    index->is_switching = true;
}

static void end_switch(struct served_index *index)
{
    index->is_switching = false;
    pthread_cond_broadcast(&index->catalog->changed);
}

static void end_use(struct served_index *index)
{
    if (--index->users == 0 && index->is_switching)
        pthread_cond_broadcast(&index->catalog->changed);
}

/* Within a switch. The lock is let go meanwhile. */
static void close_writer(struct served_index *index, bool is_gone)
{
    struct catalog *catalog = index->catalog;
    if (!index->writer)
        return;
    writer_stop(index->writer);
    while (index->users > 0)
        pthread_cond_wait(&catalog->changed, &catalog->lock);
    struct writer *writer = TAKE(index->writer);
    pthread_mutex_unlock(&catalog->lock);
    if (is_gone)
        ring_flag_dropped(&writer->ring);
    writer_close(writer);
    pthread_mutex_lock(&catalog->lock);
}

void index_pass_on_settings(struct served_index *index)
{
    const struct writer_settings *settings = &index->catalog->settings;
    struct writer *writer = index->writer;
    if (!writer)
        return;
    LOCKED(&writer->state_lock);
    writer->settings.compaction_threshold = settings->compaction_threshold;
    writer->settings.compaction_cooldown_us = settings->compaction_cooldown_us;
    writer->settings.budget_bytes = settings->budget_bytes;
    writer->settings.reorder_budget_us = settings->reorder_budget_us;
    writer->settings.reorder_budget_bytes = settings->reorder_budget_bytes;
    writer->settings.rate_bytes = settings->rate_bytes;
    writer->settings.tidying_share = settings->tidying_share;
    writer->upkeep.compact_at_us =
        LESSER(writer->upkeep.compact_at_us, monotonic_us() + settings->compaction_cooldown_us);
    writer->upkeep.deepen_at_us =
        LESSER(writer->upkeep.deepen_at_us, monotonic_us() + settings->compaction_cooldown_us);
}

static varve_status open_writer(struct served_index *index, varve_error *err)
{
    struct catalog *catalog = index->catalog;
    struct writer *writer = NULL;
    struct writer_settings settings = catalog->settings;
    settings.meters = index_meters(index);
    pthread_mutex_unlock(&catalog->lock);
    varve_status status = index_refuse_link(&catalog->root, index->name, err);
    if (status == VARVE_OK)
        status =
            writer_open(catalog->root.directory.fd, index->name,
                        index_path_of(&catalog->root, index->name).text, &settings, &writer, err);
    if (writer)
        fstat(writer->volume.directory.fd, &index->opened);
    pthread_mutex_lock(&catalog->lock);
    index->writer = writer;
    /* They may have been reloaded meanwhile. */
    index_pass_on_settings(index);
    if (writer && catalog->stopping)
        writer_stop(writer);
    return status;
}

/* Someone may have removed or replaced the directory behind the daemon's back. */
static bool is_in_place(const struct served_index *index)
{
    struct stat now;
    return fstatat(index->catalog->root.directory.fd, index->name, &now, AT_SYMLINK_NOFOLLOW) ==
               0 &&
           now.st_ino == index->opened.st_ino && now.st_dev == index->opened.st_dev;
}

static bool is_unlinked(const struct served_index *index)
{
    struct stat now;
    return fstat(index->writer->volume.directory.fd, &now) == 0 && now.st_nlink == 0;
}

/* Within a switch. The lock is let go meanwhile. */
static bool is_undisturbed(struct served_index *index)
{
    pthread_mutex_unlock(&index->catalog->lock);
    bool is_so = writer_is_undisturbed(index->writer);
    pthread_mutex_lock(&index->catalog->lock);
    return is_so;
}

/* The lock that is in the way may be this daemon's own, under a name that the index no longer has.
 */
static void note_moved_indexes(struct catalog *catalog)
{
    for (struct served_index *index = catalog->indexes; index; index = index->next)
        index->has_moved |= index->writer && !is_in_place(index);
}

static void start_task(struct served_index *index, struct index_task *task,
                       void (*run)(void *argument))
{
    task->task = (struct task){.run = run, .argument = task, .detached = true};
    task->index = index;
    task->is_active = true;
    index->holders++;
    index->catalog->task_count++;
    task_start(index->catalog->pool, &task->task);
}

static void end_task(struct index_task *task)
{
    struct catalog *catalog = task->index->catalog;
    task->is_active = false;
    release(task->index);
    if (--catalog->task_count == 0)
        pthread_cond_broadcast(&catalog->changed);
}

static void run_lane(void *argument);

static void start_due_lanes(struct served_index *index)
{
    for (enum lane lane = 0; lane < LANE_COUNT && index->writer && !index->is_switching; lane++) {
        if (index->lanes[lane].is_active || !background_is_due(index->writer, lane))
            continue;
        index->users++;
        index->lanes[lane].lane = lane;
        start_task(index, &index->lanes[lane], run_lane);
    }
}

static struct writer *use_if_open(struct served_index *index)
{
    if (!index->writer || index->is_switching || !is_in_place(index))
        return NULL;
    index->users++;
    return index->writer;
}

static bool is_idle(const struct served_index *index)
{
    return index->writer && index->users == 0 && !index->turns.is_taken &&
           !index->catalog->only_name && monotonic_us() >= index->close_at_us &&
           !background_is_pending(index->writer);
}

static void close_if_idle(void *argument);

void index_tick(struct served_index *index)
{
    start_due_lanes(index);
    if (!index->closer.is_active && !index->is_switching && (index->has_moved || is_idle(index)))
        start_task(index, &index->closer, close_if_idle);
}

void index_forget(struct served_index *index)
{
    index->holders++;
    index->has_history = false;
    close_writer(index, false);
    release(index);
}

/* These take the lock themselves. */

/* One step for each task, so that many indexes share the pool fairly. */
static void run_lane(void *argument)
{
    struct index_task *task = argument;
    struct served_index *index = task->index;
    bool worked = false;
    varve_error error;
    varve_status status = background_step(index->writer, task->lane, &worked, &error);
    if (status != VARVE_OK && status != VARVE_CANCELLED)
        log_error(&error);
    LOCKED(&index->catalog->lock);
    index->holders++;
    end_task(task);
    end_use(index);
    start_due_lanes(index);
    release(index);
}

static void close_if_idle(void *argument)
{
    struct index_task *task = argument;
    struct served_index *index = task->index;
    LOCKED(&index->catalog->lock);
    begin_switch(index);
    if (index->writer && (index->has_moved || is_idle(index)))
        close_writer(index, is_unlinked(index));
    index->has_moved = false;
    end_switch(index);
    end_task(task);
}

struct served_index *index_hold(struct served_index *index)
{
    LOCKED(&index->catalog->lock);
    index->holders++;
    return index;
}

void index_put(struct served_index *index)
{
    LOCKED(&index->catalog->lock);
    release(index);
}

varve_status index_use(struct served_index *index, bool inspects, struct writer **writer,
                       varve_error *err)
{
    LOCKED(&index->catalog->lock);
    begin_switch(index);
    if (index->writer && (!is_in_place(index) || (inspects && !is_undisturbed(index))))
        close_writer(index, is_unlinked(index));
    varve_status status = index->writer ? VARVE_OK : open_writer(index, err);
    end_switch(index);
    if (status == VARVE_BUSY)
        note_moved_indexes(index->catalog);
    index->users += status == VARVE_OK;
    index->has_history = status == VARVE_OK || (index->has_history && status != VARVE_NOT_FOUND);
    index->close_at_us = monotonic_us() + CLOSE_AFTER_IDLE_US;
    *writer = index->writer;
    return status;
}

struct writer *index_use_if_open(struct served_index *index)
{
    LOCKED(&index->catalog->lock);
    return use_if_open(index);
}

struct writer *index_use_to_read(struct served_index *index)
{
    LOCKED(&index->catalog->lock);
    if (!index->writer && !index->is_switching) {
        begin_switch(index);
        index->has_history |= open_writer(index, NULL) == VARVE_OK;
        end_switch(index);
    }
    index->close_at_us = monotonic_us() + CLOSE_AFTER_IDLE_US;
    return use_if_open(index);
}

varve_status index_check_in_place(const struct served_index *index, varve_error *err)
{
    if (is_in_place(index))
        return VARVE_OK;
    return fail(
        err, VARVE_CANCELLED,
        "%s: it was moved, removed or replaced during the transaction; nothing was committed",
        index->writer->volume.directory.path);
}

void index_end_use(struct served_index *index)
{
    LOCKED(&index->catalog->lock);
    end_use(index);
    start_due_lanes(index);
}

varve_status index_while_closed(struct served_index *index,
                                varve_status (*work)(void *context, varve_error *err),
                                void *context, varve_error *err)
{
    struct catalog *catalog = index->catalog;
    LOCKED(&catalog->lock);
    begin_switch(index);
    close_writer(index, false);
    pthread_mutex_unlock(&catalog->lock);
    varve_status status = work(context, err);
    pthread_mutex_lock(&catalog->lock);
    /* Only an open index has its maintenance done. */
    open_writer(index, NULL);
    end_switch(index);
    start_due_lanes(index);
    return status;
}

static varve_status drop(void *context, varve_error *err)
{
    struct served_index *index = context;
    TRY(index_drop(&index->catalog->root, index->name, err));
    meters_reset(&index->meters);
    LOCKED(&index->catalog->lock);
    index->has_history = false;
    return VARVE_OK;
}

varve_status index_close_and_drop(struct served_index *index, varve_error *err)
{
    return index_while_closed(index, drop, index, err);
}

static bool is_open(const struct served_index *index)
{
    LOCKED(&index->catalog->lock);
    return index->writer != NULL;
}

varve_status index_visit(struct served_index *index, varve_error *err)
{
    /* One that a client has open is looked after already. */
    if (is_open(index))
        return VARVE_OK;
    struct writer *writer = NULL;
    TRY(index_use(index, false, &writer, err));
    bool worked = false;
    varve_status status = background_step(writer, LANE_LIGHT, &worked, err);
    LOCKED(&index->catalog->lock);
    end_use(index);
    /* Closing at once keeps the descriptors few, however many indexes there are. */
    index->close_at_us = 0;
    begin_switch(index);
    if (is_idle(index))
        close_writer(index, false);
    end_switch(index);
    return status;
}
