/* The table of file operations. Every change to an index's durable files passes through it, so
 * that io_uring, plain calls and the tests' simulated disk are interchangeable.
 *
 * Functions return 0, or a descriptor, on success, and a negative errno on failure. */
#pragma once

#include <sys/types.h>

#include "io/base/cleanup.h"
#include "io/base/error.h"

/* The most requests that may be pending on one queue. */
#define FILE_QUEUE_DEPTH 32

enum file_action {
    FILE_READ,
    FILE_WRITE,
    /* fdatasync. It covers only the writes that had completed when it was submitted. */
    FILE_SYNC,
    /* Start writing a range to the disk, so that a later sync is short. It promises nothing. */
    FILE_WRITEBACK,
};

/* A request completes whole or fails: back ends continue short transfers. It must not move, and
 * its data must not change, until it has been waited for. */
struct file_request {
    enum file_action action;
    int fd;
    uint8_t *data;
    size_t size;
    uint64_t offset;
    /* The caller waits at once, so there is no work for it to overlap. */
    bool awaited;
    /* Set by the back end. */
    bool pending;
    size_t done;
    int result;
};

/* One thread's requests in flight. Back ends extend it. */
struct file_queue {
    const struct file_ops *ops;
};

struct file_ops {
    const char *name;
    /* Creates a file that must not exist, open for reading and writing. */
    int (*create)(const struct file_ops *ops, int directory, const char *name, mode_t mode);
    /* Makes the file at least `size` long, with its blocks set aside. */
    int (*allocate)(const struct file_ops *ops, int fd, uint64_t size);
    int (*rename)(const struct file_ops *ops, int directory, const char *from, const char *to);
    /* `flags` are unlinkat's. */
    int (*unlink)(const struct file_ops *ops, int directory, const char *name, int flags);
    int (*make_directory)(const struct file_ops *ops, int directory, const char *name);
    int (*sync_directory)(const struct file_ops *ops, int directory);

    int (*open_queue)(const struct file_ops *ops, struct file_queue **queue);
    /* Nothing may be pending. */
    void (*close_queue)(struct file_queue *queue);
    /* Starts a request. Requests complete in any order. */
    void (*submit)(struct file_queue *queue, struct file_request *request);
    /* Returns the request's result once it is no longer pending. */
    int (*wait)(struct file_queue *queue, struct file_request *request);
};

extern const struct file_ops posix_file_ops;

/* The io_uring back end, or the reason why the kernel refuses it. */
int uring_file_ops(const struct file_ops **ops);

/* Carries out a request with plain calls, and sets its result. */
void posix_perform(struct file_request *request);

/* With plain calls, until it has `size` bytes or the file ends. Returns how many. */
ssize_t file_read_up_to(int fd, void *data, size_t size, uint64_t offset);

static inline varve_status file_queue_open(const struct file_ops *ops, struct file_queue **queue,
                                           varve_error *err)
{
    int result = ops->open_queue(ops, queue);
    return result < 0 ? fail_system(err, -result, "cannot set up %s I/O", ops->name) : VARVE_OK;
}

static inline void file_queue_close(struct file_queue *queue)
{
    if (queue)
        queue->ops->close_queue(queue);
}
DEFINE_AUTO(file_queue, file_queue_close)

static inline void file_submit(struct file_queue *queue, struct file_request *request)
{
    request->done = 0;
    request->result = 0;
    queue->ops->submit(queue, request);
}

static inline int file_wait(struct file_queue *queue, struct file_request *request)
{
    return queue->ops->wait(queue, request);
}

/* Submits a request and waits for it. */
static inline int file_perform(struct file_queue *queue, struct file_request request)
{
    request.awaited = true;
    file_submit(queue, &request);
    return file_wait(queue, &request);
}

static inline int file_sync(struct file_queue *queue, int fd)
{
    return file_perform(queue, (struct file_request){.action = FILE_SYNC, .fd = fd});
}

static inline struct file_request file_write_request(int fd, struct bytes bytes, uint64_t offset)
{
    return (struct file_request){.action = FILE_WRITE,
                                 .fd = fd,
                                 .data = (uint8_t *)bytes.data,
                                 .size = bytes.size,
                                 .offset = offset};
}
