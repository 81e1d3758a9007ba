/* A stored bound is never below a score, whatever the average length has become, and is close to
 * the best score at the average that it was written with. */
#include <math.h>

#include "io/format/text/postings_writer.h"
#include "tests/unit/support.h"

#define LISTS 600
#define ROWS (2 * POSTING_BLOCK + 2)
/* A factor keeps eight significant bits. */
#define MOST_LOOSENESS 1.02F

struct list {
    uint32_t frequencies[ROWS];
    uint32_t lengths[ROWS];
    struct sink sink;
    struct postings postings;
};

static void list_clear(struct list *list)
{
    sink_clear(&list->sink);
}

static void write_list(struct list *list, float slope)
{
    SCOPED(postings_writer) writer = {.sink = &list->sink, .slope = slope};
    unsigned frequency_width = random_below(one_in(4) ? 28 : 5);
    unsigned length_width = random_below(one_in(4) ? 28 : 12);
    for (uint32_t row = 0; row < ROWS; row++) {
        list->frequencies[row] = 1 + (uint32_t)random_bits(frequency_width);
        list->lengths[row] = list->frequencies[row] + (uint32_t)random_bits(length_width);
        EXPECT_OK(
            postings_writer_add(&writer, row, list->frequencies[row], list->lengths[row], &error));
    }
    struct written_term term;
    EXPECT_OK(postings_writer_end_term(&writer, &term, &error));
    struct term_info info = {term.rows, term.has_skips, buffer_contents(&list->sink.buffer)};
    EXPECT(postings_open(&list->postings, &info, ROWS) && list->postings.block_count == 3,
           "the list does not have three blocks");
}

/* Returns the greatest ratio of a bound to the best score beneath it. */
static float check_bounds(const struct list *list, float slope)
{
    struct bm25 bm25 = {(float)(1 + random_below(100000)) / 997, BM25_BASE, slope};
    float list_bound = bound_score(bound_cost(list->postings.list_bound, &bm25), &bm25);
    float looseness = 0;
    for (uint32_t block = 0; block < list->postings.block_count; block++) {
        float best = 0;
        for (uint32_t row = block * POSTING_BLOCK; row < ROWS && row / POSTING_BLOCK == block;
             row++)
            best =
                fmaxf(best, bm25_score(&bm25, (float)list->frequencies[row], list->lengths[row]));
        float bound = bound_score(bound_cost(postings_bound(&list->postings, block), &bm25), &bm25);
        EXPECT(best <= bound && best <= list_bound, "at slope %g, %a passes %a or %a", slope, best,
               bound, list_bound);
        looseness = fmaxf(looseness, bound / best);
    }
    return looseness;
}

/* For an average length from a thousandth to a billion. */
static float any_slope(void)
{
    return bm25_slope(1 + random_bits(random_below(41)), 1000);
}

START_TEST(bounds_hold_for_any_average_length)
{
    for (int round = 0; round < LISTS; round++) {
        SCOPED(list) list = {0};
        float slope = any_slope();
        write_list(&list, slope);
        float looseness = check_bounds(&list, slope);
        EXPECT(looseness <= MOST_LOOSENESS, "at its own slope, %g, a bound is %g times the best",
               slope, looseness);
        check_bounds(&list, nextafterf(slope, 0));
        check_bounds(&list, slope * 1.01F);
        for (int i = 0; i < 20; i++)
            check_bounds(&list, any_slope());
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, bounds_hold_for_any_average_length);
}
