#include "libreader/collect/stats.h"

#include <math.h>

#include "io/json/write.h"
#include "io/simd/kernels.h"

static void widen_range(struct stats *stats, const uint64_t *numbers, uint32_t count)
{
    uint64_t least = stats->count > 0 ? stats->least.number : UINT64_MAX;
    uint64_t greatest = stats->count > 0 ? stats->greatest.number : 0;
    for (uint32_t i = 0; i < count; i++) {
        least = LESSER(least, numbers[i]);
        greatest = GREATER(greatest, numbers[i]);
    }
    stats->least.number = least;
    stats->greatest.number = greatest;
}

/* A new least or greatest soon becomes rare, so most windows need only one pass. */
static void add_numbers(struct stats *stats, const uint64_t *numbers, uint32_t count)
{
    bool are_within = kernels->sum_within(numbers, count, stats->least.number,
                                          stats->greatest.number, &stats->sum);
    if (!are_within || stats->count == 0)
        widen_range(stats, numbers, count);
    stats->count += count;

    long double real_sum = 0;
    for (uint32_t i = 0; i < count && stats->field->type == FIELD_F64; i++)
        real_sum += number_as_double(numbers[i]);
    stats->real_sum += real_sum;
}

static void visit_numbers(struct stats *stats, uint32_t window, const uint64_t *wanted)
{
    struct number_window read;
    column_cursor_numbers(stats->cursor, window, wanted, &read);
    uint32_t count = WINDOW_ROWS;
    if (window_count(read.present) < WINDOW_ROWS) {
        count = 0;
        EACH_PLACE (place, read.present)
            read.numbers[count++] = read.numbers[place];
    }
    add_numbers(stats, read.numbers, count);
}

/* Nearly every string lies between the least and the greatest, and its first bytes show that. */
static inline void add_string(struct stats *stats, struct bytes string)
{
    uint64_t prefix = bytes_sort_prefix(string);
    if (prefix > stats->least_prefix && prefix < stats->greatest_prefix) {
        stats->count++;
        return;
    }
    if (stats->count == 0 || bytes_compare(string, stats->least.string) < 0)
        stats->least.string = string;
    if (stats->count == 0 || bytes_compare(string, stats->greatest.string) > 0)
        stats->greatest.string = string;
    stats->count++;
    stats->least_prefix = bytes_sort_prefix(stats->least.string);
    stats->greatest_prefix = bytes_sort_prefix(stats->greatest.string);
}

static inline void add_row(struct stats *stats, struct row_values values)
{
    for (uint32_t i = 0; i < values.count; i++) {
        struct column_value value = row_value(values, i);
        if (values.block->kind == COLUMN_NUMBERS)
            add_numbers(stats, &value.number, 1);
        else
            add_string(stats, value.string);
    }
}

static void visit_rows(struct stats *stats, uint32_t window, const uint64_t *wanted)
{
    struct column_cursor *cursor = stats->cursor;
    uint64_t bits[WINDOW_WORDS];
    column_cursor_enter(cursor, window);
    for (struct piece piece = {0}; column_cursor_next_piece(cursor, window, wanted, &piece);) {
        piece_unpatched(cursor, piece, wanted, bits);
        EACH_PLACE (place, bits)
            add_row(stats, column_block_row(piece.block, place + piece.shift));
    }
    window_patched(cursor, wanted, bits);
    EACH_PLACE (place, bits)
        add_row(stats, column_cursor_patch(cursor, place));
}

varve_status stats_visit(struct stats *stats, uint32_t window, const uint64_t *wanted,
                         varve_error *err)
{
    (field_has_one_number(stats->field) ? visit_numbers : visit_rows)(stats, window, wanted);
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
