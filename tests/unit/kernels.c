/* Every set of kernels gives exactly the plain answer, within the slack that it is allowed. Arrays
 * are allocated at their exact size, so that a sanitizer holds the kernels to that slack. */
#include <math.h>

#include "io/base/bitmap.h"
#include "io/format/text/bound.h"
#include "io/format/text/groups.h"
#include "io/simd/pack.h"
#include "tests/unit/support.h"

#define MOST_VALUES 137

extern const struct kernels emulated_avx512_kernels;

/* The portable set is among them, and so is checked against the values that went in. */
static const struct kernels *kernel_set(unsigned index)
{
#ifdef HAS_EMULATED_AVX512
    if (index-- == 0)
        return &emulated_avx512_kernels;
#endif
    return kernels_supported(index);
}

static void *array_of(uint32_t count)
{
    void *array = calloc(GREATER(count, 1), sizeof(uint32_t));
    EXPECT(array, "out of memory");
    return array;
}

static uint8_t *with_read_slack(struct buffer *bytes)
{
    for (size_t i = 0; i < KERNEL_READ_SLACK_BYTES; i += sizeof(uint64_t))
        buffer_u64(bytes, random_u64());
    return exact_copy(buffer_contents(bytes));
}

static void check_unpacking(const struct kernels *set, const uint32_t *values, uint32_t count,
                            unsigned width)
{
    SCOPED(buffer) packed = {0};
    pack_values(&packed, values, count, width);
    EXPECT(packed.size == packed_bytes(count, width), "%u values of %u bits", count, width);
    AUTO_FREE uint8_t *in = with_read_slack(&packed);
    AUTO_FREE uint32_t *plain = array_of(count + KERNEL_WRITE_SLACK);
    AUTO_FREE uint32_t *sums = array_of(count + KERNEL_WRITE_SLACK);
    uint32_t sum = one_in(3) ? UINT32_MAX : (uint32_t)random_bits(random_below(33));
    set->unpack(in, width, count, plain);
    set->unpack_ascending(in, width, count, sum, sums);
    for (uint32_t i = 0; i < count; i++) {
        sum += values[i] + 1;
        EXPECT(plain[i] == values[i] && sums[i] == sum, "%s: value %u of %u, width %u", set->name,
               i, count, width);
    }
}

START_TEST(unpacking_gives_what_was_packed)
{
    for (unsigned width = 0; width <= 32; width++) {
        uint32_t greatest = (uint32_t)((UINT64_C(1) << width) - 1);
        for (uint32_t count = 0; count <= MOST_VALUES; count++) {
            uint32_t values[3][MOST_VALUES];
            for (uint32_t i = 0; i < count; i++) {
                values[0][i] = (uint32_t)random_bits(width);
                values[1][i] = greatest;
                values[2][i] = one_in(2) ? greatest : 0;
            }
            for (size_t i = 0; i < COUNT_OF(values); i++)
                check_unpacking(kernel_set(_i), values[i], count, width);
        }
    }
}
END_TEST

static void check_scores(const struct kernels *set, struct length_table lengths, uint32_t row_count,
                         uint32_t count)
{
    AUTO_FREE uint32_t *rows = array_of(count + KERNEL_WRITE_SLACK);
    AUTO_FREE uint32_t *extras = array_of(count + KERNEL_WRITE_SLACK);
    AUTO_FREE float *found = array_of(count + KERNEL_WRITE_SLACK);
    float expected[MOST_VALUES];
    for (uint32_t i = 0; i < count; i++) {
        rows[i] = one_in(8) ? row_count - 1 : random_below(row_count);
        extras[i] = one_in(16) ? (1U << 30) - 1 : (uint32_t)random_bits(random_below(31));
    }
    /* A block is padded with rows that must not be looked up. */
    for (uint32_t i = count; i < count + KERNEL_WRITE_SLACK; i++)
        rows[i] = INT32_MAX;
    struct bm25 bm25 = {(float)random_below(100000) / 997, BM25_BASE,
                        bm25_slope(1 + random_below(100000), 1000)};
    portable_kernels.score(&bm25, lengths, rows, extras, count, expected);
    set->score(&bm25, lengths, rows, extras, count, found);
    for (uint32_t i = 0; i < count; i++)
        EXPECT(found[i] == expected[i], "%s: score %u of %u is %a, not %a", set->name, i, count,
               found[i], expected[i]);
}

