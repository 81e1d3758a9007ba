/* An index in a temporary root, written through the daemon's own engine on the test's thread. */
#pragma once

/* Check has an old macro of this name too. */
#pragma push_macro("fail")
#undef fail
#include <check.h>
#pragma pop_macro("fail")

#include <limits.h>
#include <varve/reader.h>

#include "daemon/commit/lifecycle.h"
#include "daemon/maintenance/requested.h"
#include "daemon/staging/transaction.h"
#include "tests/support/effort.h"

#define INDEX_NAME "index"

/* Where calls under MUST and EXPECT put their error. */
extern _Thread_local varve_error last_error;

#define EXPECT(wanted, call)                                                                       \
    do {                                                                                           \
        varve_status got = (call);                                                                 \
        if (got != (wanted))                                                                       \
            ck_abort_msg("%s gave %d: %s", #call, got, got == VARVE_OK ? "" : last_error.message); \
    } while (0)
#define MUST(call) EXPECT(VARVE_OK, call)

/* Unlike ck_assert, it costs nothing when it holds, so it suits inner loops. */
#define REQUIRE(condition, ...)        \
    do {                               \
        if (!(condition))              \
            ck_abort_msg(__VA_ARGS__); \
    } while (0)

struct fixture {
    struct volume root;
    char path[PATH_MAX];
    /* If set before the index is made, it takes the place of the usual schema. */
    const char *schema_json;
    struct writer_settings settings;
    struct writer *writer;
    varve_reader *reader;
};

/* The plain back end without its syncs, for tests that no crash interrupts. */
const struct file_ops *unsynced_ops(void);
/* Back end 0 is the plain one, and 1 is io_uring; NULL where the kernel refuses that. */
const struct file_ops *backend(int number);

/* Makes an empty root. */
void fixture_start(struct fixture *fixture, const struct file_ops *ops);
/* The schema has the key `id`, the text fields `title`, `body` (with `reorder`) and `notes` (no
 * positions), and the i64 `version`. */
varve_status fixture_try_create(struct fixture *fixture);
varve_status fixture_try_open(struct fixture *fixture);
/* All three of those. */
void fixture_create(struct fixture *fixture, const struct file_ops *ops);
void fixture_create_with(struct fixture *fixture, const struct file_ops *ops,
                         const char *schema_json);
void fixture_close_writer(struct fixture *fixture);
void fixture_restart(struct fixture *fixture);
/* Closes everything, and removes the root. */
void fixture_clear(struct fixture *fixture);

struct transaction *begin(struct fixture *fixture);
struct transaction *begin_with(struct fixture *fixture, struct transaction_options options);
varve_status try_stage(struct transaction *transaction, const char *operation);
/* Frees the transaction too. */
varve_status try_commit(struct transaction *transaction);
/* One transaction of one operation, which is a printf format. */
void apply(struct fixture *fixture, const char *format, ...) PRINTF_LIKE(2, 3);

varve_status try_merge(struct fixture *fixture, bool compact);
varve_status try_compact(struct fixture *fixture);
/* `field` may be NULL, for all. With no time, each order gets one step. */
varve_status try_reorder(struct fixture *fixture, const char *field, uint64_t budget_us);
/* It does not wait for readers. */
varve_status try_purge(struct fixture *fixture);
/* Runs both background lanes until neither has a step. */
varve_status try_maintain(struct fixture *fixture);

/* From the fixture's reader, which is opened on first use. */
varve_snapshot *take_snapshot(struct fixture *fixture);
/* The document's `version`, or 0 if the key is absent. */
uint32_t version_in(varve_snapshot *snapshot, const char *key);
uint64_t count_matches(varve_snapshot *snapshot, const char *query);
/* The request gets its size, and asks for no stored data. */
varve_results *search_for_keys(varve_snapshot *snapshot, varve_request request);

/* For keys that are numbers. */
static inline uint32_t hit_number(const varve_results *results, size_t hit)
{
    return (uint32_t)strtoul(varve_results_hit(results, hit)->key, NULL, 10);
}

/* How many journals and artifact files the directory holds, and how many the head names. */
size_t files_on_disk(const struct fixture *fixture);
size_t files_of_head(const struct fixture *fixture);

/* Damages the file that holds the section. */
void flip_byte_of(const struct section *section, size_t offset);

/* SplitMix64. */
uint64_t random_next(uint64_t *state);
uint32_t random_below(uint64_t *state, uint32_t limit);
/* The seed for a test's round, printed so that a failure can be repeated; VARVE_SEED moves it. */
uint64_t seed_for(int round);

/* Runs the tests of one program, and gives its exit status. */
int run_tests(const char *name, void (*add_tests)(TCase *tests));
