/* soak VARVED [SECONDS]: runs that daemon, writers and readers on an index under TMPDIR, and kills,
 * stops and continues the readers and the daemon at random. Without SECONDS it is a short slice.
 *
 * A restart would hide a leak. So the even-numbered readers are never killed, nor is the daemon
 * between the first fifth of the run and the last, and those are what the gauges measure. */
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "tests/soak/gauges.h"
#include "tests/soak/soak.h"

#define TICK_US (10 * US_PER_MS)
/* How long after a process is woken a blow may land, so that it falls in the middle of work. */
#define READER_AIM_US 400
#define DAEMON_AIM_US 2500
#define RECOVERY_AIM_US 15000
#define SILENCE_SECONDS 60
#define SAMPLES 600
#define SHORTEST_SAMPLING_US (100 * US_PER_MS)
/* A shorter run is still warming up when it ends. */
#define LEAST_SECONDS_FOR_FLATNESS 300

static struct {
    const char *daemon_path;
    uint64_t seconds;
    unsigned readers;
    struct pace pace;
} plan = {
    .seconds = 2,
    .readers = PLAIN_OR_SANITIZED(8, 4),
    .pace = {.commit_us = 10000,
             .snapshot_us = 50000,
             .reader_blow_us = 50000,
             .daemon_blow_us = 150000,
             .outage_us = 20000,
             .commits_per_rarity = 50},
};

static const struct pace long_pace = {.commit_us = 50000,
                                      .snapshot_us = 2000000,
                                      .reader_blow_us = 200000,
                                      .daemon_blow_us = 3000000,
                                      .outage_us = 300000,
                                      .commits_per_rarity = 200};

/* Writers come first, then readers, and the daemon is last. */
#define DAEMON (WRITERS + plan.readers)

struct child {
    /* 0 while it is dead. */
    pid_t pid;
    /* Unless 0, it is stopped or dead until then. */
    uint64_t back_at_us;
};

struct soak {
    struct fixture fixture;
    struct board *board;
    struct child children[WRITERS + MOST_READERS + 1];
    struct gauges gauges;
    uint64_t random;
    /* The daemon is not killed, and is measured. */
    bool is_calm;
};

static void become_daemon(const struct soak *soak, uint64_t random)
{
    const char *io_backend = soak->is_calm || random % 2 ? "auto" : "posix";
    execl(plan.daemon_path, "varved", "--root", soak->fixture.root.directory.path, "--io-backend",
          io_backend, "--log-level", "warning", NULL);
    ck_abort_msg("cannot run %s", plan.daemon_path);
}

static void start(struct soak *soak, unsigned place)
{
    uint64_t random = random_next(&soak->random);
    pid_t pid = fork();
    REQUIRE(pid >= 0, "cannot fork");
    soak->children[place] = (struct child){.pid = pid};
    if (pid > 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (place == DAEMON)
        become_daemon(soak, random);
    else if (place < WRITERS)
        run_writer(soak->board, place, random);
    else
        run_reader(soak->board, place - WRITERS, random);
    exit(EXIT_SUCCESS);
}

/* It may have ended well, or by `signal`. */
static void reap(struct soak *soak, unsigned place, int signal)
{
    int status = 0;
    REQUIRE(waitpid(soak->children[place].pid, &status, 0) > 0, "cannot wait for a child");
    REQUIRE(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == signal),
            "process %u ended with the status %#x", place, status);
    soak->children[place].pid = 0;
}

static uint64_t some_time_after(struct soak *soak, uint32_t mean_us)
{
    return monotonic_us() + random_below(&soak->random, 2 * mean_us);
}

static void strike(struct soak *soak, unsigned place, int signal, uint32_t aim_us)
{
    struct child *child = &soak->children[place];
    usleep(random_below(&soak->random, aim_us));
    kill(child->pid, signal);
    if (signal != SIGSTOP)
        reap(soak, place, signal);
    child->back_at_us = some_time_after(soak, plan.pace.outage_us);
}

