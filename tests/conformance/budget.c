/* A rewrite stays within its budget or fails whole. Neither the budget nor a second thread changes
 * what it writes. */
#include <malloc.h>

#include "io/format/bmp/bmp.h"
#include "io/format/keys/keys.h"
#include "tests/conformance/bulk.h"

#define LEAST_BUDGET_BYTES (LEAST_BUDGET_MB * MIB)
/* About the least with which two inputs get a second thread. */
#define SHARED_BUDGET_BYTES (24 * MIB)
#define FRUGAL_ROWS 5000
#define MEDIUM_ROWS 40000
/* Their keys' tables alone take nearly twice the least budget. */
#define LARGE_ROWS 250000
/* Gathering a row's positions takes twelve bytes for each. */
#define WORDS_PER_MIB (MIB / 12)

static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;
static size_t greatest_heap;

/* Under a sanitizer, which has a heap of its own, this never changes. */
static size_t measure_heap(void)
{
    struct mallinfo2 info = mallinfo2();
    LOCKED(&heap_lock);
    greatest_heap = GREATER(greatest_heap, info.uordblks + info.hblkhd);
    return greatest_heap;
}

static varve_status measure_on_progress(void *context, uint64_t bytes, varve_error *err)
{
    (void)context;
    (void)bytes;
    (void)err;
    measure_heap();
    return VARVE_OK;
}

static void measure_on_submit(struct file_queue *queue, struct file_request *request)
{
    measure_heap();
    posix_file_ops.submit(queue, request);
}

static void compact_within(struct fixture *fixture, struct specimen *const *inputs,
                           struct rewrite options, struct specimen *output)
{
    static struct file_ops measuring;
    measuring = posix_file_ops;
    measuring.submit = measure_on_submit;
    fixture->volume.ops = &measuring;
    options.progress.advance = measure_on_progress;
    greatest_heap = 0;
    size_t before = measure_heap();
    EXPECT_OK(bulk_compact(fixture, inputs, options, output));
    ck_assert_uint_le(greatest_heap - before, options.budget_bytes);
}

/* Where a key's slot lies may depend on the passes; all else is the same to the byte. */
static struct bytes fixed_part(const struct section *section)
{
    if (section->representation != REPRESENTATION_KEYS)
        return section->bytes;
    const struct key_table *table = section->decoded;
    return bytes_at(section->bytes.data, (size_t)(table->slots - section->bytes.data));
}

static void expect_same(const struct segment *found, const struct segment *expected)
{
    EXPECT_OK(artifact_verify(&found->artifact, &error));
    EXPECT_OK(keys_representation.verify(found->keys, NULL, &error));
    ck_assert_uint_eq(found->section_count, expected->section_count);
    for (uint32_t i = 0; i < found->section_count; i++)
        EXPECT(bytes_equal(fixed_part(&found->sections[i]), fixed_part(&expected->sections[i])),
               "section %u differs", i);
}

static bool lies_in_directory_order(const struct segment *segment)
{
    for (uint32_t i = 1; i < segment->section_count; i++)
        if (segment->sections[i].bytes.data < segment->sections[i - 1].bytes.data)
            return false;
    return true;
}

static void rare_members(uint32_t row, struct buffer *json)
{
    for (int i = 0; i < BULK_RARE_FIELDS; i++)
        buffer_printf(json, ",\"rare%d\":\"w%u\"", i, row);
}

/* Each rare field is a few bytes of input, but a table for every row of the output. */
START_TEST(the_budget_holds_and_changes_nothing)
{
    uint32_t rows = _i == 0 ? MEDIUM_ROWS : LARGE_ROWS;
    SCOPED(fixture) fixture = {0};
    bulk_open(&fixture);
    SCOPED(specimen) large = {0};
    SCOPED(specimen) small = {0};
    bulk_build(&large, &fixture, rows, usual_members);
    bulk_build(&small, &fixture, 3, rare_members);
    bulk_kill(&large, 0, rows / 4, 9);
    bulk_kill(&large, rows / 2, rows / 2 + rows / 20, 1);
    struct specimen *inputs[] = {&large, &small, NULL};
    SCOPED(specimen) ordinary = {0};
    EXPECT_OK(bulk_compact(&fixture, inputs, (struct rewrite){0}, &ordinary));
    EXPECT_OK(segment_verify(ordinary.segment, NULL, &error));

    AUTO(task_pool) *pool = NULL;
    EXPECT_OK(task_pool_new(1, &pool, &error));
    static const uint64_t budgets[] = {LEAST_BUDGET_BYTES, 8 * MIB, SHARED_BUDGET_BYTES};
    for (size_t i = 0; i < COUNT_OF(budgets); i++) {
        SCOPED(specimen) output = {0};
        compact_within(&fixture, inputs, (struct rewrite){.budget_bytes = budgets[i], .pool = pool},
                       &output);
        expect_same(output.segment, ordinary.segment);
    }
}
END_TEST

