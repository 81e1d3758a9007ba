#include "io/base/denial.h"

#include <errno.h>
#include <grp.h>
#include <libgen.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#include "io/base/limits.h"

/* A group's entry lists its members. */
#define ENTRY_BYTES (16 * KIB)

static struct account_name name_or_number(const char *name, unsigned number)
{
    struct account_name account;
    if (name)
        snprintf(account.text, sizeof account.text, "%s", name);
    else
        snprintf(account.text, sizeof account.text, "%u", number);
    return account;
}

struct account_name group_name_of(gid_t group)
{
    char room[ENTRY_BYTES];
    struct group entry;
    struct group *found = NULL;
    getgrgid_r(group, &entry, room, sizeof room, &found);
    return name_or_number(found ? found->gr_name : NULL, group);
}

static struct account_name user_name_of(uid_t user)
{
    char room[ENTRY_BYTES];
    struct passwd entry;
    struct passwd *found = NULL;
    getpwuid_r(user, &entry, room, sizeof room, &found);
    return name_or_number(found ? found->pw_name : NULL, user);
}

/* Shortens `path` to the file or directory that is in the way, and says what is wanted of it. */
static bool find_obstacle(char *path, struct stat *info, mode_t *wanted)
{
    while (stat(path, info) < 0) {
        if (errno != EACCES && errno != ENOENT)
            return false;
        *wanted = errno == EACCES ? S_IXGRP : *wanted;
        size_t size = strlen(path);
        const char *parent = dirname(path);
        memmove(path, parent, strlen(parent) + 1);
        if (strlen(path) >= size)
            return false;
    }
    return true;
}

varve_status explain_denial(varve_status status, const char *path, mode_t wanted, varve_error *err)
{
    char obstacle[PATH_MAX];
    struct stat info;
    if (status != VARVE_DENIED || !err)
        return status;
    snprintf(obstacle, sizeof obstacle, "%s", path);
    if (!find_obstacle(obstacle, &info, &wanted) || info.st_uid == geteuid())
        return status;
    struct account_name group = group_name_of(info.st_gid);
    struct account_name user = user_name_of(geteuid());
    /* Nobody should be told to join root's group. */
    if (!(info.st_mode & wanted) || info.st_gid == 0)
        error_set(err, status, "%s; only the user %s may %s %s", err->message,
                  user_name_of(info.st_uid).text, wanted == S_IWGRP ? "change" : "use", obstacle);
    else if (info.st_gid != getegid() && !group_member(info.st_gid))
        error_set(err, status,
                  "%s; the user %s is not in the group %s: run `sudo usermod -aG %s %s`, and log "
                  "in again",
                  err->message, user.text, group.text, group.text, user.text);
    return status;
}
