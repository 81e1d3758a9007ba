#include "io/file/directory.h"
#include "io/base/denial.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define HEX_DIGITS "0123456789abcdef"
#define NUMBER_DIGITS 16
#define STAT_BLOCK_BYTES 512

static const char *const suffixes[] = {[FILE_JOURNAL] = ".journal", [FILE_ARTIFACT] = ".artifact"};

varve_status directory_open(struct directory *directory, int parent, const char *name,
                            const char *path, varve_error *err)
{
    *directory = DIRECTORY_CLOSED;
    directory->fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory->fd < 0 && errno == ENOENT)
        return fail(err, VARVE_NOT_FOUND, "%s: no such index; `varve create` makes one", path);
    if (directory->fd < 0 && errno == ENOTDIR)
        return fail(err, VARVE_NOT_FOUND, "%s: not an index; an index is a directory", path);
    if (directory->fd < 0)
        return as_failure(
            explain_denial(fail_system(err, errno, "%s: cannot open", path), path, S_IRGRP, err));
    directory->path = strdup(path);
    return directory->path ? VARVE_OK : fail_memory(err);
}

void directory_clear(struct directory *directory)
{
    close_descriptor(&directory->fd);
    free(TAKE(directory->path));
}

struct file_name file_name_of(struct file_id file)
{
    struct file_name name;
    snprintf(name.text, sizeof name.text, "%0*" PRIx64 "%s", NUMBER_DIGITS, file.number,
             suffixes[file.kind]);
    return name;
}

bool file_name_parse(const char *name, struct file_id *file)
{
    if (strspn(name, HEX_DIGITS) != NUMBER_DIGITS)
        return false;
    for (size_t kind = 0; kind < COUNT_OF(suffixes); kind++) {
        if (strcmp(name + NUMBER_DIGITS, suffixes[kind]) == 0) {
            *file = (struct file_id){strtoull(name, NULL, 16), (enum file_kind)kind};
            return true;
        }
    }
    return false;
}

bool file_name_is_set_aside(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return strspn(name, HEX_DIGITS) == NUMBER_DIGITS && suffix &&
           strcmp(suffix, SET_ASIDE_SUFFIX) == 0;
}

bool file_name_is_of_index(const char *name)
{
    static const char *const fixed[] = {RING_FILE,    PINS_FILE,        LOCK_FILE,
                                        RESERVE_FILE, NEW_JOURNAL_FILE, PAUSED_FILE};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (strcmp(name, fixed[i]) == 0)
            return true;
    struct file_id file;
    return file_name_parse(name, &file) || file_name_is_set_aside(name);
}

bool files_contain(const struct buffer *files, uint64_t number)
{
    for (size_t i = 0; i < BUFFER_COUNT(files, struct file_id); i++)
        if (BUFFER_ITEMS(files, struct file_id)[i].number == number)
            return true;
    return false;
}

void files_add(struct buffer *files, struct file_id file)
{
    if (!files_contain(files, file.number))
        BUFFER_PUSH(files, file);
}

varve_status directory_names(int fd, const char *path, struct buffer *names, varve_error *err)
{
    /* A descriptor of its own, since a listing moves the position that a duplicate would share. */
    AUTO_CLOSE int own = openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = own >= 0 ? fdopendir(own) : NULL;
    if (!listing)
        return fail_system(err, errno, "%s: cannot list", path);
    take_descriptor(&own);
    int error = 0;
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        error = errno;
        if (!entry)
            break;
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            buffer_append(names, entry->d_name, strlen(entry->d_name) + 1);
    }
    closedir(listing);
    return error ? fail_system(err, error, "%s: cannot list", path) : buffer_check(names, err);
}

static int compare_files(const void *a, const void *b)
{
    return ORDER(((const struct file_id *)a)->number, ((const struct file_id *)b)->number);
}

varve_status directory_files(const struct directory *directory, struct buffer *files,
                             varve_error *err)
{
    SCOPED(buffer) names = {0};
    TRY(directory_names(directory->fd, directory->path, &names, err));
    EACH_NAME (name, &names) {
        struct file_id file;
        if (file_name_parse(name, &file))
            BUFFER_PUSH(files, file);
    }
    /* So that what is done with them does not depend on the filesystem. */
    buffer_sort(files, sizeof(struct file_id), compare_files);
    return buffer_check(files, err);
}

varve_status directory_check_is_index(const struct directory *directory, varve_error *err)
{
    if (directory_has(directory, RING_FILE) && directory_has(directory, PINS_FILE))
        return VARVE_OK;
    SCOPED(buffer) files = {0};
    TRY(directory_files(directory, &files, err));
    if (files.size == 0)
        return fail(err, VARVE_NOT_FOUND, "%s: not an index; `varve create` makes one",
                    directory->path);
    return VARVE_OK;
}

bool directory_has(const struct directory *directory, const char *name)
{
    return faccessat(directory->fd, name, F_OK, 0) == 0;
}

uint64_t directory_file_bytes(const struct directory *directory, const char *name)
{
    struct stat info;
    if (fstatat(directory->fd, name, &info, AT_SYMLINK_NOFOLLOW) < 0)
        return 0;
    return (uint64_t)info.st_blocks * STAT_BLOCK_BYTES;
}
