#include "io/file/volume.h"
#include "io/base/denial.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

varve_status volume_check(const struct volume *volume, int result, const char *verb,
                          const char *name, varve_error *err)
{
    if (result >= 0)
        return VARVE_OK;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", volume->directory.path, name);
    varve_status status = fail_system(err, -result, "%s: cannot %s", path, verb);
    return result == -EACCES ? as_failure(explain_denial(status, path, S_IWGRP, err)) : status;
}

static mode_t mode_for(enum file_access access, mode_t directory_mode)
{
    mode_t mode = S_IRUSR | S_IWUSR;
    if (access != ACCESS_OWNER_ONLY)
        mode |= directory_mode & (S_IRGRP | S_IROTH);
    if (access == ACCESS_GROUP_WRITES && (directory_mode & S_IRGRP))
        mode |= S_IWGRP;
    return mode;
}

bool file_give_to_owner(int fd, const struct stat *directory)
{
    return fchown(fd, directory->st_uid, directory->st_gid) == 0 ||
           fchown(fd, (uid_t)-1, directory->st_gid) == 0;
}

static int create_file(const struct volume *volume, const char *name, enum file_access access)
{
    struct stat directory;
    if (fstat(volume->directory.fd, &directory) < 0)
        return -errno;
    mode_t mode = mode_for(access, directory.st_mode);
    int fd = volume->ops->create(volume->ops, volume->directory.fd, name, mode);
    if (fd < 0)
        return fd;
    /* What the directory grants to its own group must not go to some other group. */
    if (!file_give_to_owner(fd, &directory))
        mode = (mode & ~(mode_t)S_IRWXG) | (mode & S_IROTH ? S_IRGRP : 0);
    fchmod(fd, mode);
    return fd;
}

varve_status volume_create(const struct volume *volume, const char *name, enum file_access access,
                           int *fd, varve_error *err)
{
    int result = create_file(volume, name, access);
    *fd = GREATER(result, -1);
    return volume_check(volume, result, "create", name, err);
}

static int open_kept_file(const struct volume *volume, const char *name)
{
    int fd = openat(volume->directory.fd, name, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    return fd >= 0 ? fd : -errno;
}

varve_status volume_ensure(const struct volume *volume, const char *name, enum file_access access,
                           uint64_t size, int *fd, varve_error *err)
{
    AUTO_CLOSE int opened = open_kept_file(volume, name);
    if (opened == -ENOENT)
        opened = create_file(volume, name, access);
    if (opened == -EEXIST)
        opened = open_kept_file(volume, name);
    TRY(volume_check(volume, opened, "open for writing", name, err));
    if (size > 0)
        TRY(volume_check(volume, volume->ops->allocate(volume->ops, opened, size), "allocate", name,
                         err));
    *fd = take_descriptor(&opened);
    return VARVE_OK;
}

varve_status volume_lock(const struct volume *volume, const char *name, int *out, varve_error *err)
{
    AUTO_CLOSE int fd = -1;
    TRY(volume_ensure(volume, name, ACCESS_OWNER_ONLY, 0, &fd, err));
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    int result = fcntl(fd, F_OFD_SETLK, &lock) < 0 ? -errno : 0;
    if (result == -EAGAIN || result == -EACCES)
        return fail(err, VARVE_BUSY, "%s: another varved is using it", volume->directory.path);
    TRY(volume_check(volume, result, "lock", name, err));
    *out = take_descriptor(&fd);
    return VARVE_OK;
}

varve_status volume_unlink(const struct volume *volume, const char *name, varve_error *err)
{
    int result = volume->ops->unlink(volume->ops, volume->directory.fd, name, 0);
    return result == -ENOENT ? VARVE_OK : volume_check(volume, result, "remove", name, err);
}

varve_status volume_sync(const struct volume *volume, varve_error *err)
{
    int result = volume->ops->sync_directory(volume->ops, volume->directory.fd);
    return volume_check(volume, result, "sync", "", err);
}