START_TEST(scores_agree_to_the_last_bit)
{
    enum {
        ROWS = 300
    };
    for (uint32_t shift = 0; shift <= 2; shift++) {
        SCOPED(buffer) entries = {0};
        for (uint32_t row = 0; row < ROWS; row++) {
            uint64_t entry = one_in(8) ? UINT64_MAX : random_bits(random_below((8U << shift) + 1));
            buffer_append(&entries, &entry, (size_t)1 << shift);
        }
        AUTO_FREE uint8_t *table = with_read_slack(&entries);
        for (uint32_t count = 0; count <= MOST_VALUES; count++)
            check_scores(kernel_set(_i), (struct length_table){table, shift}, ROWS, count);
    }
}
END_TEST

static void check_selection(const struct kernels *set, uint32_t count, float floor)
{
    AUTO_FREE uint32_t *rows = array_of(count);
    AUTO_FREE float *scores = array_of(count);
    AUTO_FREE uint32_t *kept_rows = array_of(count + KERNEL_WRITE_SLACK);
    AUTO_FREE float *kept_scores = array_of(count + KERNEL_WRITE_SLACK);
    for (uint32_t i = 0; i < count; i++) {
        rows[i] = (uint32_t)random_bits(29);
        scores[i] = (float)random_below(8);
    }
    uint32_t kept = set->select_above(rows, scores, count, floor, kept_rows, kept_scores);
    uint32_t place = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (scores[i] <= floor)
            continue;
        EXPECT(kept_rows[place] == rows[i] && kept_scores[place] == scores[i],
               "%s: row %u of %u, above %g", set->name, i, count, floor);
        place++;
    }
    EXPECT(kept == place, "%s: kept %u of %u, not %u", set->name, kept, count, place);
}

START_TEST(selection_keeps_only_higher_scores)
{
    static const float floors[] = {-INFINITY, -1, 0, 3, 3.5F, 6, 7, INFINITY};
    for (uint32_t count = 0; count <= MOST_VALUES; count++)
        for (size_t i = 0; i < COUNT_OF(floors); i++)
            check_selection(kernel_set(_i), count, floors[i]);
}
END_TEST

static void check_places(const struct kernels *set, const uint32_t *table, uint32_t size)
{
    /* Every entry, and the row below it. */
    AUTO_FREE uint32_t *rows = array_of(2 * size);
    AUTO_FREE uint32_t *places = array_of(2 * size + KERNEL_WRITE_SLACK);
    for (uint32_t i = 0; i < 2 * size; i++)
        rows[i] = table[i / 2] - (i % 2 == 0 && table[i / 2] > 0);
    uint32_t count = 2 * size - one_in(2);
    set->locate(table, rows, count, places);
    for (uint32_t i = 0; i < count; i++)
        EXPECT(places[i] == search_u32(table, size, rows[i]), "%s: row %u in a table of %u",
               set->name, rows[i], size);
}

START_TEST(rows_are_located)
{
    static const uint32_t starts[] = {0, 1000, (1U << 29) - 4 * KERNEL_LOCATE_ROWS};
    AUTO_FREE uint32_t *table = array_of(KERNEL_LOCATE_ROWS);
    for (uint32_t size = 1; size <= KERNEL_LOCATE_ROWS; size++) {
        for (size_t start = 0; start < COUNT_OF(starts); start++) {
            for (uint32_t i = 0, row = starts[start]; i < KERNEL_LOCATE_ROWS; i++) {
                table[i] = i < size ? row : INT32_MAX;
                row += 1 + random_below(4);
            }
            check_places(kernel_set(_i), table, size);
        }
    }
}
END_TEST

