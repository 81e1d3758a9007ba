/* A row list answers as a plain array of its rows would, whichever way it is walked. */
#include "io/format/overlay/row_list.h"
#include "tests/unit/support.h"

/* In an artifact, an overlay's footer follows. */
#define SLACK_BYTES 8
#define SEEKS 3000

struct spread {
    uint32_t segment_rows;
    /* So many runs of consecutive rows, at random places in [first, end). */
    uint32_t runs;
    uint32_t run_rows;
    uint32_t first;
    uint32_t end;
};

static const struct spread spreads[] = {
    {1, 1, 1, 0, 1},
    {64, 1, 64, 0, 1},
    {257, 1, 257, 0, 1},
    {5000, 1, 5000, 0, 1},
    {5000, 1, 1, 0, 1},
    {5000, 1, 1, 4999, 5000},
    {4096, 1, 2048, 2048, 2049},
    {5000, 4000, 1, 0, 5000},
    {100000, 63, 1, 0, 100000},
    {100000, 5000, 1, 0, 100000},
    {1000000, 5, 700, 0, 1000000},
    {1000000, 3000, 1, 0, 9000},
    {1000000, 3000, 1, 990000, 1000000},
    {MAX_SEGMENT_ROWS, 1, 1, MAX_SEGMENT_ROWS - 1, MAX_SEGMENT_ROWS},
    {MAX_SEGMENT_ROWS, 2000, 2, 0, MAX_SEGMENT_ROWS},
};

struct example {
    uint32_t *rows;
    uint32_t count;
    uint32_t segment_rows;
    size_t size;
    uint8_t *bytes;
    struct row_list list;
};

static void example_clear(struct example *example)
{
    free(example->rows);
    free(example->bytes);
}