static void strike_reader(struct soak *soak)
{
    unsigned reader = random_below(&soak->random, plan.readers);
    struct child *child = &soak->children[WRITERS + reader];
    if (child->back_at_us != 0)
        return;
    bool kills = reader % 2 == 1 && random_below(&soak->random, 3) > 0;
    kill(child->pid, SIGUSR1);
    strike(soak, WRITERS + reader, kills ? SIGKILL : SIGSTOP, READER_AIM_US);
    /* Long enough for the files of what it was about to pin to be retired. */
    if (!kills)
        child->back_at_us = some_time_after(soak, 10 * plan.pace.outage_us);
    soak->board->figures[kills ? READER_KILLS : READER_STOPS]++;
}

static void strike_daemon(struct soak *soak)
{
    static const int signals[] = {SIGKILL, SIGKILL, SIGKILL, SIGKILL, SIGTERM, SIGSTOP};
    if (soak->children[DAEMON].back_at_us != 0)
        return;
    int signal = soak->is_calm ? SIGSTOP : signals[random_below(&soak->random, COUNT_OF(signals))];
    for (unsigned place = 0; place < WRITERS; place++)
        kill(soak->children[place].pid, SIGUSR1);
    strike(soak, DAEMON, signal, DAEMON_AIM_US);
    soak->board->figures[signal == SIGSTOP ? DAEMON_STOPS : DAEMON_KILLS]++;
    while (signal == SIGKILL && random_below(&soak->random, 4) == 0) {
        start(soak, DAEMON);
        strike(soak, DAEMON, SIGKILL, RECOVERY_AIM_US);
        soak->board->figures[DAEMON_KILLS]++;
    }
}

static void bring_back(struct soak *soak, uint64_t now_us)
{
    for (unsigned place = 0; place <= DAEMON; place++) {
        struct child *child = &soak->children[place];
        if (child->back_at_us > now_us)
            continue;
        if (child->pid == 0)
            start(soak, place);
        else if (child->back_at_us != 0)
            kill(child->pid, SIGCONT);
        child->back_at_us = 0;
    }
}

static void check_children(struct soak *soak, uint64_t now_us)
{
    int status = 0;
    pid_t ended = waitpid(-1, &status, WNOHANG);
    REQUIRE(ended <= 0, "%s ended unasked, with the status %#x",
            ended == soak->children[DAEMON].pid ? "the daemon" : "a writer or a reader", status);
    for (unsigned place = 0; place < DAEMON; place++)
        REQUIRE(now_us < soak->board->heard_us[place] + SILENCE_SECONDS * US_PER_SECOND,
                "a %s is stuck", place < WRITERS ? "writer" : "reader");
}

static void sample(struct soak *soak)
{
    pid_t elders[MOST_READERS / 2];
    for (unsigned i = 0; i < plan.readers / 2; i++)
        elders[i] = soak->children[WRITERS + 2 * i].pid;
    gauges_sample_processes(&soak->gauges, READER_MEMORY, elders, plan.readers / 2);
    gauges_sample_disk(&soak->gauges, soak->board->path);
    if (soak->is_calm && soak->children[DAEMON].pid != 0)
        gauges_sample_processes(&soak->gauges, DAEMON_MEMORY, &soak->children[DAEMON].pid, 1);
}

static void torment(struct soak *soak)
{
    uint64_t span_us = plan.seconds * US_PER_SECOND;
    uint64_t began_us = monotonic_us();
    uint64_t reader_at_us = some_time_after(soak, plan.pace.reader_blow_us);
    uint64_t daemon_at_us = some_time_after(soak, plan.pace.daemon_blow_us);
    uint64_t sample_at_us = 0;
    for (unsigned place = 0; place < DAEMON; place++)
        soak->board->heard_us[place] = began_us;
    for (uint64_t now_us = began_us; now_us < began_us + span_us; now_us = monotonic_us()) {
        uint64_t fifth = 5 * (now_us - began_us) / span_us;
        soak->is_calm = fifth > 0 && fifth < 4;
        check_children(soak, now_us);
        bring_back(soak, now_us);
        if (now_us >= reader_at_us) {
            strike_reader(soak);
            reader_at_us = some_time_after(soak, plan.pace.reader_blow_us);
        }
        if (now_us >= daemon_at_us) {
            strike_daemon(soak);
            daemon_at_us = some_time_after(soak, plan.pace.daemon_blow_us);
        }
        if (now_us >= sample_at_us) {
            sample(soak);
            sample_at_us = now_us + GREATER(span_us / SAMPLES, SHORTEST_SAMPLING_US);
        }
        usleep(TICK_US);
    }
}

