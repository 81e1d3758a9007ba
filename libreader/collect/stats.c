#include "libreader/collect/stats.h"

#include <math.h>

#include "io/json/write.h"

static void widen(struct stats *stats, struct column_value least, struct column_value greatest,
                  uint64_t count)
{
    if (stats->count == 0 || column_value_compare(&least, &stats->least) < 0)
        stats->least = least;
    if (stats->count == 0 || column_value_compare(&greatest, &stats->greatest) > 0)
        stats->greatest = greatest;
    stats->count += count;
}

static void add_numbers(struct stats *stats, const uint64_t *numbers, uint32_t count)
{
    uint64_t least = UINT64_MAX;
    uint64_t greatest = 0;
    unsigned __int128 sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        least = LESSER(least, numbers[i]);
        greatest = GREATER(greatest, numbers[i]);
        sum += numbers[i];
    }
    stats->sum += sum;
    long double real_sum = 0;
    for (uint32_t i = 0; i < count && stats->field->type == FIELD_F64; i++)
        real_sum += number_as_double(numbers[i]);
    stats->real_sum += real_sum;
    if (count > 0)
        widen(stats, (struct column_value){.number = least},
              (struct column_value){.number = greatest}, count);
}

static void visit_numbers(struct stats *stats, const struct match_window *window)
{
    struct number_window read;
    column_cursor_numbers(stats->cursor, window->number, window->bits, &read);
    uint32_t count = WINDOW_ROWS;
    if (window_count(read.present) < WINDOW_ROWS) {
        count = 0;
        EACH_PLACE (place, read.present)
            read.numbers[count++] = read.numbers[place];
    }
    add_numbers(stats, read.numbers, count);
}

static void visit_row(struct stats *stats, uint32_t row)
{
    struct row_values values = column_cursor_get(stats->cursor, row);
    for (uint32_t i = 0; i < values.count; i++) {
        struct column_value value = row_value(values, i);
        if (values.block->kind == COLUMN_NUMBERS)
            add_numbers(stats, &value.number, 1);
        else
            widen(stats, value, value, 1);
    }
}

varve_status stats_visit(struct stats *stats, const struct match_window *window, varve_error *err)
{
    if (field_has_one_number(stats->field))
        visit_numbers(stats, window);
    else
        EACH_PLACE (place, window->bits)
            visit_row(stats, window->number * WINDOW_ROWS + place);
    return column_cursor_check(stats->cursor, err);
}

static void write_digits(unsigned __int128 number, struct buffer *out)
{
    if (number >= 10)
        write_digits(number / 10, out);
    buffer_u8(out, (uint8_t)('0' + number % 10));
}

void stats_write_sum(const struct stats *stats, struct buffer *out)
{
    enum field_type type = stats->field->type;
    /* Each stored i64 is 2^63 above its value. */
    unsigned __int128 bias = type == FIELD_I64 ? (unsigned __int128)stats->count * SIGN_BIT : 0;
    if (type == FIELD_F64 && isfinite((double)stats->real_sum)) {
        json_write_double(out, (double)stats->real_sum);
    } else if (type == FIELD_I64 || type == FIELD_U64 || type == FIELD_BOOL) {
        buffer_text(out, stats->sum < bias ? "-" : "");
        write_digits(stats->sum < bias ? bias - stats->sum : stats->sum - bias, out);
    } else {
        buffer_text(out, "null");
    }
}