static void check_lines(const struct kernels *set, uint32_t count)
{
    struct bm25 bm25 = {1, BM25_BASE, bm25_slope(1 + random_below(100000), 1000)};
    SCOPED(buffer) stored = {0};
    for (uint32_t i = 0; i < count; i++) {
        /* Factors from 2^-8 to 2^8, with either sign. */
        uint32_t lower = 0x3B80 + random_below(0x800) + (one_in(4) ? 0x8000 : 0);
        buffer_u32(&stored, lower | (0x3B80 + random_below(0x800)) << 16);
    }
    AUTO_FREE uint8_t *lines = with_read_slack(&stored);
    float limit = count > 0 ? line_cost(&bm25, u32_at(lines, random_below(count))) : 1;
    const float limits[] = {0, limit, nextafterf(limit, INFINITY), limit / 16, INFINITY};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        uint32_t found = set->find_cheaper(&bm25, lines, count, limits[i]);
        EXPECT(found == count ||
                   (found < count && line_cost(&bm25, u32_at(lines, found)) < limits[i]),
               "%s: line %u of %u is not cheaper", set->name, found, count);
        for (uint32_t passed = 0; passed < found; passed++)
            EXPECT(line_cost(&bm25, u32_at(lines, passed)) >= limits[i], "%s: line %u was missed",
                   set->name, passed);
    }
}

START_TEST(the_first_cheaper_line_is_found)
{
    for (uint32_t count = 0; count <= MOST_VALUES; count++)
        check_lines(kernel_set(_i), count);
}
END_TEST

static void check_marks(const struct kernels *set, uint32_t count, unsigned width)
{
    uint32_t values[MOST_VALUES];
    for (uint32_t i = 0; i < count; i++)
        values[i] = (uint32_t)random_bits(width);
    SCOPED(buffer) packed = {0};
    pack_values(&packed, values, count, width);
    AUTO_FREE uint8_t *in = with_read_slack(&packed);
    AUTO_FREE uint64_t *bits = array_of(2 * (uint32_t)bitmap_words(count));
    uint32_t one = values[random_below(count)];
    uint32_t other = one_in(8) ? UINT32_MAX : values[random_below(count)];
    uint32_t least = LESSER(one, other);
    uint32_t greatest = GREATER(one, other);
    set->mark_within(in, width, count, least, greatest - least, bits);
    for (uint32_t i = 0; i < count; i++)
        EXPECT(bitmap_get(bits, i) == (values[i] >= least && values[i] <= greatest),
               "%s: value %u of %u, width %u", set->name, i, count, width);
}

START_TEST(values_within_a_range_are_marked)
{
    for (unsigned width = 0; width <= 32; width++)
        for (uint32_t count = 1; count <= MOST_VALUES; count++)
            check_marks(kernel_set(_i), count, width);
}
END_TEST

START_TEST(set_bits_are_listed)
{
    enum {
        WORDS = 5,
        FIRST = 1 << 28
    };
    for (uint32_t rarity = 1; rarity < 200; rarity++) {
        uint64_t words[WORDS] = {0};
        uint32_t expected[WORDS * 64];
        uint32_t count = 0;
        for (uint32_t bit = 0; bit < WORDS * 64; bit++) {
            if (!one_in(rarity))
                continue;
            bitmap_set(words, bit);
            expected[count++] = FIRST + bit;
        }
        AUTO_FREE uint32_t *rows = array_of(count + KERNEL_WRITE_SLACK);
        ck_assert_uint_eq(kernel_set(_i)->list_bits(words, WORDS, FIRST, rows), count);
        ck_assert_mem_eq(rows, expected, count * sizeof *rows);
    }
}
END_TEST

/* With `outlier`, one number lies that far beyond the range. */
static void check_sum(const struct kernels *set, uint32_t count, int outlier)
{
    uint64_t least = 1 + (one_in(2) ? random_bits(63) : 0);
    uint64_t greatest = one_in(2) ? UINT64_MAX - 1 : least + random_bits(40);
    AUTO_FREE uint64_t *numbers = array_of(2 * count);
    for (uint32_t i = 0; i < count; i++)
        numbers[i] =
            one_in(2) ? greatest : least + (one_in(2) ? 0 : (greatest - least) >> random_below(64));
    if (outlier != 0)
        numbers[random_below(count)] = outlier < 0 ? least - 1 : greatest + 1;
    unsigned __int128 sum = least;
    unsigned __int128 expected = least;
    for (uint32_t i = 0; i < count; i++)
        expected += numbers[i];
    bool are_within = set->sum_within(numbers, count, least, greatest, &sum);
    EXPECT(sum == expected && are_within == (outlier == 0), "%s: %u numbers, outlier %d", set->name,
           count, outlier);
}

START_TEST(sums_are_exact_and_notice_an_outlier)
{
    for (uint32_t count = 1; count <= MOST_VALUES; count++)
        for (int outlier = -1; outlier <= 1; outlier++)
            check_sum(kernel_set(_i), count, outlier);
}
END_TEST