/* Its stored documents are most of it, so the second thread gets sections on both sides of them. */
static void bulky_members(uint32_t row, struct buffer *json)
{
    usual_members(row, json);
    buffer_text(json, ",\"ballast\":\"");
    append_random_letters(json, 200);
    buffer_text(json, "\",\"rare0\":\"");
    append_random_letters(json, 30);
    buffer_u8(json, '"');
}

struct pair {
    struct fixture fixture;
    struct specimen first;
    struct specimen second;
    struct task_pool *pool;
};

static void pair_open(struct pair *pair)
{
    bulk_open(&pair->fixture);
    bulk_build(&pair->first, &pair->fixture, 9000, bulky_members);
    bulk_build(&pair->second, &pair->fixture, 3000, bulky_members);
    bulk_kill(&pair->first, 0, 4000, 3);
    EXPECT_OK(task_pool_new(1, &pair->pool, &error));
}

static void pair_clear(struct pair *pair)
{
    task_pool_free(pair->pool);
    specimen_clear(&pair->first);
    specimen_clear(&pair->second);
    fixture_clear(&pair->fixture);
}

static varve_status pair_compact(struct pair *pair, struct rewrite options, struct specimen *output)
{
    return bulk_compact(&pair->fixture, (struct specimen *[]){&pair->first, &pair->second, NULL},
                        options, output);
}

START_TEST(a_second_thread_changes_only_the_order)
{
    SCOPED(pair) pair = {0};
    pair_open(&pair);
    SCOPED(specimen) ordinary = {0};
    EXPECT_OK(pair_compact(&pair, (struct rewrite){0}, &ordinary));
    ck_assert(lies_in_directory_order(ordinary.segment));
    for (unsigned i = 0; back_end(i); i++) {
        pair.fixture.volume.ops = back_end(i);
        SCOPED(specimen) shared = {0};
        EXPECT_OK(pair_compact(&pair, (struct rewrite){.pool = pair.pool}, &shared));
        ck_assert(!lies_in_directory_order(shared.segment));
        expect_same(shared.segment, ordinary.segment);

        /* Sections that are out of order must do as input too. */
        SCOPED(specimen) again = {0};
        EXPECT_OK(bulk_compact(&pair.fixture, (struct specimen *[]){&shared, NULL},
                               (struct rewrite){.pool = pair.pool}, &again));
        EXPECT_OK(segment_verify(again.segment, NULL, &error));
    }
}
END_TEST

static varve_status count_down(void *calls_left, uint64_t bytes, varve_error *err)
{
    (void)bytes;
    return --*(int *)calls_left == 0 ? fail(err, VARVE_IO, "stopped here") : VARVE_OK;
}

START_TEST(a_failure_in_either_thread_leaves_no_file)
{
    SCOPED(pair) pair = {0};
    pair_open(&pair);
    for (int calls = 1, left = 0; left <= 0; calls++) {
        left = calls;
        SCOPED(specimen) output = {0};
        struct rewrite options = {.pool = pair.pool, .progress = {count_down, &left}};
        varve_status status = pair_compact(&pair, options, &output);
        ck_assert_int_eq(status, left > 0 ? VARVE_OK : VARVE_IO);
        ck_assert_uint_eq(fixture_file_count(&pair.fixture), left > 0 ? 3 : 2);
    }
}
END_TEST

static size_t huge_words;

static void huge_members(uint32_t row, struct buffer *json)
{
    buffer_text(json, ",\"body\":\"");
    for (size_t i = 0; i < (row == 0 ? huge_words : 1); i++)
        buffer_text(json, "a ");
    buffer_u8(json, '"');
}

/* Its first row is huge, and shares a block of postings with a dead one. */
static void build_huge(struct specimen *specimen, struct fixture *fixture, size_t words)
{
    huge_words = words;
    bulk_build(specimen, fixture, 3, huge_members);
    bulk_kill(specimen, 1, 2, 1);
}

/* The huge row's positions are met only once the output has its file. */
START_TEST(work_that_cannot_fit_leaves_no_file)
{
    SCOPED(fixture) fixture = {0};
    bulk_open(&fixture);
    SCOPED(specimen) usual = {0};
    SCOPED(specimen) huge = {0};
    bulk_build(&usual, &fixture, 3000, bulky_members);
    build_huge(&huge, &fixture, WORDS_PER_MIB);
    SCOPED(specimen) output = {0};
    struct rewrite options = {.budget_bytes = LEAST_BUDGET_BYTES - 1};
    EXPECT_FAILURE(bulk_compact(&fixture, (struct specimen *[]){&usual, NULL}, options, &output),
                   VARVE_LIMIT, "a memory budget of at least 1 MiB");

    struct specimen *inputs[] = {&usual, &huge, NULL};
    options.budget_bytes = LEAST_BUDGET_BYTES;
    uint64_t next_number = fixture.volume.next_number;
    EXPECT_FAILURE(bulk_compact(&fixture, inputs, options, &output), VARVE_LIMIT,
                   "a memory budget of at least 2 MiB");
    ck_assert_uint_eq(fixture.volume.next_number, next_number + 1);
    ck_assert_uint_eq(fixture_file_count(&fixture), 1);

    options.budget_bytes = 3 * MIB;
    compact_within(&fixture, inputs, options, &output);
    EXPECT_OK(segment_verify(output.segment, NULL, &error));
}
END_TEST

