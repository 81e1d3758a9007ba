#include "daemon/commit/lifecycle.h"

#include <errno.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "daemon/commit/journal.h"
#include "io/base/clock.h"
#include "ipc/pins/pins.h"
#include "ipc/ring/publish.h"

#define HIDDEN_PREFIX ".varve-"

struct index_path index_path_of(const struct volume *root, const char *name)
{
    struct index_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", root->directory.path, name);
    return path;
}

varve_status index_refuse_link(const struct volume *root, const char *name, varve_error *err)
{
    struct stat info;
    if (fstatat(root->directory.fd, name, &info, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISLNK(info.st_mode))
        return VARVE_OK;
    return fail(err, VARVE_NOT_FOUND,
                "%s: a symbolic link, not an index; use the name that it leads to",
                index_path_of(root, name).text);
}

static bool is_index_file(const char *name)
{
    static const char *const fixed[] = {RING_FILE, PINS_FILE, LOCK_FILE, RESERVE_FILE,
                                        NEW_JOURNAL_FILE};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (strcmp(name, fixed[i]) == 0)
            return true;
    struct file_id file;
    return file_name_parse(name, &file);
}

static void remove_hidden(const struct volume *root, const char *hidden)
{
    AUTO_CLOSE int fd =
        openat(root->directory.fd, hidden, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    SCOPED(buffer) names = {0};
    if (fd < 0 || directory_names(fd, hidden, &names, NULL) != VARVE_OK)
        return;
    EACH_NAME (name, &names)
        if (is_index_file(name))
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

void root_sweep(const struct volume *root)
{
    SCOPED(buffer) names = {0};
    if (directory_names(root->directory.fd, root->directory.path, &names, NULL) != VARVE_OK)
        return;
    EACH_NAME (name, &names) {
        if (!bytes_start_with(bytes_of(name), bytes_of(HIDDEN_PREFIX)))
            continue;
        /* Whoever made it held the lock already, so if the lock is free now, they have gone. */
        AUTO_CLOSE int lock = lock_root(root, LOCK_EX);
        if (lock < 0)
            return;
        close_descriptor(&lock);
        remove_hidden(root, name);
    }
}

/* An index under its hidden name, which is removed unless it has been renamed. */
struct hidden {
    const struct volume *root;
    int root_lock;
    char name[32];
    struct volume volume;
};

static varve_status hidden_start(struct hidden *hidden, const struct volume *root, varve_error *err)
{
    *hidden = (struct hidden){
        .root = root,
        .root_lock = lock_root(root, LOCK_SH),
        .volume = {.directory = DIRECTORY_CLOSED, .ops = root->ops, .next_number = 1}};
    uint64_t number = 0;
    if (getrandom(&number, sizeof number, 0) < 0)
        return fail_system(err, errno, "cannot get random bytes");
    snprintf(hidden->name, sizeof hidden->name, HIDDEN_PREFIX "%016" PRIx64, number);
    return VARVE_OK;
}

static void hidden_clear(struct hidden *hidden)
{
    directory_clear(&hidden->volume.directory);
    remove_hidden(hidden->root, hidden->name);
    close_descriptor(&hidden->root_lock);
}

static varve_status write_first_generation(struct volume *volume, const struct schema *schema,
                                           varve_error *err)
{
    SCOPED(buffer) payload = {0};
    SCOPED(buffer) artifact = {0};
    schema_encode(schema, &payload);
    struct artifact_ref ref =
        artifact_wrap(&artifact, &volume->directory.id, ARTIFACT_SCHEMA, &payload);
    TRY(buffer_check(&artifact, err));
    SCOPED(edit) edit;
    edit_start_first(&edit, volume, &ref, buffer_contents(&artifact));
    SCOPED(journal) journal = {0};
    TRY(journal_start(&journal, volume, &(struct record_header){0}, err));
    TRY(journal_commit(&journal, &edit, err));
    TRY(journal_seal(&journal, err));

    SCOPED(ring) ring = {0};
    TRY(ring_open_for_writing(&ring, volume, err));
    struct announcement head = {.generation = journal.last.generation,
                                .manifest = journal.last.manifest,
                                .time_us = wall_clock_us()};
    ring_stamp(&ring, &volume->directory.id, &head);
    ring_flag_sealed(&ring, true);
    return VARVE_OK;
}

static varve_status fill_index(struct volume *volume, const struct schema *schema, varve_error *err)
{
    if (getrandom(&volume->directory.id, sizeof volume->directory.id, 0) < 0)
        return fail_system(err, errno, "cannot get random bytes");
    AUTO_CLOSE int lock = -1;
    AUTO_CLOSE int pins = -1;
    TRY(volume_lock(volume, LOCK_FILE, &lock, err));
    TRY(volume_ensure(volume, PINS_FILE, ACCESS_GROUP_WRITES, PINS_FILE_BYTES, &pins, err));
    varve_status status = write_first_generation(volume, schema, err);
    /* Nobody can see the index yet, so there is no doubt about the outcome. */
    if (status == VARVE_UNKNOWN_OUTCOME)
        return fail(err, VARVE_IO, "%s: cannot write its first journal", volume->directory.path);
    TRY(status);
    return volume_sync(volume, err);
}

static varve_status fail_exists(const char *path, varve_error *err)
{
    return fail(err, VARVE_EXISTS, "%s: exists already; `varve drop` removes an index", path);
}

/* An empty directory may be replaced, and hands on its owner and mode. */
static varve_status take_place_of(const struct volume *root, const char *name,
                                  const struct directory *directory, varve_error *err)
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
    if (fchown(directory->fd, info.st_uid, info.st_gid) < 0 ||
        fchmod(directory->fd, info.st_mode & ALLPERMS) < 0)
        return fail_system(err, errno, "%s: cannot keep this directory's owner and mode",
                           directory->path);
    return VARVE_OK;
}

static varve_status sync_root(const struct volume *root, varve_error *err)
{
    varve_error cause;
    if (volume_sync(root, &cause) == VARVE_OK)
        return VARVE_OK;
    return fail(err, VARVE_UNKNOWN_OUTCOME, "%s; the change may not survive a power cut",
                cause.message);
}

varve_status index_create(const struct volume *root, const char *name, const struct schema *schema,
                          varve_error *err)
{
    const struct file_ops *ops = root->ops;
    struct index_path path = index_path_of(root, name);
    SCOPED(hidden) hidden;
    TRY(hidden_start(&hidden, root, err));
    TRY(volume_check(root, ops->make_directory(ops, root->directory.fd, hidden.name), "create",
                     name, err));
    TRY(directory_open(&hidden.volume.directory, root->directory.fd, hidden.name, path.text, err));
    TRY(take_place_of(root, name, &hidden.volume.directory, err));
    TRY(fill_index(&hidden.volume, schema, err));
    int result = ops->rename(ops, root->directory.fd, hidden.name, name);
    if (result == -ENOTEMPTY || result == -EEXIST)
        return fail_exists(path.text, err);
    TRY(volume_check(root, result, "create", name, err));
    return sync_root(root, err);
}

static varve_status check_only_index_files(const struct directory *directory, varve_error *err)
{
    SCOPED(buffer) names = {0};
    TRY(directory_names(directory->fd, directory->path, &names, err));
    EACH_NAME (name, &names)
        if (!is_index_file(name))
            return fail(err, VARVE_INVALID,
                        "%s: not dropped: %s is not one of an index's files; move it away first",
                        directory->path, QUOTED(bytes_of(name)));
    return VARVE_OK;
}

varve_status index_drop(const struct volume *root, const char *name, varve_error *err)
{
    SCOPED(hidden) hidden;
    TRY(hidden_start(&hidden, root, err));
    TRY(index_refuse_link(root, name, err));
    struct volume *volume = &hidden.volume;
    TRY(directory_open(&volume->directory, root->directory.fd, name, index_path_of(root, name).text,
                       err));
    TRY(directory_check_is_index(&volume->directory, err));
    TRY(check_only_index_files(&volume->directory, err));
    AUTO_CLOSE int lock = -1;
    TRY(volume_lock(volume, LOCK_FILE, &lock, err));
    TRY(volume_check(root, root->ops->rename(root->ops, root->directory.fd, name, hidden.name),
                     "remove", name, err));
    SCOPED(ring) ring = {0};
    varve_status status = sync_root(root, err);
    if (ring_open_for_writing(&ring, volume, NULL) == VARVE_OK)
        ring_flag_dropped(&ring);
    /* If the rename may yet be undone by a power cut, the files must still be there. */
    if (status != VARVE_OK)
        hidden.name[0] = '\0';
    return status;
}