static void check_groups(const struct kernels *set, const uint32_t *values, uint32_t count)
{
    SCOPED(buffer) packed = {0};
    groups_write(&packed, values, count);
    size_t size = packed.size;
    AUTO_FREE uint8_t *bytes = with_read_slack(&packed);
    struct cursor in = cursor_over(bytes_at(bytes, size));
    struct groups groups;
    const uint8_t *first = groups_read(&groups, &in, count);
    EXPECT(cursor_finished(&in), "the groups of %u values are malformed", count);
    AUTO_FREE uint32_t *plain = array_of(count + KERNEL_WRITE_SLACK);
    AUTO_FREE uint32_t *sums = array_of(count + KERNEL_WRITE_SLACK);
    uint32_t sum = (uint32_t)random_bits(random_below(33));
    set->unpack_groups(first, groups.widths, groups.count, NULL, plain);
    set->unpack_groups(first, groups.widths, groups.count, &sum, sums);
    for (uint32_t i = 0; i < count; i++) {
        sum += values[i] + 1;
        EXPECT(plain[i] == values[i] && sums[i] == sum, "%s: value %u of %u", set->name, i, count);
    }
}

START_TEST(groups_give_what_was_packed)
{
    for (unsigned widest = 0; widest < 32; widest++) {
        for (uint32_t count = 1; count <= KERNEL_LOCATE_ROWS; count++) {
            uint32_t values[KERNEL_LOCATE_ROWS];
            unsigned width = 0;
            for (uint32_t i = 0; i < count; i++) {
                if (i % KERNEL_GROUP == 0)
                    width = one_in(3) ? widest : random_below(widest + 1);
                values[i] = (uint32_t)random_bits(width);
            }
            check_groups(kernel_set(_i), values, count);
        }
    }
}
END_TEST

static void check_levels(const struct kernels *set, uint32_t count, bool has_places)
{
    enum {
        LEVELS = 8,
        SUMS = LEVELS * (UINT8_MAX + 1)
    };
    AUTO_FREE uint32_t *words = array_of(count);
    AUTO_FREE uint8_t *places = malloc(GREATER(count, 1));
    float found[SUMS];
    float expected[SUMS];
    for (uint32_t i = 0; i < SUMS; i++)
        found[i] = expected[i] = (float)random_below(1000) / 7;
    float step = (float)random_below(100000) / 997;
    for (uint32_t i = 0; i < count; i++) {
        words[i] = one_in(8) ? UINT32_MAX : (uint32_t)random_u64();
        places[i] = (uint8_t)(has_places ? random_below(UINT8_MAX + 1) : i);
        for (uint32_t level = 0; level < LEVELS; level++)
            expected[LEVELS * places[i] + level] += step * (float)(words[i] >> 4 * level & 15);
    }
    set->add_levels((const uint8_t *)words, has_places ? places : NULL, count, step, found);
    for (uint32_t i = 0; i < SUMS; i++)
        EXPECT(found[i] == expected[i], "%s: sum %u is %a, not %a", set->name, i, found[i],
               expected[i]);
}

START_TEST(levels_are_added_in_their_places)
{
    for (uint32_t count = 0; count <= UINT8_MAX + 1; count++) {
        check_levels(kernel_set(_i), count, false);
        check_levels(kernel_set(_i), count, true);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    int sets = 0;
    while (kernel_set(sets))
        sets++;
    tcase_add_loop_test(tests, unpacking_gives_what_was_packed, 0, sets);
    tcase_add_loop_test(tests, scores_agree_to_the_last_bit, 0, sets);
    tcase_add_loop_test(tests, selection_keeps_only_higher_scores, 0, sets);
    tcase_add_loop_test(tests, rows_are_located, 0, sets);
    tcase_add_loop_test(tests, the_first_cheaper_line_is_found, 0, sets);
    tcase_add_loop_test(tests, values_within_a_range_are_marked, 0, sets);
    tcase_add_loop_test(tests, set_bits_are_listed, 0, sets);
    tcase_add_loop_test(tests, sums_are_exact_and_notice_an_outlier, 0, sets);
    tcase_add_loop_test(tests, groups_give_what_was_packed, 0, sets);
    tcase_add_loop_test(tests, levels_are_added_in_their_places, 0, sets);
}