static void long_part(uint32_t row, struct buffer *json)
{
    (void)row;
    buffer_text(json, ",\"parts\":\"");
    append_random_letters(json, 250);
    buffer_u8(json, '"');
}

/* The second thread takes the parts, and leaves the first too little memory for the body. */
START_TEST(a_second_thread_never_makes_work_too_large)
{
    SCOPED(fixture) fixture = {0};
    bulk_open(&fixture);
    SCOPED(specimen) usual = {0};
    SCOPED(specimen) huge = {0};
    bulk_build(&usual, &fixture, 5000, long_part);
    build_huge(&huge, &fixture, 10 * WORDS_PER_MIB);
    AUTO(task_pool) *pool = NULL;
    EXPECT_OK(task_pool_new(1, &pool, &error));
    SCOPED(specimen) output = {0};
    compact_within(&fixture, (struct specimen *[]){&usual, &huge, NULL},
                   (struct rewrite){.budget_bytes = SHARED_BUDGET_BYTES, .pool = pool}, &output);
    EXPECT_OK(segment_verify(output.segment, NULL, &error));
}
END_TEST

static void long_tag(uint32_t row, struct buffer *json)
{
    (void)row;
    buffer_text(json, ",\"tag\":\"");
    append_random_letters(json, 300);
    buffer_u8(json, '"');
}

/* The table, which is checked last, makes the second block half of the column. */
START_TEST(damage_is_not_taken_for_large_work)
{
    SCOPED(fixture) fixture = {0};
    bulk_open(&fixture);
    SCOPED(specimen) input = {0};
    bulk_build(&input, &fixture, 4000, long_tag);
    bulk_kill(&input, 0, 4000, 10);
    const struct artifact *artifact = &input.segment->artifact;
    const struct row_blocks *blocks =
        row_blocks_of(bulk_section(&input, "tag", REPRESENTATION_COLUMN));
    uint64_t end = blocks->data.size / 2;
    bulk_overwrite(&fixture, &input,
                   (uint64_t)(blocks->byte_ends + sizeof end - artifact->whole.data),
                   bytes_at(&end, sizeof end));
    SCOPED(specimen) output = {0};
    EXPECT_FAILURE(bulk_compact(&fixture, (struct specimen *[]){&input, NULL},
                                (struct rewrite){.budget_bytes = LEAST_BUDGET_BYTES}, &output),
                   VARVE_CORRUPT, "checksum");
}
END_TEST

/* BMP then has shorter shelves, and takes a pass for each part of a new order. */
START_TEST(sparse_and_reordered_fields_fit_in_the_least_budget)
{
    SCOPED(fixture) fixture = {0};
    fixture_open(&fixture, _i);
    if (fixture.representation != REPRESENTATION_MAXSCORE &&
        fixture.representation != REPRESENTATION_BMP &&
        !(fixture.representation == REPRESENTATION_TEXT && fixture.field->reorder))
        return;
    SCOPED(specimen) input = {0};
    specimen_generate(&input, &fixture, FRUGAL_ROWS, IN_MOST_ROWS);
    if (fixture.field->reorder)
        specimen_shuffle(&input, &fixture, fixture.field, LEAST_BUDGET_BYTES);
    bulk_kill(&input, 0, FRUGAL_ROWS, 9);
    SCOPED(specimen) output = {0};
    compact_within(&fixture, (struct specimen *[]){&input, NULL},
                   (struct rewrite){.budget_bytes = LEAST_BUDGET_BYTES}, &output);
    for (uint32_t row = 0; row < FRUGAL_ROWS; row++)
        if (bitmap_get(input.live, row))
            buffer_u32(&output.serials, u32_at(input.serials.data, row));
    specimen_check(&output, &fixture, NULL);
    if (fixture.representation == REPRESENTATION_BMP)
        ck_assert_uint_gt(bmp_of(subject_section(&fixture, output.segment))->footer.shelf_count, 1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_budget_holds_and_changes_nothing, 0, 2);
    tcase_add_test(tests, a_second_thread_changes_only_the_order);
    tcase_add_test(tests, a_failure_in_either_thread_leaves_no_file);
    tcase_add_test(tests, work_that_cannot_fit_leaves_no_file);
    tcase_add_test(tests, a_second_thread_never_makes_work_too_large);
    tcase_add_test(tests, damage_is_not_taken_for_large_work);
    tcase_add_loop_test(tests, sparse_and_reordered_fields_fit_in_the_least_budget, 0,
                        case_count());
}
