/* When a column's overlays are folded, and what that costs over many commits. Only the layers'
 * sizes are modelled, with no row updated twice: the dearest case. */
#include "compaction/fold.h"
#include "tests/unit/support.h"

#define MOST_OVERLAYS (MOST_MAX_OVERLAYS + MAX_EXTRA_OVERLAYS)
#define FIELD_NUMBER 7

/* Each test begins with start_column. */
static struct {
    struct field field;
    struct segment_state *state;
    struct column_stack stack;
    struct segment folded;
    struct column_overlay overlays[MOST_OVERLAYS];
    struct column_overlay *pointers[MOST_OVERLAYS];
    uint64_t committed_rows;
    uint64_t rewritten_rows;
    uint32_t dense_folds;
} model;

static void start_column(uint32_t segment_rows, uint32_t max_overlays)
{
    static struct segment_state state;
    memset(&model, 0, sizeof model);
    state.entry.rows = segment_rows;
    model.state = &state;
    model.field = (struct field){.number = FIELD_NUMBER, .max_overlays = max_overlays};
    model.stack = (struct column_stack){.field = &model.field, .overlays = model.pointers};
    for (size_t i = 0; i < MOST_OVERLAYS; i++)
        model.pointers[i] = &model.overlays[i];
}

static void push(uint32_t rows)
{
    EXPECT(model.stack.overlay_count < MOST_OVERLAYS, "too many overlays");
    model.overlays[model.stack.overlay_count++].rows.count = rows;
}

static void apply(const struct fold *fold)
{
    struct column_stack *stack = &model.stack;
    uint32_t layers = (stack->folded != NULL) + stack->overlay_count;
    EXPECT(fold->first + fold->count == layers && fold->layer.field == FIELD_NUMBER,
           "a fold of %u from %u, of %u layers", fold->count, fold->first, layers);
    if (fold->layer.kind == ARTIFACT_COLUMN) {
        EXPECT(fold->first == 0 && fold->layer.rows == model.state->entry.rows, "a partial column");
        stack->folded = &model.folded;
        stack->overlay_count = 0;
        model.rewritten_rows += fold->layer.rows;
        model.dense_folds++;
        return;
    }
    EXPECT(fold->layer.kind == ARTIFACT_COLUMN_OVERLAY && fold->count >= 2 &&
               fold->count <= stack->overlay_count,
           "a fold of %u of %u overlays", fold->count, stack->overlay_count);
    uint32_t rows = 0;
    for (uint32_t i = 0; i < fold->count; i++)
        rows += model.overlays[--stack->overlay_count].rows.count;
    push(rows);
    model.rewritten_rows += rows;
}

/* One fold is always enough. Returns whether one was due. */
static bool settle(void)
{
    struct fold fold;
    bool is_due = column_fold_plan(model.state, &model.stack, &fold);
    if (is_due)
        apply(&fold);
    EXPECT(!column_fold_plan(model.state, &model.stack, &fold), "a second fold is due");
    EXPECT(model.stack.overlay_count <= model.field.max_overlays, "%u overlays stand",
           model.stack.overlay_count);
    return is_due;
}

static bool commit(uint32_t rows)
{
    push(rows);
    model.committed_rows += rows;
    return settle();
}

static const uint32_t limits[] = {0, 1, 2, 3, DEFAULT_MAX_OVERLAYS, MOST_MAX_OVERLAYS};

START_TEST(overlays_stand_until_there_are_too_many)
{
    start_column(1000000, limits[_i]);
    ck_assert(!settle());
    for (uint32_t i = 0; i < limits[_i]; i++)
        EXPECT(!commit(10), "%u overlays were folded", i + 1);
    ck_assert(commit(10));
    ck_assert_uint_eq(model.dense_folds, limits[_i] == 0);
}
END_TEST