static int compare_rows(const void *left, const void *right)
{
    return ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void choose_rows(const struct spread *spread, struct example *example)
{
    uint32_t *rows = calloc((size_t)spread->runs * spread->run_rows, sizeof *rows);
    EXPECT(rows, "out of memory");
    size_t chosen = 0;
    for (uint32_t run = 0; run < spread->runs; run++) {
        uint32_t first = spread->first + random_below(spread->end - spread->first);
        for (uint32_t i = 0; i < spread->run_rows; i++)
            rows[chosen++] = LESSER(first + i, spread->segment_rows - 1);
    }
    qsort(rows, chosen, sizeof *rows, compare_rows);
    for (size_t i = 0; i < chosen; i++)
        if (i == 0 || rows[i] != rows[example->count - 1])
            rows[example->count++] = rows[i];
    example->rows = rows;
}

static struct example example_of(const struct spread *spread)
{
    struct example example = {.segment_rows = spread->segment_rows};
    choose_rows(spread, &example);
    SCOPED(buffer) out = {0};
    row_list_encode(example.rows, example.count, example.segment_rows, &out);
    example.size = out.size;
    buffer_zeros(&out, SLACK_BYTES);
    example.bytes = exact_copy(buffer_contents(&out));
    struct cursor in = cursor_over(bytes_at(example.bytes, example.size));
    example.list = row_list_take(&in, example.count, example.segment_rows);
    ck_assert(cursor_finished(&in));
    return example;
}

static void expect_at(const struct row_list_cursor *cursor, const struct example *example,
                      uint32_t index)
{
    uint32_t row = index < example->count ? example->rows[index] : NO_MORE_ROWS;
    EXPECT(!cursor->damaged && cursor->row == row &&
               (row == NO_MORE_ROWS || cursor->index == index),
           "at row %u, place %u, but expected row %u, place %u", cursor->row, cursor->index, row,
           index);
}

static uint32_t rows_below(const struct example *example, uint32_t row)
{
    uint32_t count = 0;
    while (count < example->count && example->rows[count] < row)
        count++;
    return count;
}

/* Anywhere, beside a row of the list, a little way from the last, or at an end. */
static uint32_t some_row(const struct example *example, uint32_t last)
{
    int64_t rows[4];
    rows[0] = random_below(example->segment_rows);
    rows[1] = example->rows[random_below(example->count)];
    rows[1] += (int64_t)random_below(3) - 1;
    rows[2] = (int64_t)last + random_below(900) - 300;
    rows[3] = one_in(2) ? 0 : example->segment_rows;
    int64_t row = ANY_OF(rows);
    return (uint32_t)LESSER(GREATER(row, 0), example->segment_rows - 1);
}

START_TEST(a_walk_gives_every_row)
{
    SCOPED(example) example = example_of(&spreads[_i]);
    struct row_list_cursor cursor = row_list_start(&example.list);
    for (uint32_t index = 0; index < example.count; index++, row_list_next(&cursor))
        expect_at(&cursor, &example, index);
    expect_at(&cursor, &example, example.count);
}
END_TEST

START_TEST(seeks_go_either_way)
{
    SCOPED(example) example = example_of(&spreads[_i]);
    struct row_list_cursor cursor = row_list_start(&example.list);
    for (uint32_t i = 0, row = 0; i < SEEKS; i++) {
        row = some_row(&example, row);
        row_list_seek(&cursor, row);
        uint32_t index = rows_below(&example, row);
        expect_at(&cursor, &example, index);
        while (index < example.count && one_in(2)) {
            row_list_next(&cursor);
            expect_at(&cursor, &example, ++index);
        }
    }
}
END_TEST

/* The low bits, three more a row at worst, and the samples and padding. */
START_TEST(a_list_is_small)
{
    SCOPED(example) example = example_of(&spreads[_i]);
    size_t low_width = bit_width(example.segment_rows / example.count) - 1;
    ck_assert_uint_le(example.size, example.count * (4 * low_width + 13) / 32 + 14);
}
END_TEST

START_TEST(damaged_lists_ascend_within_the_segment)
{
    SCOPED(example) example = example_of(&(struct spread){9000, 40, 10, 0, 9000});
    size_t noticed = 0;
    for (size_t bit = 0; bit < 8 * example.size; bit++) {
        example.bytes[bit / 8] ^= (uint8_t)(1U << bit % 8);
        struct row_list_cursor cursor = row_list_start(&example.list);
        for (uint32_t i = 0, row = 0; i < 10; i++) {
            row = some_row(&example, row);
            row_list_seek(&cursor, row);
            for (uint32_t least = row; cursor.row != NO_MORE_ROWS; row_list_next(&cursor)) {
                EXPECT(cursor.row >= least && cursor.row < example.segment_rows &&
                           cursor.index < example.count,
                       "bit %zu: row %u, place %u", bit, cursor.row, cursor.index);
                least = cursor.row + 1;
            }
        }
        noticed += cursor.damaged;
        example.bytes[bit / 8] ^= (uint8_t)(1U << bit % 8);
    }
    ck_assert_uint_gt(noticed, 0);
}
END_TEST

static bool can_take(const struct example *example, size_t size, uint32_t count)
{
    struct cursor in = cursor_over(bytes_at(example->bytes, size));
    row_list_take(&in, count, example->segment_rows);
    return !in.failed;
}

START_TEST(impossible_sizes_are_refused)
{
    SCOPED(example) example = example_of(&(struct spread){100, 30, 1, 0, 100});
    ck_assert(!can_take(&example, example.size, 0));
    ck_assert(!can_take(&example, example.size, example.segment_rows + 1));
    for (size_t size = 0; size < example.size; size++)
        ck_assert(!can_take(&example, size, example.count));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_walk_gives_every_row, 0, COUNT_OF(spreads));
    tcase_add_loop_test(tests, seeks_go_either_way, 0, COUNT_OF(spreads));
    tcase_add_loop_test(tests, a_list_is_small, 0, COUNT_OF(spreads));
    tcase_add_test(tests, damaged_lists_ascend_within_the_segment);
    tcase_add_test(tests, impossible_sizes_are_refused);
}
