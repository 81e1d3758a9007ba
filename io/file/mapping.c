#include "io/file/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

static varve_status map_file(struct mapping *mapping, int directory, varve_error *err)
{
    const char *path = mapping->path;
    /* O_NONBLOCK, so that a pipe in a file's place cannot hang the open. */
    AUTO_CLOSE int fd =
        openat(directory, FILE_NAME(mapping->file), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 && errno == ENOENT)
        return fail(err, VARVE_CORRUPT, "%s: missing, but the index needs it", path);
    struct stat info;
    if (fd < 0 || fstat(fd, &info) < 0)
        return fail_system(err, errno, "%s: cannot open", path);
    if (!S_ISREG(info.st_mode) || info.st_size == 0)
        return fail(err, VARVE_CORRUPT, "%s: damaged: it is empty", path);
    size_t size = (size_t)info.st_size;
    void *data = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    if (data == MAP_FAILED)
        return fail_system(err, errno, "%s: cannot map", path);
    madvise(data, size, MADV_DONTFORK);
    mapping->inode = info.st_ino;
    mapping->bytes = bytes_at(data, size);
    return VARVE_OK;
}

varve_status mapping_open(const struct directory *directory, struct file_id file,
                          struct mapping **out, varve_error *err)
{
    size_t path_size = strlen(directory->path) + 1 + sizeof(struct file_name);
    AUTO_FREE struct mapping *mapping = calloc(1, sizeof *mapping + path_size);
    if (!mapping)
        return fail_memory(err);
    mapping->refs = 1;
    mapping->file = file;
    snprintf(mapping->path, path_size, "%s/%s", directory->path, FILE_NAME(file));
    TRY(map_file(mapping, directory->fd, err));
    *out = TAKE(mapping);
    return VARVE_OK;
}

void mapping_unref(struct mapping *mapping)
{
    if (!mapping || atomic_fetch_sub(&mapping->refs, 1) > 1)
        return;
    munmap((void *)mapping->bytes.data, mapping->bytes.size);
    free(mapping);
}

varve_status mapping_check(const struct directory *directory, const struct mapping *mapping,
                           varve_error *err)
{
    struct stat info;
    if (fstatat(directory->fd, FILE_NAME(mapping->file), &info, 0) == 0 &&
        info.st_ino == mapping->inode && (size_t)info.st_size == mapping->bytes.size)
        return VARVE_OK;
    return fail(err, VARVE_CORRUPT,
                "%s: damaged: it was removed, replaced or cut short while in use", mapping->path);
}

void mapping_release_pages(const struct mapping *mapping)
{
    madvise((void *)mapping->bytes.data, mapping->bytes.size, MADV_DONTNEED);
}
