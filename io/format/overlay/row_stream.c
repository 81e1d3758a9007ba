#include "io/format/overlay/row_stream.h"

/* Packed values begin on a byte at every eighth. */
#define UNPACK_ALIGNMENT 8

void row_stream_start(struct row_stream *stream, const struct row_list *list)
{
    stream->list = row_list_start(list);
    stream->gap_start = 0;
    stream->batch_words = 1;
    stream->next = 0;
    stream->count = 0;
}

void row_stream_jump(struct row_stream *stream, uint32_t row)
{
    if (row >= stream->gap_start && row < stream->list.gap_start) {
        while (stream->next < stream->count && stream->rows[stream->next] < row)
            stream->next++;
    } else {
        row_list_seek(&stream->list, row);
        stream->batch_words = 1;
        stream->next = stream->count;
    }
    stream->gap_start = row;
}

/* Gives the place of each one in the next few words of the high bits, and moves past them. */
static uint32_t read_ones(struct row_list_cursor *cursor, uint32_t words, uint32_t *places)
{
    const struct row_list *list = cursor->list;
    words = LESSER(words, list->high_words - cursor->word_index);
    uint64_t bits[MOST_BATCH_WORDS] = {cursor->word};
    for (uint32_t i = 1; i < words; i++)
        bits[i] = u64_at(list->high, cursor->word_index + i);
    uint32_t count = kernels->list_bits(bits, words, cursor->word_index * 64, places);
    cursor->word_index += words - 1;
    cursor->word = 0;
    return LESSER(count, list->count - cursor->index);
}

static bool ascend_within(const uint32_t *rows, uint32_t count, uint32_t least, uint32_t end)
{
    uint32_t faults = rows[0] < least || rows[count - 1] >= end;
    for (uint32_t i = 1; i < count; i++)
        faults |= rows[i] <= rows[i - 1];
    return faults == 0;
}

/* The list has a row left. */
void row_stream_refill(struct row_stream *stream)
{
    struct row_list_cursor *cursor = &stream->list;
    const struct row_list list = *cursor->list;
    uint32_t *rows = stream->rows;
    uint32_t first = cursor->index;
    uint32_t count = read_ones(cursor, stream->batch_words, rows);

    uint32_t skipped = first % UNPACK_ALIGNMENT;
    uint32_t lows[UNPACK_ALIGNMENT + MOST_STREAM_ROWS + KERNEL_WRITE_SLACK];
    /* Vector kernels read past their input, and only the high bits are sure to follow it. */
    bool has_slack = list.high_words * sizeof(uint64_t) >= KERNEL_READ_SLACK_BYTES;
    (has_slack ? kernels : &portable_kernels)
        ->unpack(list.low + packed_bytes(first - skipped, list.low_width), list.low_width,
                 skipped + count, lows);
    for (uint32_t i = 0; i < count; i++)
        rows[i] = (rows[i] - first - i) << list.low_width | lows[skipped + i];

    bool is_sound = count > 0 && ascend_within(rows, count, cursor->row, list.segment_rows);
    cursor->damaged |= !is_sound;
    cursor->index = is_sound ? first + count : list.count;
    cursor->gap_start = is_sound ? rows[count - 1] + 1 : cursor->gap_start;
    row_list_settle(cursor);
    stream->next = 0;
    stream->count = is_sound ? count : 0;
    stream->batch_words = LESSER(2 * stream->batch_words, MOST_BATCH_WORDS);
    rows[stream->count] = NO_MORE_ROWS;
}
