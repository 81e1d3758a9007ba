/* bench-snapshot INDEX: what it costs to take and release a snapshot when nothing has changed.
 * Prints, as JSON, the nanoseconds a pair in each batch, and whether any made a system call. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <varve/reader.h>

#include "io/base/bytes.h"
#include "tools/benchmark/drivers/common/measure.h"

#define BATCHES 21
#define PAIRS_A_BATCH 200000

static varve_reader *reader;

static void take_snapshots(void)
{
    varve_error error;
    for (int i = 0; i < PAIRS_A_BATCH; i++) {
        varve_snapshot *snapshot;
        must(varve_reader_snapshot(reader, &snapshot, &error), &error);
        varve_snapshot_release(snapshot);
    }
}

static void call_the_system(void)
{
    syscall(SYS_getppid);
}

/* From here on, any system call but the one that exits kills the process. */
static void forbid_system_calls(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog program = {COUNT_OF(steps), steps};
    if (prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L) != 0 ||
        prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) != 0 ||
        prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &program) != 0)
        err(EXIT_FAILURE, "cannot install a seccomp filter");
}

static bool makes_system_call(void (*work)(void))
{
    pid_t child = fork();
    if (child == 0) {
        /* A child's first snapshot takes a slot of its own, which does need the system. */
        work();
        forbid_system_calls();
        work();
        _exit(EXIT_SUCCESS);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        err(EXIT_FAILURE, "cannot run a child process");
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS)
        return true;
    if (status != 0)
        errx(EXIT_FAILURE, "the filtered child failed with wait status %d", status);
    return false;
}

static void *print_batch_times(void *unused)
{
    take_snapshots();
    for (int i = 0; i < BATCHES; i++) {
        uint64_t start_ns = monotonic_ns();
        take_snapshots();
        double pair_ns = (double)(monotonic_ns() - start_ns) / PAIRS_A_BATCH;
        printf("%s%.2f", i > 0 ? "," : "", pair_ns);
    }
    return unused;
}

int main(int argc, char **argv)
{
    varve_error error;
    if (argc != 2)
        errx(2, "usage: bench-snapshot INDEX");
    must(varve_reader_open(argv[1], NULL, &reader, &error), &error);
    if (!makes_system_call(call_the_system))
        errx(EXIT_FAILURE, "the seccomp filter let a system call through");
    printf("{\"system_call\":%s,\"ns\":[", makes_system_call(take_snapshots) ? "true" : "false");

    /* Until a process has had a second thread, glibc's locks skip their atomic instructions. */
    pthread_t thread;
    if (pthread_create(&thread, NULL, print_batch_times, NULL) != 0)
        errx(EXIT_FAILURE, "cannot start a thread");
    pthread_join(thread, NULL);
    puts("]}");
    varve_reader_close(reader);
    return EXIT_SUCCESS;
}
