/* Cleanup at the end of a scope, so that error paths are plain returns.
 *
 *   AUTO(segment) *segment = NULL;   released by the function given to DEFINE_AUTO
 *   SCOPED(buffer) text = {0};       released by buffer_clear
 */
#pragma once

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define CLEANUP(function) __attribute__((cleanup(function)))

#define DEFINE_AUTO(type, release)                           \
    static inline void type##_cleanup(struct type **pointer) \
    {                                                        \
        if (*pointer)                                        \
            release(*pointer);                               \
    }

#define AUTO(type) CLEANUP(type##_cleanup) struct type
#define SCOPED(type) CLEANUP(type##_clear) struct type
#define AUTO_FREE CLEANUP(free_cleanup)
#define AUTO_CLOSE CLEANUP(close_descriptor)

/* Moves a pointer out of an AUTO variable. */
#define TAKE(pointer)                          \
    __extension__({                            \
        __typeof__(pointer) taken = (pointer); \
        (pointer) = NULL;                      \
        taken;                                 \
    })

/* Holds a mutex until the end of the scope. */
#define LOCKED(mutex) \
    CLEANUP(unlock_cleanup) __attribute__((unused)) pthread_mutex_t *held_mutex = lock_mutex(mutex)

static inline void free_cleanup(void *pointer)
{
    free(*(void **)pointer);
}

static inline void close_descriptor(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static inline int take_descriptor(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

static inline pthread_mutex_t *lock_mutex(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void unlock_cleanup(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}
