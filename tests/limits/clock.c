/* Preloaded into a daemon, this lets a test move its monotonic clock forward: the file VARVE_CLOCK
 * holds the seconds to add. Waits on descriptors are cut into short ones, to notice a jump. */
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define LOOK_EVERY_MS 5

static const _Atomic int64_t *added_seconds;
static int (*real_sem_clockwait)(sem_t *, clockid_t, const struct timespec *);
static int (*real_cond_clockwait)(pthread_cond_t *, pthread_mutex_t *, clockid_t,
                                  const struct timespec *);

__attribute__((constructor)) static void start(void)
{
    const char *path = getenv("VARVE_CLOCK");
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    added_seconds = mmap(NULL, sizeof *added_seconds, PROT_READ, MAP_SHARED, fd, 0);
    if (added_seconds == MAP_FAILED)
        abort();
    close(fd);
    *(void **)&real_sem_clockwait = dlsym(RTLD_NEXT, "sem_clockwait");
    *(void **)&real_cond_clockwait = dlsym(RTLD_NEXT, "pthread_cond_clockwait");
}

static int64_t seconds_ahead(clockid_t clock)
{
    return added_seconds && clock == CLOCK_MONOTONIC ? *added_seconds : 0;
}

static struct timespec for_the_kernel(clockid_t clock, const struct timespec *time)
{
    return (struct timespec){time->tv_sec - seconds_ahead(clock), time->tv_nsec};
}

EXPORTED int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    now->tv_sec += seconds_ahead(clock);
    return result;
}

EXPORTED int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *until)
{
    struct timespec real = for_the_kernel(clock, until);
    return real_sem_clockwait(semaphore, clock, &real);
}

EXPORTED int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                    clockid_t clock, const struct timespec *until)
{
    struct timespec real = for_the_kernel(clock, until);
    return real_cond_clockwait(condition, mutex, clock, &real);
}

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

EXPORTED int poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
    int64_t until_ms = timeout_ms < 0 ? INT64_MAX : now_ms() + timeout_ms;
    const struct timespec brief = {.tv_nsec = timeout_ms == 0 ? 0 : LOOK_EVERY_MS * 1000000L};
    for (;;) {
        int ready = ppoll(fds, count, &brief, NULL);
        if (ready != 0 || now_ms() >= until_ms)
            return ready;
    }
}

/* It keeps to the timeout that it is given, so a loop that would oversleep still does. */
EXPORTED int epoll_wait(int epoll, struct epoll_event *events, int most, int timeout_ms)
{
    int ready = poll(&(struct pollfd){.fd = epoll, .events = POLLIN}, 1, timeout_ms);
    return ready > 0 ? epoll_pwait(epoll, events, most, 0, NULL) : ready;
}
