/* A rewrite that the pool helps with gives what one thread gives. The inputs are large enough for
 * many jobs. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "io/base/tasks.h"
#include "io/format/text/text.h"
#include "tests/support/fixture.h"

#define SEGMENTS 3
#define SEGMENT_ROWS 4000
#define ROW_WORDS 80
#define LONG_ROW_WORDS 40000

/* Most words of the second segment share a prefix, so one range is too large for a job. */
static void stage_row(struct transaction *transaction, uint32_t row, uint64_t *random)
{
    SCOPED(buffer) operation = {0};
    buffer_printf(&operation, "{\"add\":{\"id\":\"k%u\",\"version\":%u,\"body\":\"", row, row + 1);
    const char *prefix = row / SEGMENT_ROWS == 1 ? "mmmmmmmmmm" : "";
    for (uint32_t left = row % 2500 == 0 ? LONG_ROW_WORDS : ROW_WORDS; left > 0; left--) {
        uint32_t word =
            random_below(random, 1 + random_below(random, 2 << random_below(random, 28)));
        buffer_printf(&operation, "%s%c%u ", left % 8 ? prefix : "", 'a' + word % 26, word);
    }
    buffer_append(&operation, "\"}}", sizeof "\"}}");
    MUST(try_stage(transaction, (const char *)operation.data));
}

static void build(struct fixture *fixture, uint64_t random, bool drops_rows)
{
    fixture_create(fixture, unsynced_ops());
    for (uint32_t segment = 0; segment < SEGMENTS; segment++) {
        struct transaction *transaction = begin(fixture);
        for (uint32_t row = 0; row < SEGMENT_ROWS; row++)
            stage_row(transaction, segment * SEGMENT_ROWS + row, &random);
        MUST(try_commit(transaction));
    }
    struct transaction *transaction = begin(fixture);
    for (uint32_t row = 1; drops_rows && row < 2 * SEGMENT_ROWS; row += 3) {
        char operation[32];
        snprintf(operation, sizeof operation, "{\"delete\":\"k%u\"}", row);
        MUST(try_stage(transaction, operation));
    }
    MUST(try_commit(transaction));
}

static void copy_index(struct fixture *from, struct fixture *to)
{
    fixture_close_writer(from);
    fixture_start(to, unsynced_ops());
    ck_assert(mkdir(to->path, 0755) == 0);
    AUTO_CLOSE int source = open(from->path, O_RDONLY | O_DIRECTORY);
    AUTO_CLOSE int target = open(to->path, O_RDONLY | O_DIRECTORY);
    SCOPED(buffer) names = {0};
    MUST(directory_names(source, from->path, &names, &last_error));
    EACH_NAME (name, &names) {
        AUTO_CLOSE int in = openat(source, name, O_RDONLY);
        AUTO_CLOSE int out = openat(target, name, O_WRONLY | O_CREAT, 0644);
        struct stat info;
        REQUIRE(fstat(in, &info) == 0 &&
                    sendfile(out, in, NULL, (size_t)info.st_size) == info.st_size,
                "cannot copy %s", name);
    }
}

static void open_and_merge(struct fixture *fixture, struct task_pool *pool)
{
    MUST(fixture_try_open(fixture));
    fixture->writer->settings.pool = pool;
    MUST(try_merge(fixture, true));
    MUST(varve_verify(fixture->path, NULL, &last_error));
}

static const struct section *body_of(const struct segment *segment)
{
    return segment_section(segment, schema_find(segment->schema, bytes_of("body")),
                           REPRESENTATION_TEXT);
}

static void compare_terms(const struct section *first, const struct section *second)
{
    struct term_cursor a;
    struct term_cursor b;
    term_cursor_seek(&a, first, bytes_of(""));
    term_cursor_seek(&b, second, bytes_of(""));
    for (; !a.at_end && !b.at_end; term_cursor_next(&a), term_cursor_next(&b))
        REQUIRE(bytes_equal(term_cursor_term(&a), term_cursor_term(&b)) &&
                    bytes_equal(a.info.postings, b.info.postings),
                "the terms differ at %s", QUOTED(term_cursor_term(&a)));
    ck_assert(a.at_end && b.at_end);
}

START_TEST(postings_and_documents_are_the_same_bytes)
{
    uint64_t seed = seed_for(_i);
    AUTO(task_pool) *pool = NULL;
    MUST(task_pool_new(_i & 2 ? 1 : 4, &pool, &last_error));
    SCOPED(fixture) alone;
    SCOPED(fixture) helped;
    build(&alone, seed, _i & 1);
    copy_index(&alone, &helped);
    open_and_merge(&alone, NULL);
    open_and_merge(&helped, pool);
    const struct segment *first = alone.writer->head->segments[0]->segment;
    const struct segment *second = helped.writer->head->segments[0]->segment;
    ck_assert(bytes_equal(first->store->bytes, second->store->bytes));
    compare_terms(body_of(first), body_of(second));
    /* Each range of terms ends a run, which shows that there were ranges. */
    if (!(_i & 1))
        ck_assert(!bytes_equal(body_of(first)->bytes, body_of(second)->bytes));
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, postings_and_documents_are_the_same_bytes, 0,
                        PLAIN_OR_SANITIZED(3, 2));
}

int main(void)
{
    return run_tests("threads", add_tests);
}
