/* Sorting and numbering of 32-bit values give what the plain ways give. */
#include "io/base/key_sort.h"
#include "io/base/numbering.h"
#include "tests/unit/support.h"

static int compare_keys(const void *a, const void *b)
{
    return ORDER(load_u64(a), load_u64(b));
}

/* Only the bits of `varying` differ. Each key's load is its first place, so a sort of whole keys is
 * a stable one. */
static void check_sort(uint32_t count, uint32_t varying, bool is_sorted)
{
    AUTO_FREE uint64_t *keys = calloc(count + 1, sizeof *keys);
    AUTO_FREE uint64_t *spare = calloc(GREATER(count, 1), sizeof *spare);
    uint32_t fixed = (uint32_t)random_u64() & ~varying;
    for (uint32_t i = 0; i < count; i++)
        keys[i] = key_of(fixed | ((uint32_t)random_u64() & varying), i);
    if (is_sorted)
        qsort(keys, count, sizeof *keys, compare_keys);
    AUTO_FREE uint8_t *expected = exact_copy(bytes_at(keys, (count + 1) * sizeof *keys));
    qsort(expected, count, sizeof *keys, compare_keys);
    sort_by_upper_half(keys, spare, count);
    EXPECT(memcmp(keys, expected, (count + 1) * sizeof *keys) == 0, "%u keys that vary in %#x",
           count, varying);
}

START_TEST(keys_are_sorted_and_equal_ones_keep_their_order)
{
    static const uint32_t counts[] = {0, 1, 2, 47, 48, 49, 1000};
    static const uint32_t masks[] = {0, 3, 0xFF00, 0x80000000, 0x0F0000F1, 0x01FFFF, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        for (size_t mask = 0; mask < COUNT_OF(masks); mask++) {
            check_sort(counts[i], masks[mask], false);
            check_sort(counts[i], masks[mask], true);
        }
    }
}
END_TEST

#define NUMBERED 5000

/* Values are so far apart, from 0 on. Returns the memory that they took. */
static uint64_t check_numbering(uint32_t stride)
{
    SCOPED(numbering) numbering = {0};
    for (uint32_t next = 0; next < NUMBERED; next++) {
        uint32_t number = UINT32_MAX;
        EXPECT_OK(numbering_add(&numbering, next * stride, &number, &error));
        EXPECT(number == next, "new value %u has the number %u", next, number);
        uint32_t known = random_below(next + 1);
        EXPECT_OK(numbering_add(&numbering, known * stride, &number, &error));
        EXPECT(number == known && u32_at(numbering.values.data, known) == known * stride,
               "known value %u has the number %u", known, number);
    }
    ck_assert_uint_eq(numbering_count(&numbering), NUMBERED);
    return numbering_bytes(&numbering);
}

START_TEST(values_are_numbered_as_they_come_and_large_ones_cost_no_more)
{
    uint64_t bytes = check_numbering(1);
    ck_assert_uint_eq(check_numbering(UINT32_MAX), bytes);
    ck_assert_uint_eq(check_numbering(1 << 19), bytes);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, keys_are_sorted_and_equal_ones_keep_their_order);
    tcase_add_test(tests, values_are_numbered_as_they_come_and_large_ones_cost_no_more);
}
