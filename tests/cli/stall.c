/* Preloaded into a daemon, this holds it at a gate for as long as a file of the gate's name exists
 * in the folder VARVE_STALL. It writes a byte to that file on arriving. */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define LOOK_EVERY_US 2000
#define SYSCALL_WORDS 6

static void wait_at(const char *gate)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", getenv("VARVE_STALL"), gate);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    if (write(fd, "", 1) != 1)
        abort();
    close(fd);
    while (access(path, F_OK) == 0)
        usleep(LOOK_EVERY_US);
}

/* The gate `sync` comes before a file's data is synced. */
EXPORTED int fdatasync(int fd)
{
    wait_at("sync");
    return (int)syscall(SYS_fdatasync, fd);
}

/* The gate `wake` comes after the ring's readers have been told of a generation. */
EXPORTED long syscall(long number, ...)
{
    long (*real)(long, ...) = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "syscall");
    long words[SYSCALL_WORDS];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < SYSCALL_WORDS; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    long result = real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    if (number == SYS_futex && (int)words[1] == FUTEX_WAKE)
        wait_at("wake");
    return result;
}
