#include "io/file/hidden.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/random.h>

#define HIDDEN_PREFIX ".varve-"
#define HIDDEN_DIGITS 16

struct index_path index_path_of(const struct volume *root, const char *name)
{
    struct index_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", root->directory.path, name);
    return path;
}

static void remove_hidden(const struct volume *root, const char *hidden)
{
    AUTO_CLOSE int fd =
        openat(root->directory.fd, hidden, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    SCOPED(buffer) names = {0};
    if (fd < 0 || directory_names(fd, hidden, &names, NULL) != VARVE_OK)
        return;
    EACH_NAME (name, &names)
        if (file_name_is_of_index(name))
            root->ops->unlink(root->ops, fd, name, 0);
    root->ops->unlink(root->ops, root->directory.fd, hidden, AT_REMOVEDIR);
}

/* A hidden directory is in use while some process has a shared lock on the root. */
static int lock_root(const struct volume *root, int kind)
{
    int fd = openat(root->directory.fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 && flock(fd, kind | LOCK_NB) < 0)
        close_descriptor(&fd);
    return fd;
}

/* A backup may go to any folder, so a name that only begins like ours is someone else's. */
static bool is_hidden_name(const char *name)
{
    if (!bytes_start_with(bytes_of(name), bytes_of(HIDDEN_PREFIX)))
        return false;
    const char *number = name + strlen(HIDDEN_PREFIX);
    return strspn(number, "0123456789abcdef") == HIDDEN_DIGITS && !number[HIDDEN_DIGITS];
}

void root_sweep(const struct volume *root)
{
    SCOPED(buffer) names = {0};
    if (directory_names(root->directory.fd, root->directory.path, &names, NULL) != VARVE_OK)
        return;
    EACH_NAME (name, &names) {
        if (!is_hidden_name(name))
            continue;
        /* Whoever made it held the lock already, so if the lock is free now, they have gone. */
        AUTO_CLOSE int lock = lock_root(root, LOCK_EX);
        if (lock < 0)
            return;
        close_descriptor(&lock);
        /* One who found the root locked for a moment has only this lock. */
        AUTO_CLOSE int own =
            openat(root->directory.fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
        if (own >= 0 && flock(own, LOCK_EX | LOCK_NB) == 0)
            remove_hidden(root, name);
    }
}

varve_status hidden_start(struct hidden *hidden, const struct volume *root, varve_error *err)
{
    *hidden = (struct hidden){
        .root = root,
        .root_lock = lock_root(root, LOCK_SH),
        .volume = {.directory = DIRECTORY_CLOSED, .ops = root->ops, .next_number = 1}};
    uint64_t number = 0;
    if (getrandom(&number, sizeof number, 0) < 0)
        return fail_system(err, errno, "cannot get random bytes");
    snprintf(hidden->name, sizeof hidden->name, HIDDEN_PREFIX "%0*" PRIx64, HIDDEN_DIGITS, number);
    return VARVE_OK;
}

void hidden_clear(struct hidden *hidden)
{
    directory_clear(&hidden->volume.directory);
    remove_hidden(hidden->root, hidden->name);
    close_descriptor(&hidden->root_lock);
}

static varve_status fail_exists(const char *path, varve_error *err)
{
    return fail(err, VARVE_EXISTS, "%s: exists already; `varve drop` removes an index", path);
}

/* The most that a directory may grant, to be no more open than `like`. What that
 * grants to its own group must not go to some other group. */
static mode_t mode_after(const struct stat *like, bool has_same_group)
{
    mode_t mode = (like->st_mode & ACCESSPERMS & ~(mode_t)S_IWOTH) | S_IRWXU;
    return has_same_group ? mode : (mode & ~(mode_t)S_IRWXG) | (mode & S_IRWXO) << 3;
}

/* An empty directory may be replaced, and hands on its owner and mode. */
static varve_status take_place_of(const struct volume *root, const char *name,
                                  const struct stat *like, const struct directory *directory,
                                  varve_error *err)
{
    struct stat info;
    if (fstatat(root->directory.fd, name, &info, AT_SYMLINK_NOFOLLOW) < 0)
        return VARVE_OK;
    SCOPED(directory) existing = DIRECTORY_CLOSED;
    SCOPED(buffer) names = {0};
    if (!S_ISDIR(info.st_mode) ||
        directory_open(&existing, root->directory.fd, name, name, NULL) != VARVE_OK ||
        directory_names(existing.fd, name, &names, NULL) != VARVE_OK || names.size > 0)
        return fail_exists(directory->path, err);
    if (like)
        info.st_mode &= mode_after(like, info.st_gid == like->st_gid) | S_ISGID;
    if (fchown(directory->fd, info.st_uid, info.st_gid) < 0 ||
        fchmod(directory->fd, info.st_mode & ALLPERMS) < 0)
        return fail_system(err, errno, "%s: cannot keep this directory's owner and mode",
                           directory->path);
    return VARVE_OK;
}

varve_status root_sync(const struct volume *root, varve_error *err)
{
    varve_error cause;
    if (volume_sync(root, &cause) == VARVE_OK)
        return VARVE_OK;
    return fail(err, VARVE_UNKNOWN_OUTCOME, "%s; the change may not survive a power cut",
                cause.message);
}

varve_status hidden_make(struct hidden *hidden, const char *name, const struct stat *like,
                         varve_error *err)
{
    const struct volume *root = hidden->root;
    struct directory *directory = &hidden->volume.directory;
    TRY(volume_check(root, root->ops->make_directory(root->ops, root->directory.fd, hidden->name),
                     "create", name, err));
    TRY(directory_open(directory, root->directory.fd, hidden->name, index_path_of(root, name).text,
                       err));
    flock(directory->fd, LOCK_SH | LOCK_NB);
    if (like)
        fchmod(directory->fd, mode_after(like, file_give_to_owner(directory->fd, like)));
    return take_place_of(root, name, like, directory, err);
}

varve_status hidden_reveal(struct hidden *hidden, const char *name, varve_error *err)
{
    const struct volume *root = hidden->root;
    int result = root->ops->rename(root->ops, root->directory.fd, hidden->name, name);
    if (result == -ENOTEMPTY || result == -EEXIST)
        return fail_exists(hidden->volume.directory.path, err);
    TRY(volume_check(root, result, "create", name, err));
    return root_sync(root, err);
}
