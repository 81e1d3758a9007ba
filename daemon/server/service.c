#include "daemon/server/service.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

#include "daemon/observe/log.h"

#define BATCH_BYTES (32 * MIB)
#define FEWEST_BACKGROUND_THREADS 8
/* Beside a busy thread of the usual priority, one so much nicer gets a quarter of the processor. */
#define SEARCH_NICENESS 5
#define MS_PER_SECOND 1000

static void apply_settings(struct service *service)
{
    const double *numbers = service->settings.numbers;
    struct catalog *catalog = &service->catalog;
    log_set_level((enum log_level)numbers[SETTING_LOG_LEVEL]);
    service->search_timeout_ms = (uint32_t)(numbers[SETTING_SEARCH_TIMEOUT] * MS_PER_SECOND);
    LOCKED(&catalog->lock);
    catalog->settings.compaction_threshold = numbers[SETTING_COMPACTION_THRESHOLD];
    catalog->settings.compaction_cooldown_us =
        (uint64_t)(numbers[SETTING_COMPACTION_COOLDOWN] * US_PER_SECOND);
    catalog->settings.budget_bytes = (uint64_t)(numbers[SETTING_COMPACTION_MEMORY_BUDGET_MB] * MIB);
    catalog->settings.reorder_budget_us =
        (uint64_t)(numbers[SETTING_REORDER_BUDGET] * US_PER_SECOND);
    catalog->settings.reorder_budget_bytes =
        (uint64_t)(numbers[SETTING_REORDER_MEMORY_BUDGET_MB] * MIB);
    catalog->settings.tidying_share = numbers[SETTING_TIDYING_SHARE];
    /* A private daemon's client waits for its maintenance. */
    catalog->settings.rate_bytes =
        catalog->only_name ? 0 : (uint64_t)(numbers[SETTING_COMPACTION_RATE_MB] * MIB);
}

static varve_status choose_backend(struct service *service, varve_error *err)
{
    enum backend_choice choice = (enum backend_choice)service->settings.numbers[SETTING_IO_BACKEND];
    const struct file_ops *ops = &posix_file_ops;
    int result = choice == BACKEND_POSIX ? 0 : uring_file_ops(&ops);
    if (result < 0 && choice == BACKEND_URING)
        return fail_system(err, -result, "the kernel refuses io_uring, so use --io-backend posix");
    service->catalog.settings.ops = ops;
    service->catalog.root.ops = ops;
    return VARVE_OK;
}

static varve_status start_threads(struct service *service, varve_error *err)
{
    unsigned threads = GREATER(2 * processor_count(), FEWEST_BACKGROUND_THREADS);
    TRY(task_pool_new(threads, &service->catalog.pool, err));
    TRY(task_pool_new_polite(threads, SEARCH_NICENESS, &service->searchers, err));
    return task_pool_new_polite(2 * threads, (int)service->settings.numbers[SETTING_BULK_NICE],
                                &service->catalog.settings.pool, err);
}

/* Makes the directory and its parents, each durably. Returns a negative errno. */
static int make_directories(const char *path)
{
    AUTO_FREE char *parent = strdup(path);
    if (!parent)
        return -ENOMEM;
    if (access(path, F_OK) == 0 || errno != ENOENT)
        return 0;
    const char *parent_path = dirname(parent);
    int result = strcmp(parent_path, path) != 0 ? make_directories(parent_path) : 0;
    if (result == 0 && mkdir(path, 0777) < 0 && errno != EEXIST)
        return -errno;
    AUTO_CLOSE int fd = open(parent_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && fsync(fd) < 0 ? -errno : result;
}

static varve_status open_root(struct catalog *catalog, const char *path, varve_error *err)
{
    struct directory *root = &catalog->root.directory;
    int result = make_directories(path);
    if (result < 0)
        return fail_system(err, -result, "%s: cannot create", path);
    root->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root->fd < 0)
        return fail_system(err, errno, "%s: cannot open", path);
    root->path = strdup(path);
    if (!root->path)
        return fail_memory(err);
    if (catalog->only_name && directory_has(root, MANAGED_FILE))
        return fail(err, VARVE_DENIED,
                    "%s: this is a service's root, where no private daemon starts", path);
    root_sweep(&catalog->root);
    return VARVE_OK;
}

varve_status service_open(struct service *service, const struct settings *settings,
                          const struct settings_sources *sources, const char *private_index,
                          varve_error *err)
{
    *service = (struct service){
        .catalog = {.root = {.directory = DIRECTORY_CLOSED},
                    /* A private daemon shares its client's standard error. */
                    .settings = {.batch_bytes = BATCH_BYTES,
                                 .is_compacting = &service->catalog.is_compacting,
                                 .is_private = private_index,
                                 .log = private_index ? NULL : log_info},
                    .only_name = private_index,
                    .measures = settings->numbers[SETTING_METRICS] != 0,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .changed = PTHREAD_COND_INITIALIZER},
        .settings = *settings,
        .sources = sources,
        .started_us = monotonic_us(),
        .scratch = {.lock = PTHREAD_MUTEX_INITIALIZER},
    };
    apply_settings(service);
    TRY(choose_backend(service, err));
    TRY(start_threads(service, err));
    return open_root(&service->catalog, settings->root, err);
}

void service_reload(struct service *service)
{
    const char *file = service->sources->file;
    struct settings fresh;
    varve_error error;
    if (!file) {
        log_format(LEVEL_WARNING, "there is nothing to reload, since --config was not given");
        return;
    }
    if (settings_load(&fresh, service->sources, &error) != VARVE_OK) {
        log_format(LEVEL_ERROR, "%s; the old settings stay", error.message);
        return;
    }
    bool has_new_threshold =
        settings_differ(&fresh, &service->settings, SETTING_COMPACTION_THRESHOLD);
    log_set_level((enum log_level)fresh.numbers[SETTING_LOG_LEVEL]);
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        if (!settings_differ(&fresh, &service->settings, id))
            continue;
        if (setting_reloads(id))
            service->settings.numbers[id] = fresh.numbers[id];
        log_format(setting_reloads(id) ? LEVEL_INFO : LEVEL_WARNING, "%s: %s %s", file,
                   setting_name(id),
                   setting_reloads(id) ? "has changed" : "changes only on a restart");
    }
    apply_settings(service);
    catalog_pass_on_settings(&service->catalog);
    /* An index that is closed may have become due. */
    if (has_new_threshold)
        catalog_visit_all(&service->catalog);
    log_format(LEVEL_INFO, "%s: reloaded", file);
}

void service_stop(struct service *service)
{
    struct catalog *catalog = &service->catalog;
    catalog_stop(catalog);
    catalog_close_all(catalog);
    task_pool_free(catalog->pool);
    task_pool_free(catalog->settings.pool);
    task_pool_free(service->searchers);
    scratch_pool_trim(&service->scratch);
}
