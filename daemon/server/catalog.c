#include "daemon/server/catalog.h"

#include "daemon/maintenance/background.h"
#include "daemon/observe/log.h"
#include "io/base/clock.h"
#include "ipc/varlink/wire.h"
#include "libreader/inspect/list.h"

static varve_status check_name(const struct catalog *catalog, struct bytes name, varve_error *err)
{
    if (name.size == 0 || name.size > MAX_INDEX_NAME_BYTES || name.data[0] == '.' ||
        memchr(name.data, '/', name.size) || memchr(name.data, '\0', name.size))
        return fail(err, VARVE_INVALID,
                    "%s: an index's name has 1 to %d bytes, no slash and no leading dot",
                    QUOTED(name), MAX_INDEX_NAME_BYTES);
    if (bytes_are(name, SOCKET_FILE) || bytes_are(name, SEARCH_SOCKET_FILE) ||
        bytes_are(name, MANAGED_FILE))
        return fail(err, VARVE_INVALID, "%s: that name is kept for the daemon's own use",
                    QUOTED(name));
    if (catalog->only_name && !bytes_are(name, catalog->only_name))
        return fail(err, VARVE_INVALID, "%s: a private daemon serves only one index", QUOTED(name));
    return VARVE_OK;
}

varve_status index_get(struct catalog *catalog, struct bytes name, struct served_index **out,
                       varve_error *err)
{
    TRY(check_name(catalog, name, err));
    LOCKED(&catalog->lock);
    struct served_index **link = &catalog->indexes;
    while (*link && !bytes_are(name, (*link)->name))
        link = &(*link)->next;
    if (!*link) {
        *link = calloc(1, sizeof **link + name.size + 1);
        if (!*link)
            return fail_memory(err);
        (*link)->catalog = catalog;
        (*link)->turns =
            (struct turns){.lock = PTHREAD_MUTEX_INITIALIZER, .stopping = &catalog->stopping};
        memcpy((*link)->name, name.data, name.size);
        (*link)->meters.index = (*link)->name;
    }
    (*link)->holders++;
    *out = *link;
    return VARVE_OK;
}

/* False once the daemon is stopping. */
static bool visit_one(struct catalog *catalog, const char *name)
{
    AUTO(served_index) *index = NULL;
    varve_error error;
    varve_status status = index_get(catalog, bytes_of(name), &index, &error);
    if (status == VARVE_OK)
        status = index_visit(index, &error);
    if (status != VARVE_OK && status != VARVE_BUSY && status != VARVE_NOT_FOUND)
        log_error(&error);
    LOCKED(&catalog->lock);
    catalog->recovery.done++;
    return !catalog->stopping;
}

static void count_visits(struct catalog *catalog, const struct buffer *names)
{
    LOCKED(&catalog->lock);
    EACH_NAME (name, names)
        catalog->recovery.total++;
}

static void visit_each(struct catalog *catalog)
{
    const struct directory *root = &catalog->root.directory;
    SCOPED(buffer) names = {0};
    varve_error error;
    if (list_indexes(root->fd, root->path, &names, &error) != VARVE_OK)
        log_error(&error);
    count_visits(catalog, &names);
    EACH_NAME (name, &names)
        if (!visit_one(catalog, name))
            break;
}

static void visit_all(void *argument)
{
    struct catalog *catalog = argument;
    LOCKED(&catalog->lock);
    for (; catalog->visits_left > 0 && !catalog->stopping; catalog->visits_left--) {
        pthread_mutex_unlock(&catalog->lock);
        visit_each(catalog);
        pthread_mutex_lock(&catalog->lock);
        catalog->recovery.is_running = false;
    }
    catalog->task_count--;
    pthread_cond_broadcast(&catalog->changed);
}

void catalog_visit_all(struct catalog *catalog)
{
    LOCKED(&catalog->lock);
    bool is_running = catalog->visits_left > 0;
    catalog->visits_left = is_running ? 2 : 1;
    if (is_running)
        return;
    catalog->recovery.is_running = !catalog->visit.run;
    catalog->visit = (struct task){.run = visit_all, .argument = catalog, .detached = true};
    catalog->task_count++;
    task_start(catalog->pool, &catalog->visit);
}

static void count_in(struct served_index *index, uint64_t since_us, struct catalog_census *census)
{
    census->open_indexes++;
    for (enum lane lane = 0; lane < LANE_COUNT; lane++)
        census->running_lanes += index->lanes[lane].is_active;
    uint64_t due_us = index->users > 0 || index->is_switching
                          ? 0
                          : background_next_look_us(index->writer, since_us);
    if (index->close_at_us > since_us)
        due_us = LESSER(due_us, index->close_at_us);
    census->next_tick_us = LESSER(census->next_tick_us, due_us);
}

struct catalog_census catalog_tick(struct catalog *catalog)
{
    LOCKED(&catalog->lock);
    struct catalog_census census = {.recovery = catalog->recovery, .next_tick_us = NEVER};
    uint64_t started_us = monotonic_us();
    for (struct served_index *index = catalog->indexes; index; index = index->next) {
        index_tick(index);
        if (index->writer)
            count_in(index, started_us, &census);
    }
    if (catalog->task_count > 0)
        census.next_tick_us = 0;
    return census;
}

void catalog_pass_on_settings(struct catalog *catalog)
{
    LOCKED(&catalog->lock);
    for (struct served_index *index = catalog->indexes; index; index = index->next)
        index_pass_on_settings(index);
}

bool catalog_is_quiet(struct catalog *catalog)
{
    LOCKED(&catalog->lock);
    return catalog->task_count == 0;
}

void catalog_stop(struct catalog *catalog)
{
    LOCKED(&catalog->lock);
    catalog->stopping = true;
    for (struct served_index *index = catalog->indexes; index; index = index->next)
        if (index->writer)
            writer_stop(index->writer);
}

void catalog_close_all(struct catalog *catalog)
{
    LOCKED(&catalog->lock);
    while (catalog->task_count > 0)
        pthread_cond_wait(&catalog->changed, &catalog->lock);
    while (catalog->indexes)
        index_forget(catalog->indexes);
}
