/* Fails the Nth call of each piece of work, once and from then on. With no argument it tries a few
 * N for each, which VARVE_SEED moves; with "all", every one. A second argument names one work. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "daemon/maintenance/retire.h"
#include "io/base/pause.h"
#include "libreader/handle/state.h"
#include "tests/faults/inject.h"
#include "tests/faults/works.h"
#include "tests/support/effort.h"

#define ANSWER_BYTES (2 * MIB)

static uint64_t most_tries = PLAIN_OR_SANITIZED(3, 1);
static struct trial model;
static const char *only_work;

static void trial_clear(struct trial *trial)
{
    varve_snapshot_release(trial->pinned);
    fixture_clear(&trial->fixture);
    buffer_clear(&trial->operations);
    buffer_clear(&trial->answer);
}

static void make_model(void)
{
    model = (struct trial){.random = 1};
    fixture_start(&model.fixture, &posix_file_ops);
    model.fixture.schema_json = ledger_schema;
    model.fixture.settings.reorder_budget_bytes = 64 * MIB;
    /* So that its first segment has a file of its own. */
    model.fixture.settings.batch_bytes = 100 * KIB;
    MUST(fixture_try_create(&model.fixture));
    MUST(fixture_try_open(&model.fixture));
    build_model_index(&model);
    fixture_close_writer(&model.fixture);
}

static void remove_model(void)
{
    trial_clear(&model);
}

static void copy_model_files(const char *path)
{
    SCOPED(directory) from = DIRECTORY_CLOSED;
    SCOPED(buffer) files = {0};
    MUST(directory_open(&from, AT_FDCWD, model.fixture.path, "", &last_error));
    MUST(directory_files(&from, &files, &last_error));
    REQUIRE(mkdir(path, 0755) == 0, "cannot make %s", path);
    AUTO_CLOSE int to = open(path, O_RDONLY);
    for (size_t i = 0; i < BUFFER_COUNT(&files, struct file_id); i++) {
        struct file_name name = file_name_of(BUFFER_ITEMS(&files, struct file_id)[i]);
        AUTO_CLOSE int in = openat(from.fd, name.text, O_RDONLY);
        AUTO_CLOSE int out = openat(to, name.text, O_WRONLY | O_CREAT, 0644);
        for (ssize_t moved = 1; moved != 0;) {
            moved = sendfile(out, in, NULL, GIB);
            REQUIRE(moved >= 0 || errno == EINTR, "cannot copy %s", name.text);
        }
    }
}

static void trial_start(struct trial *trial, const struct file_ops *ops)
{
    *trial = (struct trial){.ledger = model.ledger, .random = model.random, .stamp = model.stamp};
    fixture_start(&trial->fixture, ops);
    trial->fixture.settings.reorder_budget_bytes = 64 * MIB;
    copy_model_files(trial->fixture.path);
    MUST(fixture_try_open(&trial->fixture));
    REQUIRE(buffer_reserve(&trial->answer, ANSWER_BYTES), "out of memory");
}

static void check_holds(struct trial *trial, const struct ledger *ledger)
{
    AUTO(varve_snapshot) *snapshot = take_snapshot(&trial->fixture);
    uint64_t checkpoints[LEDGER_CHECKPOINTS];
    ledger_read_checkpoints(snapshot, checkpoints);
    REQUIRE(checkpoints[0] == ledger->checkpoints[0],
            "the index holds commit %" PRIu64 ", and not %" PRIu64, checkpoints[0],
            ledger->checkpoints[0]);
    ledger_check(ledger, snapshot, &trial->random);
}

static void check_outcome(struct trial *trial, struct fault fault, varve_status status,
                          const varve_error *error)
{
    bool may_fail = inject_failed_call() && fault.kind <= FAULT_FILES;
    bool names_cause = status == VARVE_IO || status == VARVE_NO_SPACE ||
                       status == VARVE_NO_MEMORY || status == VARVE_LIMIT ||
                       status == VARVE_UNKNOWN_OUTCOME;
    REQUIRE(status == VARVE_OK || (may_fail && names_cause), "a failing %s gave %d: %s",
            inject_failed_call(), status, error->message);
    if (trial->pinned)
        REQUIRE(view_is_in_place(trial->pinned->view, &trial->pinned->state->directory),
                "a pinned file was removed");
    varve_snapshot_release(TAKE(trial->pinned));
    /* While the same daemon runs, a commit that is in doubt has not happened. */
    if (status == VARVE_OK && trial->operations.size > 0)
        trial->ledger = trial->next;
    check_holds(trial, &trial->ledger);
}