START_TEST(one_fold_clears_any_backlog)
{
    start_column(3000000, limits[_i]);
    for (unsigned round = 0; round < 1000; round++) {
        for (uint32_t left = 1 + random_below(MAX_EXTRA_OVERLAYS); left > 0; left--)
            push(1 + (uint32_t)random_bits(random_below(12)));
        settle();
    }
    ck_assert_uint_gt(model.dense_folds, 0);
}
END_TEST

START_TEST(with_none_allowed_each_commit_rewrites_the_column)
{
    start_column(1000000, 0);
    for (unsigned i = 0; i < 5; i++)
        ck_assert(commit(1));
    ck_assert_uint_eq(model.dense_folds, 5);
}
END_TEST

START_TEST(with_one_allowed_each_commit_joins_it)
{
    start_column(1000000, 1);
    for (unsigned i = 0; i < 50; i++)
        commit(3);
    ck_assert_uint_eq(model.dense_folds, 0);
    ck_assert_uint_eq(model.overlays[0].rows.count, 150);
}
END_TEST

START_TEST(enough_coverage_gives_a_column)
{
    static const uint32_t sizes[] = {10000, MAX_SEGMENT_ROWS};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        start_column(sizes[i], DEFAULT_MAX_OVERLAYS);
        uint32_t threshold = (uint32_t)divide_up(sizes[i] * UINT64_C(30), 100);
        /* The second time, the first time's column is replaced too. */
        for (uint32_t folds = 1; folds <= 2; folds++) {
            ck_assert(!commit(threshold - 1));
            ck_assert(commit(1));
            ck_assert_uint_eq(model.dense_folds, folds);
        }
    }
}
END_TEST

START_TEST(a_small_segment_waits_for_too_many_overlays)
{
    start_column(50, DEFAULT_MAX_OVERLAYS);
    for (unsigned i = 0; i < DEFAULT_MAX_OVERLAYS; i++)
        ck_assert(!commit(50));
    ck_assert(commit(50));
    ck_assert_uint_eq(model.dense_folds, 1);
}
END_TEST

START_TEST(a_large_overlay_is_left_beneath_small_ones)
{
    start_column(5000000, DEFAULT_MAX_OVERLAYS);
    commit(1000000);
    for (unsigned i = 0; i < 2000; i++)
        commit(1);
    ck_assert_uint_eq(model.overlays[0].rows.count, 1000000);
}
END_TEST

START_TEST(each_row_is_rewritten_only_a_few_times)
{
    static const struct {
        uint32_t max_overlays;
        uint32_t commits;
        uint32_t least_rows;
        uint32_t most_rows;
        /* Of each committed row, on average. */
        double most_rewrites;
    } cases[] = {
        {16, 60, 5000, 5000, 1},
        {16, 200, 5000, 5000, 1.5},
        {16, 3000, 5000, 5000, 6},
        {16, 100000, 1, 1, 9},
        {16, 20000, 1, 100, 6},
        {4, 1000, 100, 100, 12},
        {MOST_MAX_OVERLAYS, 20000, 10, 10, 1.2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        start_column(5000000, cases[i].max_overlays);
        uint32_t span = cases[i].most_rows - cases[i].least_rows + 1;
        for (uint32_t done = 0; done < cases[i].commits; done++)
            commit(cases[i].least_rows + random_below(span));
        double rewrites = (double)model.rewritten_rows / (double)model.committed_rows;
        EXPECT(rewrites <= cases[i].most_rewrites, "case %zu: each row is rewritten %.2f times", i,
               rewrites);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, overlays_stand_until_there_are_too_many, 0, COUNT_OF(limits));
    tcase_add_loop_test(tests, one_fold_clears_any_backlog, 0, COUNT_OF(limits));
    tcase_add_test(tests, with_none_allowed_each_commit_rewrites_the_column);
    tcase_add_test(tests, with_one_allowed_each_commit_joins_it);
    tcase_add_test(tests, enough_coverage_gives_a_column);
    tcase_add_test(tests, a_small_segment_waits_for_too_many_overlays);
    tcase_add_test(tests, a_large_overlay_is_left_beneath_small_ones);
    tcase_add_test(tests, each_row_is_rewritten_only_a_few_times);
}
