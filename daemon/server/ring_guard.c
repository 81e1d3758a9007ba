#include "daemon/server/ring_guard.h"

#include <signal.h>
#include <sys/mman.h>

#include "ipc/ring/ring.h"

/* For each connection and each open index. Any beyond these go unguarded. */
#define MOST_RINGS 16384

static _Atomic(struct ring_file *) rings[MOST_RINGS];
static struct sigaction former_action;

static void note_ring(struct ring_file *file, bool is_mapped)
{
    for (size_t i = 0; i < MOST_RINGS; i++) {
        struct ring_file *expected = is_mapped ? NULL : file;
        if (rings[i] == expected &&
            atomic_compare_exchange_strong(&rings[i], &expected, is_mapped ? file : NULL))
            return;
    }
}

static void replace_ring(int number, siginfo_t *info, void *context)
{
    (void)context;
    for (size_t i = 0; i < MOST_RINGS; i++) {
        struct ring_file *file = rings[i];
        if (file && (uintptr_t)info->si_addr - (uintptr_t)file < sizeof *file &&
            mmap(file, sizeof *file, PROT_READ | PROT_WRITE,
                 MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
            return;
    }
    sigaction(number, &former_action, NULL);
    raise(number);
}

void ring_guard_start(void)
{
    ring_watcher = note_ring;
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = replace_ring, .sa_flags = SA_SIGINFO},
              &former_action);
}