static void check_that_service_resumes(struct trial *trial, const struct work *work,
                                       varve_status status)
{
    varve_reader_close(TAKE(trial->fixture.reader));
    if (status != VARVE_OK && trial->operations.size == 0)
        MUST(work->run(trial, &last_error));
    if (!trial->fixture.writer)
        MUST(fixture_try_open(&trial->fixture));
    draw_operations(trial, 3);
    MUST(commit_operations(trial, &last_error));
    MUST(writer_retire(trial->fixture.writer, &last_error));
    REQUIRE(files_on_disk(&trial->fixture) == files_of_head(&trial->fixture),
            "a stray file is left");
    REQUIRE(trial->fixture.writer->upkeep.claimed.size == 0, "a segment is still claimed");
    const struct buffer *setbacks = &trial->fixture.writer->upkeep.setbacks;
    for (size_t i = 0; i < SETBACK_COUNT(setbacks); i++)
        REQUIRE(SETBACKS(setbacks)[i].retry_at_us != NEVER, "a sound segment is quarantined");
    fixture_restart(&trial->fixture);
    check_holds(trial, &trial->next);
    MUST(varve_verify(trial->fixture.path, NULL, &last_error));
}

static void require_sync(enum pause_point point)
{
    if (point == PAUSE_RECORD_SYNCED && !inject_has_synced()) {
        inject_stop();
        ck_abort_msg("a record that is not synced is about to be announced");
    }
}

/* Returns how many calls of the kind there were. `answer` is that of a run with no fault. */
static uint64_t try_fault(const struct work *work, const struct file_ops *ops, struct fault fault,
                          struct buffer *answer)
{
    SCOPED(trial) trial;
    trial_start(&trial, ops);
    if (work->prepare)
        work->prepare(&trial);
    varve_error error;
    inject_start(fault);
    varve_status status = work->run(&trial, &error);
    uint64_t calls = inject_stop();

    if (fault.call == 0)
        buffer_concat(answer, &trial.answer);
    REQUIRE(status != VARVE_OK ||
                bytes_equal(buffer_contents(answer), buffer_contents(&trial.answer)),
            "a failing %s changed the answer", inject_failed_call());
    check_outcome(&trial, fault, status, &error);
    check_that_service_resumes(&trial, work, status);
    return calls;
}

static uint64_t try_kind(const struct work *work, const struct file_ops *ops, enum fault_kind kind,
                         uint64_t *random)
{
    static const char *const names[] = {"allocation", "file call", "short transfer",
                                        "interruption"};
    SCOPED(buffer) answer = {0};
    uint64_t calls = try_fault(work, ops, (struct fault){.kind = kind}, &answer);
    struct holdings before = holdings_now();
    bool tries_all = most_tries >= 2 * calls;
    uint64_t tries = tries_all ? 2 * calls : most_tries;
    for (uint64_t i = 0; i < tries; i++) {
        uint64_t which = tries_all ? i : random_next(random) % (2 * calls);
        struct fault fault = {kind, 1 + which / 2, which % 2 == 1};
        fprintf(stderr, "%s, %s: %s %" PRIu64 " of %" PRIu64 "%s\n", work->name, ops->name,
                names[kind], fault.call, calls, fault.persists ? " and on" : "");
        try_fault(work, ops, fault, &answer);
        struct holdings after = holdings_now();
        REQUIRE(memcmp(&before, &after, sizeof before) == 0,
                "a failing %s leaks %" PRId64 " allocations, %" PRId64 " mappings and %" PRId64
                " descriptors",
                inject_failed_call(), after.allocations - before.allocations,
                after.mappings - before.mappings, after.descriptors - before.descriptors);
    }
    return tries;
}

START_TEST(any_call_may_fail)
{
    const struct work *work = &works[_i];
    uint64_t random = seed_for(_i);
    pause_hook = require_sync;
    uint64_t tries[FAULT_KINDS] = {0};
    for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++) {
        bool tries_both = most_tries == UINT64_MAX && kind != FAULT_MEMORY;
        for (int number = 0; number < (tries_both ? 2 : 1); number++) {
            const struct file_ops *ops = backend((_i + number + (int)kind) % 2);
            tries[kind] += try_kind(work, ops ? ops : &posix_file_ops, kind, &random);
        }
    }
    printf("%s: %" PRIu64 " allocations, %" PRIu64 " file calls, %" PRIu64
           " short or interrupted transfers\n",
           work->name, tries[FAULT_MEMORY], tries[FAULT_FILES],
           tries[FAULT_SHORT] + tries[FAULT_INTERRUPTED]);
    ck_assert(tries[FAULT_FILES] > 0);
}
END_TEST

static void add_tests(TCase *tests)
{
    if (most_tries == UINT64_MAX)
        tcase_set_timeout(tests, 0);
    tcase_add_unchecked_fixture(tests, make_model, remove_model);
    for (int i = 0; i < (int)work_count; i++)
        if (!only_work || strcmp(only_work, works[i].name) == 0)
            tcase_add_loop_test(tests, any_call_may_fail, i, i + 1);
}

int main(int count, char **arguments)
{
    if (count > 1)
        most_tries =
            strcmp(arguments[1], "all") == 0 ? UINT64_MAX : strtoull(arguments[1], NULL, 10);
    only_work = count > 2 ? arguments[2] : NULL;
    return run_tests("faults", add_tests);
}
