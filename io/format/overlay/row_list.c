#include "io/format/overlay/row_list.h"

#include "io/simd/pack.h"

#define HIGHS_PER_SAMPLE 256

static struct row_list shape_of(uint32_t count, uint32_t segment_rows)
{
    struct row_list list = {.count = count,
                            .segment_rows = segment_rows,
                            .low_width = bit_width(segment_rows / count >> 1)};
    list.high_words = (uint32_t)bitmap_words(count + ((segment_rows - 1) >> list.low_width));
    return list;
}

static uint32_t sample_count(const struct row_list *list)
{
    return ((list->segment_rows - 1) >> list->low_width) / HIGHS_PER_SAMPLE + 1;
}

void row_list_encode(const uint32_t *rows, uint32_t count, uint32_t segment_rows,
                     struct buffer *out)
{
    struct row_list list = shape_of(count, segment_rows);
    for (uint32_t done = 0; done < count; done += 64) {
        uint32_t lows[64];
        uint32_t some = LESSER(count - done, 64);
        for (uint32_t i = 0; i < some; i++)
            lows[i] = rows[done + i] & ((UINT32_C(1) << list.low_width) - 1);
        pack_values(out, lows, some, list.low_width);
    }
    size_t high_start = out->size;
    buffer_zeros(out, list.high_words * sizeof(uint64_t));
    for (uint32_t i = 0; i < count && !out->failed; i++) {
        uint32_t bit = (rows[i] >> list.low_width) + i;
        out->data[high_start + bit / 8] |= (uint8_t)(1 << (bit % 8));
    }
    for (uint32_t sample = 0; sample < sample_count(&list); sample++)
        buffer_u32(out, search_u32(rows, count, sample * HIGHS_PER_SAMPLE << list.low_width));
}

struct row_list row_list_take(struct cursor *in, uint32_t count, uint32_t segment_rows)
{
    if (count == 0 || count > segment_rows) {
        cursor_fail(in);
        return (struct row_list){0};
    }
    struct row_list list = shape_of(count, segment_rows);
    list.samples = cursor_tail(in, sample_count(&list) * sizeof(uint32_t)).data;
    list.high = cursor_tail(in, list.high_words * sizeof(uint64_t)).data;
    list.low = cursor_tail(in, packed_bytes(count, list.low_width)).data;
    return list;
}

struct row_list_cursor row_list_start(const struct row_list *list)
{
    struct row_list_cursor cursor = {.list = list, .word = u64_at(list->high, 0)};
    row_list_settle(&cursor);
    return cursor;
}

static void enter_sample(struct row_list_cursor *cursor, uint32_t sample)
{
    const struct row_list *list = cursor->list;
    cursor->index = u32_at(list->samples, sample);
    cursor->gap_start = 0;
    uint64_t bit = (uint64_t)sample * HIGHS_PER_SAMPLE + cursor->index;
    bool is_within = bit / 64 < list->high_words;
    cursor->damaged |= cursor->index > list->count;
    cursor->word_index = is_within ? (uint32_t)(bit / 64) : list->high_words - 1;
    cursor->word =
        is_within ? u64_at(list->high, cursor->word_index) >> (bit % 64) << (bit % 64) : 0;
}

void row_list_jump(struct row_list_cursor *cursor, uint32_t row)
{
    const struct row_list *list = cursor->list;
    uint32_t high = row >> list->low_width;
    if (row < cursor->gap_start || high - (cursor->row >> list->low_width) >= HIGHS_PER_SAMPLE)
        enter_sample(cursor, high / HIGHS_PER_SAMPLE);
    /* The zeros up to the end of a word are the high bits of the last row that it can hold. */
    while (cursor->word_index + 1 < list->high_words) {
        uint32_t index_after = cursor->index + count_bits(cursor->word);
        if ((cursor->word_index + 1) * 64 - index_after >= high)
            break;
        cursor->index = index_after;
        cursor->word = u64_at(list->high, ++cursor->word_index);
    }
    for (row_list_settle(cursor); cursor->row < row;)
        row_list_next(cursor);
    cursor->gap_start = row;
}

bool row_list_is_sound(const struct row_list *list)
{
    uint64_t ones = 0;
    for (uint32_t i = 0; i < list->high_words; i++)
        ones += count_bits(u64_at(list->high, i));

    struct row_list_cursor cursor = row_list_start(list);
    for (uint32_t sample = 0; sample < sample_count(list); sample++) {
        while (cursor.row < sample * HIGHS_PER_SAMPLE << list->low_width)
            row_list_next(&cursor);
        if (u32_at(list->samples, sample) != cursor.index)
            return false;
    }
    while (cursor.row != NO_MORE_ROWS)
        row_list_next(&cursor);
    return ones == list->count && !cursor.damaged;
}
