/* A shortlist keeps what sorting everything would put first. */
#include <math.h>

#include "io/base/shortlist.h"
#include "tests/unit/support.h"

#define MOST_OFFERS 700

struct offer {
    float score;
    uint32_t label;
};

enum pattern {
    RANDOM,
    ASCENDING,
    DESCENDING,
    /* These two have many ties; the second also has offers that are wholly alike. */
    FEW_SCORES,
    FEW_OFFERS,
    ALL_ALIKE,
    PATTERN_COUNT,
};

static struct offer make_offer(enum pattern pattern, uint32_t number)
{
    static const float few[] = {-3e38F, -1, -1e-45F, -0.0F, 0, 1e-45F, 1, INFINITY};
    switch (pattern) {
    case RANDOM:
        return (struct offer){(float)random_bits(24) - 0x1p23F, (uint32_t)random_bits(32)};
    case ASCENDING:
        return (struct offer){(float)number, number};
    case DESCENDING:
        return (struct offer){-(float)number, number};
    case FEW_SCORES:
        return (struct offer){ANY_OF(few), UINT32_MAX - number};
    case FEW_OFFERS:
        return (struct offer){ANY_OF(few), random_below(3)};
    default:
        return (struct offer){2.5F, 7};
    }
}

static int compare_offers(const void *left, const void *right)
{
    const struct offer *a = left;
    const struct offer *b = right;
    return a->score != b->score ? ORDER(b->score, a->score) : ORDER(a->label, b->label);
}

static void check_list(enum pattern pattern, uint32_t count, uint32_t wanted)
{
    SCOPED(arena) arena = {0};
    struct shortlist list;
    EXPECT_OK(shortlist_open(&list, wanted, &arena, &error));
    struct offer offers[MOST_OFFERS];
    for (uint32_t i = 0; i < count; i++) {
        offers[i] = make_offer(pattern, i);
        shortlist_offer(&list, offers[i].score, offers[i].label);
        shortlist_offer(&list, NAN, i);
        if (one_in(100))
            shortlist_cut(&list);
    }
    shortlist_sort(&list);
    qsort(offers, count, sizeof *offers, compare_offers);
    EXPECT(list.count == LESSER(count, wanted), "%zu of %u are kept, not %u", list.count, count,
           wanted);
    for (size_t i = 0; i < list.count; i++)
        EXPECT(shortlist_score(&list, i) == offers[i].score &&
                   shortlist_label(&list, i) == offers[i].label,
               "place %zu of %u, from %u offers", i, wanted, count);
}

START_TEST(the_best_are_those_of_a_sort)
{
    static const uint32_t sizes[] = {1, 2, 7, 8, 9, 10, 17, 18, 19, 64, 100, 333, MOST_OFFERS};
    check_list(_i, 0, 1);
    for (size_t count = 0; count < COUNT_OF(sizes); count++)
        for (size_t wanted = 0; wanted < COUNT_OF(sizes); wanted++)
            check_list(_i, sizes[count], sizes[wanted]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_best_are_those_of_a_sort, 0, PATTERN_COUNT);
}
