#include "daemon/settings/settings.h"

#include <grp.h>
#include <stdio.h>
#include <strings.h>

#include "io/json/write.h"

#define MOST_CHOICES 3

enum setting_kind {
    TAKES_PATH,
    TAKES_GROUP,
    TAKES_CHOICE,
    TAKES_NUMBER,
    TAKES_WHOLE_NUMBER,
};

static const struct setting {
    const char *name;
    const char *initial;
    const char *choices[MOST_CHOICES];
    double least;
    double most;
    enum setting_kind kind;
    bool reloads;
} table[SETTING_COUNT] = {
    [SETTING_ROOT] = {.name = "root", .kind = TAKES_PATH, .initial = ""},
    [SETTING_WRITE_GROUP] = {.name = "write-group", .kind = TAKES_GROUP, .initial = ""},
    [SETTING_IO_BACKEND] = {.name = "io-backend",
                            .kind = TAKES_CHOICE,
                            .choices = {"auto", "uring", "posix"},
                            .initial = "auto"},
    /* Beside a busy thread of the usual priority, one that is 10 nicer gets a tenth of the
       processor. */
    [SETTING_BULK_NICE] = {.name = "bulk-nice",
                           .kind = TAKES_WHOLE_NUMBER,
                           .most = 19,
                           .initial = "10"},
    [SETTING_METRICS] = {.name = "metrics",
                         .kind = TAKES_CHOICE,
                         .choices = {"off", "on"},
                         .initial = "on"},
    [SETTING_COMPACTION_THRESHOLD] = {.name = "compaction-threshold",
                                      .kind = TAKES_NUMBER,
                                      .most = 1,
                                      .initial = "0.3",
                                      .reloads = true},
    [SETTING_COMPACTION_COOLDOWN] = {.name = "compaction-cooldown",
                                     .kind = TAKES_NUMBER,
                                     .most = 1e9,
                                     .initial = "60",
                                     .reloads = true},
    [SETTING_COMPACTION_MEMORY_BUDGET_MB] = {.name = "compaction-memory-budget-mb",
                                             .kind = TAKES_NUMBER,
                                             .least = 1,
                                             .most = UINT32_MAX,
                                             .initial = "256",
                                             .reloads = true},
    [SETTING_COMPACTION_RATE_MB] = {.name = "compaction-rate-mb",
                                    .kind = TAKES_NUMBER,
                                    .most = UINT32_MAX,
                                    .initial = "256",
                                    .reloads = true},
    [SETTING_TIDYING_SHARE] = {.name = "tidying-share",
                               .kind = TAKES_NUMBER,
                               .most = 1,
                               .initial = "0.1",
                               .reloads = true},
    [SETTING_REORDER_BUDGET] = {.name = "reorder-budget",
                                .kind = TAKES_NUMBER,
                                .most = 86400,
                                .initial = "30",
                                .reloads = true},
    [SETTING_REORDER_MEMORY_BUDGET_MB] = {.name = "reorder-memory-budget-mb",
                                          .kind = TAKES_NUMBER,
                                          .least = 1,
                                          .most = UINT32_MAX,
                                          .initial = "1024",
                                          .reloads = true},
    [SETTING_SEARCH_TIMEOUT] = {.name = "search-timeout",
                                .kind = TAKES_NUMBER,
                                .least = 0.001,
                                .most = 86400,
                                .initial = "30",
                                .reloads = true},
    [SETTING_LOG_LEVEL] = {.name = "log-level",
                           .kind = TAKES_CHOICE,
                           .choices = {"error", "warning", "info"},
                           .initial = "info",
                           .reloads = true},
};

const char *setting_name(enum setting_id id)
{
    return table[id].name;
}

bool setting_reloads(enum setting_id id)
{
    return table[id].reloads;
}

static varve_status read_number(const struct setting *setting, const char *value, double *number,
                                varve_error *err)
{
    char *end = NULL;
    bool takes_whole = setting->kind == TAKES_WHOLE_NUMBER;
    *number = decimal_to_double(value, &end);
    if (end > value && !*end && *number >= setting->least && *number <= setting->most &&
        (!takes_whole || *number == (int)*number))
        return VARVE_OK;
    return fail(err, VARVE_INVALID, "%s takes a %snumber from %.10g to %.10g, not %s",
                setting->name, takes_whole ? "whole " : "", setting->least, setting->most,
                QUOTED(bytes_of(value)));
}

static varve_status read_choice(const struct setting *setting, const char *value, double *number,
                                varve_error *err)
{
    const char *const *words = setting->choices;
    for (int i = 0; i < MOST_CHOICES && words[i]; i++) {
        *number = i;
        if (strcasecmp(value, words[i]) == 0)
            return VARVE_OK;
    }
    if (!words[2])
        return fail(err, VARVE_INVALID, "%s is %s or %s, not %s", setting->name, words[0], words[1],
                    QUOTED(bytes_of(value)));
    return fail(err, VARVE_INVALID, "%s is %s, %s or %s, not %s", setting->name, words[0], words[1],
                words[2], QUOTED(bytes_of(value)));
}

/* Only the main thread reads settings, so getgrnam's shared result is safe. */
static varve_status read_group(const struct setting *setting, const char *value, double *number,
                               varve_error *err)
{
    const struct group *group = *value ? getgrnam(value) : NULL;
    *number = group ? (double)group->gr_gid : NO_GROUP;
    if (group || !*value)
        return VARVE_OK;
    return fail(err, VARVE_INVALID, "%s takes a group that `getent group` lists, not %s",
                setting->name, QUOTED(bytes_of(value)));
}

varve_status settings_set(struct settings *settings, enum setting_id id, const char *value,
                          varve_error *err)
{
    const struct setting *setting = &table[id];
    switch (setting->kind) {
    case TAKES_PATH:
        if ((size_t)snprintf(settings->root, sizeof settings->root, "%s", value) <
            sizeof settings->root)
            return VARVE_OK;
        return fail(err, VARVE_INVALID, "%s takes a path of under %d bytes", setting->name,
                    PATH_MAX);
    case TAKES_GROUP:
        return read_group(setting, value, &settings->numbers[id], err);
    case TAKES_CHOICE:
        return read_choice(setting, value, &settings->numbers[id], err);
    default:
        return read_number(setting, value, &settings->numbers[id], err);
    }
}

void settings_set_defaults(struct settings *settings)
{
    *settings = (struct settings){0};
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        settings_set(settings, id, table[id].initial, NULL);
}

bool settings_differ(const struct settings *a, const struct settings *b, enum setting_id id)
{
    return id == SETTING_ROOT ? strcmp(a->root, b->root) != 0 : a->numbers[id] != b->numbers[id];
}
