/* Sparse searches give plain dot products over the rounded weights, and pruning changes nothing but
 * how many blocks are read. */
#include <fcntl.h>

#include "io/base/pause.h"
#include "io/format/bmp/bmp.h"
#include "tests/support/sparse_set.h"

#define HISTORY_KEYS 600
#define STEPS PLAIN_OR_SANITIZED(40, 12)
/* More than a first round of superblocks, and more than a window of MaxScore. */
#define LARGE_KEYS 12000
#define LARGE_SEARCHES PLAIN_OR_SANITIZED(30, 8)
#define TYPICAL_QUERIES 20
#define DAMAGE_ROUNDS PLAIN_OR_SANITIZED(1000, 300)

#define BMP "\"method\":\"bmp\",\"reorder\":true"

static const struct {
    const char *options;
    float scale;
} variants[] = {
    {"\"weights\":\"u8\"", 1},
    {BMP, 1},
    {"\"weights\":\"u4\",\"chunks_of\":\"body\"", 1},
    {BMP ",\"chunks_of\":\"body\"", 1},
    {"\"weights\":\"f16\",\"multi\":true,\"stored\":false", 1},
    {"\"weights\":\"f32\"", 1e13F},
    {BMP ",\"multi\":true,\"stored\":false", 1e13F},
    /* Their scores are below the least normal float. */
    {"\"weights\":\"u8\",\"multi\":true", 1e-21F},
    {BMP, 1e-21F},
};

/* These come first: each method with one vector a row, and with several. */
#define LARGE_VARIANTS 4

static struct sparse_set set;

static uint32_t below(uint32_t limit)
{
    return sparse_set_below(&set, limit);
}

static void maintain_somehow(void)
{
    static const char *const fields[] = {NULL, NULL, "title"};
    struct fixture *fixture = &set.fixture;
    uint32_t choice = below(7);
    if (choice < 2)
        MUST(try_merge(fixture, choice == 1));
    else if (choice < 5)
        MUST(try_reorder(fixture, fields[choice - 2], below(2) == 0 ? 0 : NEVER));
    else
        MUST(choice == 5 ? try_compact(fixture) : try_maintain(fixture));
}

static void commit_during_job(enum pause_point point)
{
    /* Few enough that no commit has to wait for the job that it has interrupted. */
    if ((point == PAUSE_REWRITE_STARTED || point == PAUSE_REWRITE_BUILT) &&
        set.fixture.writer->head->segment_count < MAX_SEGMENTS_BEFORE_WAIT / 4)
        sparse_set_commit_changes(&set, 1 + below(20));
}

START_TEST(searches_follow_a_random_history)
{
    sparse_set_create(&set, variants[_i].options, HISTORY_KEYS, seed_for(_i));
    set.scale = variants[_i].scale;
    set.fixture.settings.compaction_threshold = 0.3;
    set.fixture.settings.reorder_budget_us = _i % 3 == 0 ? US_PER_SECOND : 0;
    fixture_restart(&set.fixture);
    sparse_set_commit_upserts(&set, 0, HISTORY_KEYS);
    set.has_gaps = true;
    for (int step = 0; step < STEPS; step++) {
        if (below(2) == 0) {
            sparse_set_commit_changes(&set, 1 + below(below(3) == 0 ? 300 : 10));
        } else {
            pause_hook = below(2) == 0 ? commit_during_job : NULL;
            maintain_somehow();
            pause_hook = NULL;
        }
        sparse_set_check_searches(&set, 3);
    }
    sparse_set_clear(&set);
}
END_TEST

START_TEST(pruning_changes_nothing_in_large_segments)
{
    struct fixture *fixture = &set.fixture;
    sparse_set_create(&set, variants[_i].options, LARGE_KEYS, seed_for(_i));
    sparse_set_commit_upserts(&set, 0, 9000);
    sparse_set_check_searches(&set, LARGE_SEARCHES);
    set.has_gaps = true;
    sparse_set_commit_upserts(&set, 9000, LARGE_KEYS);
    sparse_set_commit_deletes(&set, 2000, 3000);
    sparse_set_commit_changes(&set, 1500);
    sparse_set_check_searches(&set, LARGE_SEARCHES);

    MUST(try_reorder(fixture, NULL, NEVER));
    sparse_set_check_searches(&set, LARGE_SEARCHES);

    /* So little memory cuts the grid of so many vectors into several shelves. */
    struct rewrite_request frugal = {
        .merges = true, .drops_dead_rows = true, .budget_bytes = LEAST_BUDGET_MB * MIB};
    MUST(run_rewrite_request(fixture->writer, &frugal, &last_error));
    const struct section *bmp = segment_section(fixture->writer->head->segments[0]->segment,
                                                &set.field, REPRESENTATION_BMP);
    ck_assert(!bmp || !set.field.multi || bmp_of(bmp)->footer.shelf_count > 1);
    sparse_set_check_searches(&set, LARGE_SEARCHES);
    sparse_set_clear(&set);
}
END_TEST

