#include "tests/conformance/reading.h"

#include "io/format/overlay/lookup.h"

/* A lookup checks a page's checksum, so only about this many rows get one. */
#define MOST_LOOKUPS 100
#define RUN_ROWS 37

static struct column_cursor *cursor_in(struct arena *arena, const struct column_source *source)
{
    struct column_cursor *cursor = column_cursor_new(arena, source);
    EXPECT(cursor, "out of memory");
    return cursor;
}

static varve_status scan(const struct column_source *source, struct decoded *decoded)
{
    SCOPED(arena) arena = {0};
    struct column_cursor *cursor = cursor_in(&arena, source);
    for (uint32_t row = 0; row < source->rows; row++)
        describe_row(column_cursor_get(cursor, row), &decoded->values[row]);
    return column_cursor_check(cursor, &error);
}

/* Short descending runs, from the two ends of the segment in turn. */
static varve_status hop(const struct column_source *source, struct decoded *decoded)
{
    SCOPED(arena) arena = {0};
    struct column_cursor *cursor = cursor_in(&arena, source);
    uint32_t runs = (uint32_t)divide_up(source->rows, RUN_ROWS);
    for (uint32_t i = 0; i < runs; i++) {
        uint32_t first = (i % 2 ? i / 2 : runs - 1 - i / 2) * RUN_ROWS;
        for (uint32_t row = LESSER(first + RUN_ROWS, source->rows); row-- > first;)
            describe_row(column_cursor_get(cursor, row), &decoded->values[row]);
    }
    return column_cursor_check(cursor, &error);
}

static void read_window(struct column_cursor *cursor, uint32_t window, const uint64_t *wanted,
                        struct decoded *decoded)
{
    struct number_window found;
    column_cursor_numbers(cursor, window, wanted, &found);
    EACH_PLACE (place, found.present) {
        EXPECT(bitmap_get(wanted, place), "a row that was not wanted is present");
        describe_value(COLUMN_NUMBERS, (struct column_value){.number = found.numbers[place]},
                       &decoded->values[window * WINDOW_ROWS + place]);
    }
}

/* A few rows of each window are picked out, and then the many others are decoded together. */
static varve_status read_windows(const struct column_source *source, struct decoded *decoded)
{
    if (!field_has_one_number(source->field))
        return scan(source, decoded);
    SCOPED(arena) arena = {0};
    struct column_cursor *cursor = cursor_in(&arena, source);
    for (uint32_t window = 0; window < divide_up(source->rows, WINDOW_ROWS); window++) {
        uint64_t few[WINDOW_WORDS];
        uint64_t many[WINDOW_WORDS];
        window_from_bitmap(many, NULL, window, source->rows);
        for (size_t i = 0; i < WINDOW_WORDS; i++) {
            few[i] = many[i] & random_u64();
            few[i] &= random_u64();
            many[i] ^= few[i];
        }
        read_window(cursor, window, few, decoded);
        read_window(cursor, window, many, decoded);
    }
    return column_cursor_check(cursor, &error);
}

static varve_status look_up(const struct column_source *source, struct decoded *decoded)
{
    TRY(scan(source, decoded));
    SCOPED(buffer) values = {0};
    uint32_t stride = (uint32_t)divide_up(source->rows, MOST_LOOKUPS);
    for (uint32_t row = random_below(stride); row < source->rows; row += stride) {
        buffer_reset(&values);
        buffer_reset(&decoded->values[row]);
        TRY(column_source_look_up(source, row, &values, &error));
        for (size_t i = 0; i < BUFFER_COUNT(&values, struct column_value); i++)
            describe_value(field_column(source->field),
                           BUFFER_ITEMS(&values, struct column_value)[i], &decoded->values[row]);
    }
    return VARVE_OK;
}

const struct reading readings[READING_COUNT] = {
    {"a scan", scan},
    {"hopping", hop},
    {"reading by windows", read_windows},
    {"a lookup", look_up},
};

varve_status read_column(const struct reading *reading, const struct column_source *source,
                         struct decoded *decoded)
{
    decoded_start(decoded, source->rows);
    return reading->read(source, decoded);
}