/* The daemon goes last, since a writer may have a commit to settle. */
static void end_children(struct soak *soak)
{
    soak->board->is_over = true;
    bring_back(soak, NEVER);
    for (unsigned place = 0; place < DAEMON; place++)
        kill(soak->children[place].pid, SIGUSR1);
    for (unsigned place = 0; place < DAEMON; place++)
        reap(soak, place, 0);
    kill(soak->children[DAEMON].pid, SIGTERM);
    reap(soak, DAEMON, SIGTERM);
}

static void check_what_is_left(struct soak *soak)
{
    MUST(varve_verify(soak->board->path, NULL, &last_error));
    MUST(varve_reader_open(soak->board->path, NULL, &soak->fixture.reader, &last_error));
    struct sighting sighting;
    sighting_take(soak->board, soak->fixture.reader, &sighting);
    ledger_check(&sighting.ledger, sighting.snapshot, &soak->random);
    for (unsigned writer = 0; writer < WRITERS; writer++)
        REQUIRE(sighting.numbers[writer] > 0, "%s committed nothing", writer_names[writer]);
    printf("%" PRIu64 " generations\n", varve_snapshot_generation(sighting.snapshot));
    varve_snapshot_release(sighting.snapshot);
}

static void print_figures(const struct board *board)
{
    static const char *const names[FIGURE_COUNT] = {
        [COMMITS] = "commits acknowledged and read back",
        [DOUBTS] = "commits in doubt",
        [DOUBTS_COMMITTED] = "of those had happened",
        [REQUESTED_JOBS] = "jobs on request",
        [SNAPSHOTS] = "snapshots checked",
        [RECHECKS] = "of those checked again later",
        [READER_KILLS] = "readers killed",
        [READER_STOPS] = "readers stopped",
        [DAEMON_KILLS] = "daemons killed",
        [DAEMON_STOPS] = "daemons stopped",
    };
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        printf("%" PRIu64 " %s\n", (uint64_t)board->figures[figure], names[figure]);
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    printf("%ld s of processor time in %" PRIu64 " s\n",
           used.ru_utime.tv_sec + used.ru_stime.tv_sec, plan.seconds);
}

START_TEST(nothing_is_lost_and_nothing_grows)
{
    static struct soak soak;
    soak.random = seed_for(0);
    fixture_start(&soak.fixture, backend(0));
    soak.fixture.schema_json = ledger_schema;
    MUST(fixture_try_create(&soak.fixture));
    soak.board =
        mmap(NULL, sizeof *soak.board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(soak.board != MAP_FAILED, "out of memory");
    memcpy(soak.board->path, soak.fixture.path, sizeof soak.board->path);
    soak.board->pace = plan.pace;
    sigset_t wake;
    sigemptyset(&wake);
    sigaddset(&wake, SIGUSR1);
    sigprocmask(SIG_BLOCK, &wake, NULL);

    torment(&soak);
    end_children(&soak);
    check_what_is_left(&soak);
    print_figures(soak.board);
    bool is_flat = gauges_report(&soak.gauges);
    fflush(stdout);
    gauges_clear(&soak.gauges);
    fixture_clear(&soak.fixture);
    REQUIRE(soak.board->figures[RECHECKS] > 0, "no snapshot was checked twice");
    REQUIRE(is_flat || plan.seconds < LEAST_SECONDS_FOR_FLATNESS, "something is growing");
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_set_timeout(tests, (double)(plan.seconds + SILENCE_SECONDS));
    tcase_add_test(tests, nothing_is_lost_and_nothing_grows);
}

int main(int count, char **arguments)
{
    char *end = "";
    if (count == 3) {
        plan.seconds = strtoull(arguments[2], &end, 10);
        plan.readers = MOST_READERS;
        plan.pace = long_pace;
    }
    if (count < 2 || count > 3 || *end || plan.seconds == 0) {
        fprintf(stderr, "Usage: soak VARVED [SECONDS]\n");
        return 2;
    }
    plan.daemon_path = arguments[1];
    return run_tests("soak", add_tests);
}