/* The share of their blocks that some typical queries read. They are the same at each call. */
static double share_read(varve_near options)
{
    varve_snapshot *snapshot = take_snapshot(&set.fixture);
    uint64_t random = set.random;
    uint64_t blocks = 0;
    uint64_t skipped = 0;
    for (int i = 0; i < TYPICAL_QUERIES; i++) {
        struct sparse_query query;
        sparse_query_make(&query, &set, true);
        query.near.exact = options.exact;
        query.near.probes = options.probes;
        const varve_near *nears[] = {&query.near, NULL};
        varve_results *results =
            search_for_keys(snapshot, (varve_request){.near = nears, .limit = 3});
        const varve_pruning *pruning = varve_results_pruning(results, 0);
        ck_assert(pruning && strcmp(pruning->field, "terms") == 0);
        ck_assert(pruning->skipped < pruning->blocks && !varve_results_pruning(results, 1));
        blocks += pruning->blocks;
        skipped += pruning->skipped;
        varve_results_free(results);
    }
    varve_snapshot_release(snapshot);
    set.random = random;
    return 1 - (double)skipped / (double)blocks;
}

START_TEST(most_blocks_of_skewed_data_are_skipped)
{
    const uint32_t keys = 24000;
    sparse_set_create(&set, variants[_i].options, keys, seed_for(_i));
    sparse_set_commit_upserts(&set, 0, keys);
    ck_assert_double_eq(share_read((varve_near){.exact = true}), 1);
    ck_assert_double_lt(share_read((varve_near){0}), 0.5);
    sparse_set_clear(&set);
}
END_TEST

/* With no prominent row left to raise the floor, only the order can spare a block. */
START_TEST(bmp_reads_fewer_blocks_after_reordering_or_under_a_cap)
{
    const uint32_t keys = 4000;
    sparse_set_create(&set, BMP, keys, seed_for(_i));
    set.has_prominent_rows = false;
    sparse_set_commit_upserts(&set, 0, keys);
    double before = share_read((varve_near){0});
    ck_assert_double_lt(share_read((varve_near){.probes = 1}), before / 2);
    MUST(try_reorder(&set.fixture, "terms", NEVER));
    ck_assert_double_lt(share_read((varve_near){0}), before / 2);
    sparse_set_clear(&set);
}
END_TEST

static void add_widest_vector(struct transaction *transaction, uint32_t key)
{
    SCOPED(buffer) json = {0};
    buffer_printf(&json, "{\"add\":{\"id\":%u,\"terms\":", key);
    for (uint32_t dimension = 0; dimension < MAX_SPARSE_DIMENSIONS; dimension++)
        buffer_printf(&json, "%c\"%u\":%u", dimension > 0 ? ',' : '{', dimension, 255 * (key + 1));
    buffer_append(&json, "}}}", sizeof "}}}");
    MUST(try_stage(transaction, (const char *)json.data));
}

/* One block of BMP then has more postings than 16 bits can count, though its keys fit in them. */
START_TEST(the_widest_vectors_meet_the_widest_query)
{
    static uint32_t dimensions[MAX_SPARSE_QUERY_DIMENSIONS];
    static float weights[MAX_SPARSE_QUERY_DIMENSIONS];
    for (uint32_t i = 0; i < MAX_SPARSE_QUERY_DIMENSIONS; i++) {
        dimensions[i] = MAX_SPARSE_DIMENSIONS - 1 - 16 * i;
        weights[i] = 1;
    }
    sparse_set_create(&set, variants[_i].options, 1, seed_for(_i));
    struct transaction *transaction = begin(&set.fixture);
    add_widest_vector(transaction, 0);
    add_widest_vector(transaction, 1);
    MUST(try_commit(transaction));
    MUST(try_reorder(&set.fixture, NULL, NEVER));
    varve_near near = {.size = sizeof near,
                       .field = "terms",
                       .values = weights,
                       .value_count = COUNT_OF(weights),
                       .dimensions = dimensions};
    varve_snapshot *snapshot = take_snapshot(&set.fixture);
    varve_results *results = search_for_keys(
        snapshot, (varve_request){.near = (const varve_near *[]){&near, NULL}, .limit = 1});
    ck_assert_uint_eq(hit_number(results, 0), 1);
    ck_assert_float_eq(varve_results_hit(results, 0)->score, 510.0F * MAX_SPARSE_QUERY_DIMENSIONS);
    varve_results_free(results);
    varve_snapshot_release(snapshot);
    sparse_set_clear(&set);
}
END_TEST

