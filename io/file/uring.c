/* The io_uring back end: reads and writes go on while the caller encodes. Requests are never
 * linked, because a failed sync does not cancel the rest of a chain. */
#include <errno.h>
#include <fcntl.h>
#include <liburing.h>

#include "io/base/limits.h"
#include "io/file/ops.h"

/* liburing maps its rings by bare system calls, so ThreadSanitizer would take two that have one
 * address in turn for the same memory. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
static char address_space;
#define BEFORE_UNMAPPING() __tsan_release(&address_space)
#define AFTER_MAPPING() __tsan_acquire(&address_space)
#else
#define BEFORE_UNMAPPING()
#define AFTER_MAPPING()
#endif

/* A submission's length has 32 bits; the rest goes the way of any short transfer. */
#define LONGEST_TRANSFER_BYTES GIB
#define BUSY_PAUSE_US 1000

struct uring_queue {
    struct file_queue base;
    struct io_uring ring;
};

static struct io_uring *ring_of(struct file_queue *queue)
{
    return &((struct uring_queue *)queue)->ring;
}

static void uring_close_queue(struct file_queue *queue)
{
    BEFORE_UNMAPPING();
    io_uring_queue_exit(ring_of(queue));
    free(queue);
}

static int uring_open_queue(const struct file_ops *ops, struct file_queue **out)
{
    struct uring_queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return -ENOMEM;
    int result = io_uring_queue_init(FILE_QUEUE_DEPTH, &queue->ring, 0);
    if (result < 0) {
        free(queue);
        return result;
    }
    AFTER_MAPPING();
    queue->base.ops = ops;
    *out = &queue->base;
    return 0;
}

/* If the kernel takes nothing now, the entry stays queued and goes with the next call. */
static void enqueue(struct io_uring *ring, struct file_request *request)
{
    struct io_uring_sqe *entry = io_uring_get_sqe(ring);
    if (!entry) {
        request->result = -EBUSY;
        request->pending = false;
        return;
    }
    unsigned size = (unsigned)LESSER(request->size - request->done, LONGEST_TRANSFER_BYTES);
    uint64_t offset = request->offset + request->done;
    if (request->action == FILE_READ)
        io_uring_prep_read(entry, request->fd, request->data + request->done, size, offset);
    else if (request->action == FILE_WRITE)
        io_uring_prep_write(entry, request->fd, request->data + request->done, size, offset);
    else if (request->action == FILE_SYNC)
        io_uring_prep_fsync(entry, request->fd, IORING_FSYNC_DATASYNC);
    else
        io_uring_prep_sync_file_range(entry, request->fd, size, offset, SYNC_FILE_RANGE_WRITE);
    io_uring_sqe_set_data(entry, request);
    request->pending = true;
    io_uring_submit(ring);
}

static void uring_submit(struct file_queue *queue, struct file_request *request)
{
    /* The kernel hands a buffered write or a sync to a worker thread. With nothing to overlap,
     * that only adds two wake-ups to a commit. */
    if (request->awaited)
        posix_perform(request);
    else
        enqueue(ring_of(queue), request);
}

static void complete(struct io_uring *ring, struct file_request *request, int result)
{
    bool transfers = request->action == FILE_READ || request->action == FILE_WRITE;
    if (transfers && result > 0)
        request->done += (size_t)result;
    bool unfinished = transfers && request->done < request->size;
    if (unfinished && (result > 0 || result == -EINTR || result == -EAGAIN)) {
        enqueue(ring, request);
        return;
    }
    request->result = unfinished && result == 0 ? -ENODATA : LESSER(result, 0);
    request->pending = false;
}

static int uring_wait(struct file_queue *queue, struct file_request *request)
{
    struct io_uring *ring = ring_of(queue);
    while (request->pending) {
        struct io_uring_cqe *completion = NULL;
        if (io_uring_peek_cqe(ring, &completion) < 0) {
            /* The kernel may still use the request's memory, so giving up is not an option. */
            int result = io_uring_submit_and_wait(ring, 1);
            if (result < 0 && result != -EINTR)
                usleep(BUSY_PAUSE_US);
            continue;
        }
        struct file_request *completed = io_uring_cqe_get_data(completion);
        int result = completion->res;
        io_uring_cqe_seen(ring, completion);
        complete(ring, completed, result);
    }
    return request->result;
}

static int probe_kernel(void)
{
    struct io_uring ring;
    int result = io_uring_queue_init(FILE_QUEUE_DEPTH, &ring, 0);
    if (result < 0)
        return result;
    /* Plain reads and writes came in Linux 5.6, with this feature. */
    bool capable = ring.features & IORING_FEAT_RW_CUR_POS;
    io_uring_queue_exit(&ring);
    return capable ? 0 : -EOPNOTSUPP;
}

static struct file_ops table;

static void fill_table(void)
{
    table = posix_file_ops;
    table.name = "uring";
    table.open_queue = uring_open_queue;
    table.close_queue = uring_close_queue;
    table.submit = uring_submit;
    table.wait = uring_wait;
}

int uring_file_ops(const struct file_ops **ops)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    int result = probe_kernel();
    if (result == 0)
        *ops = &table;
    return result;
}
