#include "tests/faults/inject.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    bool is_on;
    struct fault fault;
    uint64_t calls;
    const char *failed_call;
    bool has_synced;
    struct holdings held;
} injector;

void inject_start(struct fault fault)
{
    injector.fault = fault;
    injector.calls = 0;
    injector.failed_call = NULL;
    injector.is_on = true;
}

uint64_t inject_stop(void)
{
    injector.is_on = false;
    return injector.calls;
}

const char *inject_failed_call(void)
{
    return injector.failed_call;
}

bool inject_has_synced(void)
{
    return injector.has_synced;
}

struct holdings holdings_now(void)
{
    struct holdings held = injector.held;
    DIR *listing = opendir("/proc/self/fd");
    while (listing && readdir(listing))
        held.descriptors++;
    if (listing)
        closedir(listing);
    return held;
}

static bool strikes(enum fault_kind kind, const char *name, int error)
{
    const struct fault *fault = &injector.fault;
    if (!injector.is_on || kind != fault->kind || ++injector.calls < fault->call ||
        fault->call == 0)
        return false;
    uint64_t later = injector.calls - fault->call;
    if (later > 0 && (!fault->persists || (kind == FAULT_INTERRUPTED && later % 2 == 1)))
        return false;
    injector.failed_call = injector.failed_call ? injector.failed_call : name;
    errno = error;
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the linker's names.
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#ifdef __SANITIZE_ADDRESS__
#define NEXT(function) __interceptor_##function
/* The sanitizer also allocates for itself, and finds the leaks. */
#define COUNT_ALLOCATIONS(change) ((void)0)
#else
#define NEXT(function) __libc_##function
#define COUNT_ALLOCATIONS(change) (injector.held.allocations += (change))
#endif

void *NEXT(malloc)(size_t size);
void *NEXT(calloc)(size_t count, size_t size);
void *NEXT(realloc)(void *memory, size_t size);
void NEXT(free)(void *memory);

void *malloc(size_t size)
{
    void *memory = strikes(FAULT_MEMORY, "malloc", ENOMEM) ? NULL : NEXT(malloc)(size);
    COUNT_ALLOCATIONS(memory != NULL);
    return memory;
}

void *calloc(size_t count, size_t size)
{
    void *memory = strikes(FAULT_MEMORY, "calloc", ENOMEM) ? NULL : NEXT(calloc)(count, size);
    COUNT_ALLOCATIONS(memory != NULL);
    return memory;
}

void *realloc(void *old, size_t size)
{
    void *memory = strikes(FAULT_MEMORY, "realloc", ENOMEM) ? NULL : NEXT(realloc)(old, size);
    COUNT_ALLOCATIONS(memory && !old);
    return memory;
}

void free(void *memory)
{
    COUNT_ALLOCATIONS(-(memory != NULL));
    NEXT(free)(memory);
}

#define WRAP(type, name, parameters, arguments, error, failure)                        \
    type __real_##name parameters;                                                     \
    type __wrap_##name parameters                                                      \
    {                                                                                  \
        return strikes(FAULT_FILES, #name, error) ? failure : __real_##name arguments; \
    }

WRAP(int, open64, (const char *path, int flags, mode_t mode), (path, flags, mode), EMFILE, -1)
WRAP(int, openat64, (int at, const char *path, int flags, mode_t mode), (at, path, flags, mode),
     EMFILE, -1)
WRAP(int, fstat64, (int fd, struct stat *info), (fd, info), EIO, -1)
WRAP(int, fstatat64, (int at, const char *path, struct stat *info, int flags),
     (at, path, info, flags), EIO, -1)
WRAP(int, fcntl64, (int fd, int command, void *argument), (fd, command, argument), ENOLCK, -1)
WRAP(int, mkdirat, (int at, const char *path, mode_t mode), (at, path, mode), EIO, -1)
WRAP(int, unlinkat, (int at, const char *path, int flags), (at, path, flags), EIO, -1)
WRAP(struct dirent *, readdir64, (DIR * listing), (listing), EIO, NULL)
WRAP(int, io_uring_queue_init, (unsigned depth, struct io_uring *ring, unsigned flags),
     (depth, ring, flags), ENOMEM, -ENOMEM)

int __real_renameat(int from_at, const char *from, int to_at, const char *to);
int __wrap_renameat(int from_at, const char *from, int to_at, const char *to)
{
    injector.has_synced = false;
    return strikes(FAULT_FILES, "renameat", EIO) ? -1 : __real_renameat(from_at, from, to_at, to);
}

int __wrap_fdatasync(int fd)
{
    (void)fd;
    injector.has_synced = !strikes(FAULT_FILES, "fdatasync", EIO);
    return injector.has_synced ? 0 : -1;
}

int __wrap_fsync(int fd)
{
    return __wrap_fdatasync(fd);
}

int __real_posix_fallocate64(int fd, off_t offset, off_t size);
int __wrap_posix_fallocate64(int fd, off_t offset, off_t size)
{
    bool fails = strikes(FAULT_FILES, "posix_fallocate", ENOSPC) ||
                 strikes(FAULT_INTERRUPTED, "posix_fallocate", EINTR);
    return fails ? errno : __real_posix_fallocate64(fd, offset, size);
}

void *__real_mmap64(void *at, size_t size, int protection, int flags, int fd, off_t offset);
void *__wrap_mmap64(void *at, size_t size, int protection, int flags, int fd, off_t offset)
{
    void *memory = strikes(FAULT_FILES, "mmap", ENOMEM)
                       ? MAP_FAILED
                       : __real_mmap64(at, size, protection, flags, fd, offset);
    injector.held.mappings += memory != MAP_FAILED;
    return memory;
}

int __real_munmap(void *at, size_t size);
int __wrap_munmap(void *at, size_t size)
{
    injector.held.mappings--;
    return __real_munmap(at, size);
}

/* False if it is to fail; otherwise it may shorten `*size`. */
static bool transfers(const char *name, size_t *size)
{
    if (strikes(FAULT_FILES, name, EIO) || strikes(FAULT_INTERRUPTED, name, EINTR))
        return false;
    if (strikes(FAULT_SHORT, name, 0))
        *size -= *size * 2 / 3;
    return true;
}

ssize_t __real_read(int fd, void *data, size_t size);
ssize_t __wrap_read(int fd, void *data, size_t size)
{
    return transfers("read", &size) ? __real_read(fd, data, size) : -1;
}

ssize_t __real_pread64(int fd, void *data, size_t size, off_t offset);
ssize_t __wrap_pread64(int fd, void *data, size_t size, off_t offset)
{
    return transfers("pread", &size) ? __real_pread64(fd, data, size, offset) : -1;
}

ssize_t __real_pwrite64(int fd, const void *data, size_t size, off_t offset);
ssize_t __wrap_pwrite64(int fd, const void *data, size_t size, off_t offset)
{
    injector.has_synced = false;
    return transfers("pwrite", &size) ? __real_pwrite64(fd, data, size, offset) : -1;
}

/* The newest entry is shortened, or aimed at no file; or the kernel takes nothing this time. */
int __real_io_uring_submit(struct io_uring *ring);
int __wrap_io_uring_submit(struct io_uring *ring)
{
    struct io_uring_sqe *entry = &ring->sq.sqes[(ring->sq.sqe_tail - 1) & *ring->sq.kring_mask];
    size_t size = entry->len;
    if (transfers("io_uring_submit", &size))
        entry->len = (uint32_t)size;
    else if (errno == EINTR)
        return -EINTR;
    else
        entry->fd = -1;
    return __real_io_uring_submit(ring);
}

int __real_io_uring_submit_and_wait(struct io_uring *ring, unsigned count);
int __wrap_io_uring_submit_and_wait(struct io_uring *ring, unsigned count)
{
    /* Whether there is a wait at all depends on the kernel, so these are not counted. */
    static bool was_interrupted;
    was_interrupted =
        !was_interrupted && injector.is_on && injector.fault.kind == FAULT_INTERRUPTED;
    return was_interrupted ? -EINTR : __real_io_uring_submit_and_wait(ring, count);
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
