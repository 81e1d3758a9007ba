/* Row maps, and the deletes that are carried over through them, against plain counting. */
#include "compaction/carry_over.h"
#include "tests/unit/support.h"

#define MOST_ROWS 200

static uint64_t *random_mask(uint32_t rows, uint32_t live_percentage)
{
    uint64_t *live = calloc(bitmap_words(rows), sizeof *live);
    EXPECT(live, "out of memory");
    for (uint32_t row = 0; row < rows; row++)
        if (random_below(100) < live_percentage)
            bitmap_set(live, row);
    return live;
}

static void check_map(const uint64_t *kept, uint32_t rows)
{
    uint32_t places[MOST_ROWS + 1] = {random_below(1000)};
    SCOPED(row_map) map = {0};
    EXPECT_OK(row_map_open(&map, kept, rows, places[0], &error));
    for (uint32_t row = 0; row < rows; row++) {
        bool keeps = !kept || bitmap_get(kept, row);
        places[row + 1] = places[row] + keeps;
        EXPECT(row_map_keeps(&map, row) == keeps && row_map_place(&map, row) == places[row],
               "row %u of %u is misplaced", row, rows);
        uint32_t first = random_below(row + 1);
        EXPECT(row_map_count(&map, first, row) == places[row + 1] - places[first],
               "rows %u to %u are miscounted", first, row);
    }
    EXPECT(map.kept_rows == places[rows] - places[0], "%u of %u rows kept", map.kept_rows, rows);
}

START_TEST(places_count_the_kept_rows)
{
    static const uint32_t percentages[] = {0, 3, 50, 97, 100};
    for (uint32_t rows = 1; rows <= MOST_ROWS; rows++) {
        check_map(NULL, rows);
        for (size_t i = 0; i < COUNT_OF(percentages); i++) {
            AUTO_FREE uint64_t *kept = random_mask(rows, percentages[i]);
            check_map(kept, rows);
        }
    }
}
END_TEST

static void check_carry_over(uint32_t rows, bool drops_dead_rows)
{
    AUTO_FREE uint64_t *before = random_mask(rows, 70);
    AUTO_FREE uint64_t *now = random_mask(rows, 70);
    for (size_t i = 0; i < bitmap_words(rows); i++)
        now[i] &= before[i];
    struct segment segment = {.rows = rows};
    struct rewrite_input input = {.segment = &segment, .live = before};
    uint32_t place = random_below(1000);
    EXPECT_OK(row_map_open(&input.map, drops_dead_rows ? before : NULL, rows, place, &error));
    SCOPED(buffer) found = {0};
    SCOPED(buffer) expected = {0};
    for (uint32_t row = 0; row < rows; row++) {
        bool was_kept = !drops_dead_rows || bitmap_get(before, row);
        if (was_kept && !bitmap_get(now, row))
            buffer_u32(&expected, place);
        place += was_kept;
    }
    carry_over_deletes(&input, NULL, &found);
    EXPECT(found.size == 0, "with no mask, rows died");
    carry_over_deletes(&input, now, &found);
    EXPECT(bytes_equal(buffer_contents(&found), buffer_contents(&expected)),
           "deletes among %u rows went astray", rows);
    row_map_clear(&input.map);
}

START_TEST(later_deletes_are_carried_over)
{
    for (uint32_t rows = 1; rows <= MOST_ROWS; rows++) {
        check_carry_over(rows, false);
        check_carry_over(rows, true);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, places_count_the_kept_rows);
    tcase_add_test(tests, later_deletes_are_carried_over);
}
