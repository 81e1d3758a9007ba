#include "daemon/commit/lifecycle.h"

#include <errno.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "daemon/commit/journal.h"
#include "io/base/clock.h"
#include "ipc/pins/pins.h"
#include "ipc/ring/publish.h"

varve_status index_refuse_link(const struct volume *root, const char *name, varve_error *err)
{
    struct stat info;
    if (fstatat(root->directory.fd, name, &info, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISLNK(info.st_mode))
        return VARVE_OK;
    return fail(err, VARVE_NOT_FOUND,
                "%s: a symbolic link, not an index; use the name that it leads to",
                index_path_of(root, name).text);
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

varve_status index_create(const struct volume *root, const char *name, const struct schema *schema,
                          varve_error *err)
{
    SCOPED(hidden) hidden;
    TRY(hidden_start(&hidden, root, err));
    TRY(hidden_make(&hidden, name, NULL, err));
    TRY(fill_index(&hidden.volume, schema, err));
    return hidden_reveal(&hidden, name, err);
}

static varve_status check_only_index_files(const struct directory *directory, varve_error *err)
{
    SCOPED(buffer) names = {0};
    TRY(directory_names(directory->fd, directory->path, &names, err));
    EACH_NAME (name, &names)
        if (!file_name_is_of_index(name))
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
    varve_status status = root_sync(root, err);
    if (ring_open_for_writing(&ring, volume, NULL) == VARVE_OK)
        ring_flag_dropped(&ring);
    /* If the rename may yet be undone by a power cut, the files must still be there. */
    if (status != VARVE_OK)
        hidden.name[0] = '\0';
    return status;
}
