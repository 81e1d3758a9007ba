/* The plain back end: each request is carried out as it is submitted. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "io/file/ops.h"

static int checked(int result)
{
    return result < 0 ? -errno : result;
}

static int posix_create(const struct file_ops *ops, int directory, const char *name, mode_t mode)
{
    (void)ops;
    return checked(openat(directory, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode));
}

static int posix_allocate(const struct file_ops *ops, int fd, uint64_t size)
{
    (void)ops;
    int error = EINTR;
    while (error == EINTR)
        error = posix_fallocate(fd, 0, (off_t)size);
    return -error;
}

static int posix_rename(const struct file_ops *ops, int directory, const char *from, const char *to)
{
    (void)ops;
    return checked(renameat(directory, from, directory, to));
}

static int posix_unlink(const struct file_ops *ops, int directory, const char *name, int flags)
{
    (void)ops;
    return checked(unlinkat(directory, name, flags));
}

static int posix_make_directory(const struct file_ops *ops, int directory, const char *name)
{
    (void)ops;
    return checked(mkdirat(directory, name, 0777));
}

static int posix_sync_directory(const struct file_ops *ops, int directory)
{
    (void)ops;
    return checked(fsync(directory));
}

static int transfer(struct file_request *request)
{
    while (request->done < request->size) {
        uint8_t *data = request->data + request->done;
        size_t size = request->size - request->done;
        off_t offset = (off_t)(request->offset + request->done);
        ssize_t moved = request->action == FILE_READ ? pread(request->fd, data, size, offset)
                                                     : pwrite(request->fd, data, size, offset);
        if (moved < 0 && errno != EINTR)
            return -errno;
        if (moved == 0)
            return -ENODATA;
        request->done += (size_t)GREATER(moved, 0);
    }
    return 0;
}

void posix_perform(struct file_request *request)
{
    if (request->action == FILE_SYNC)
        request->result = checked(fdatasync(request->fd));
    else if (request->action == FILE_WRITEBACK)
        request->result = checked(sync_file_range(request->fd, (off_t)request->offset,
                                                  (off_t)request->size, SYNC_FILE_RANGE_WRITE));
    else
        request->result = transfer(request);
}

ssize_t file_read_up_to(int fd, void *data, size_t size, uint64_t offset)
{
    struct file_request request = {
        .action = FILE_READ, .fd = fd, .data = data, .size = size, .offset = offset};
    int result = transfer(&request);
    return result == 0 || result == -ENODATA ? (ssize_t)request.done : result;
}

static int posix_open_queue(const struct file_ops *ops, struct file_queue **queue)
{
    *queue = malloc(sizeof **queue);
    if (!*queue)
        return -ENOMEM;
    (*queue)->ops = ops;
    return 0;
}

static void posix_close_queue(struct file_queue *queue)
{
    free(queue);
}

static void posix_submit(struct file_queue *queue, struct file_request *request)
{
    (void)queue;
    posix_perform(request);
}

static int posix_wait(struct file_queue *queue, struct file_request *request)
{
    (void)queue;
    return request->result;
}

const struct file_ops posix_file_ops = {
    .name = "posix",
    .create = posix_create,
    .allocate = posix_allocate,
    .rename = posix_rename,
    .unlink = posix_unlink,
    .make_directory = posix_make_directory,
    .sync_directory = posix_sync_directory,
    .open_queue = posix_open_queue,
    .close_queue = posix_close_queue,
    .submit = posix_submit,
    .wait = posix_wait,
};