static void search_damaged(varve_snapshot *snapshot)
{
    static const char *const filters[] = {NULL, NULL, "shade:<40", "shade:<3", "title:w1"};
    struct sparse_query query;
    sparse_query_make(&query, &set, false);
    query.near.exact = below(4) == 0;
    query.near.combine = below(VARVE_COMBINE_AVG + 1);
    const varve_near *nears[] = {&query.near, NULL};
    varve_request request = {.size = sizeof request,
                             .text = below(2) == 0 ? "w1 w2 t3" : NULL,
                             .near = nears,
                             .fields = (const char *const[]){"terms", NULL},
                             .filter = filters[below(COUNT_OF(filters))],
                             .limit = 10,
                             .count = below(2) == 0};
    varve_results *results = NULL;
    varve_status status = varve_snapshot_search(snapshot, &request, &results, &last_error);
    REQUIRE(status == VARVE_OK || status == VARVE_CORRUPT, "%s", last_error.message);
    varve_results_free(results);
}

static const struct section *choose_section(const struct segment *segment)
{
    for (;;) {
        const struct section *section = &segment->sections[below(segment->section_count)];
        if (section->field->type == FIELD_SPARSE || section->representation == REPRESENTATION_ORDER)
            return section;
    }
}

/* A query checks no page, so such damage may just be other values. Run this under a sanitizer. */
START_TEST(damaged_sections_are_searched_safely)
{
    sparse_set_create(&set, variants[_i].options, HISTORY_KEYS, seed_for(_i));
    sparse_set_commit_upserts(&set, 0, HISTORY_KEYS);
    MUST(try_reorder(&set.fixture, "title", NEVER));
    MUST(try_reorder(&set.fixture, NULL, NEVER));
    varve_snapshot *snapshot = take_snapshot(&set.fixture);
    const struct segment *segment = set.fixture.writer->head->segments[0]->segment;
    const struct mapping *mapping = segment->artifact.mapping;
    AUTO_CLOSE int fd = open(mapping->path, O_WRONLY | O_CLOEXEC);
    for (int round = 0; round < DAMAGE_ROUNDS; round++) {
        struct bytes bytes = choose_section(segment)->bytes;
        AUTO_FREE uint8_t *spoilt = malloc(bytes.size);
        memcpy(spoilt, bytes.data, bytes.size);
        SCOPED(buffer) sound = {0};
        buffer_bytes(&sound, bytes);
        for (uint32_t left = 1U << below(8); left > 0; left--)
            spoilt[below(bytes.size)] = below(3) == 0 ? UINT8_MAX : below(UINT8_MAX);
        off_t offset = bytes.data - mapping->bytes.data;
        REQUIRE(pwrite(fd, spoilt, bytes.size, offset) > 0, "cannot write");
        search_damaged(snapshot);
        REQUIRE(pwrite(fd, sound.data, bytes.size, offset) > 0, "cannot write");
    }
    varve_snapshot_release(snapshot);
    sparse_set_clear(&set);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, searches_follow_a_random_history, 0, COUNT_OF(variants));
    tcase_add_loop_test(tests, pruning_changes_nothing_in_large_segments, PLAIN_OR_SANITIZED(0, 2),
                        LARGE_VARIANTS);
    tcase_add_loop_test(tests, most_blocks_of_skewed_data_are_skipped, 0, PLAIN_OR_SANITIZED(2, 0));
    tcase_add_test(tests, bmp_reads_fewer_blocks_after_reordering_or_under_a_cap);
    tcase_add_loop_test(tests, the_widest_vectors_meet_the_widest_query, 0, 2);
    tcase_add_loop_test(tests, damaged_sections_are_searched_safely, 0, LARGE_VARIANTS);
}

int main(void)
{
    return run_tests("sparse", add_tests);
}
