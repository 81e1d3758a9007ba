/* Reads a row list a stretch at a time. A stretch often has only a few rows, so they are decoded
 * ahead in batches, which grow as long as the stretches follow one another. */
#pragma once

#include "io/format/overlay/row_list.h"

#define MOST_BATCH_WORDS 8
#define MOST_RUN_ROWS 32

struct row_stream {
    /* At the first row that is not in the batch. */
    struct row_list_cursor list;
    /* No row of the list lies from here up to rows[next]. */
    uint32_t gap_start;
    uint32_t batch_words;
    uint32_t next;
    uint32_t count;
    /* After the batch come MOST_RUN_ROWS of INT32_MAX. */
    uint32_t rows[MOST_BATCH_WORDS * 64 + MOST_RUN_ROWS];
};

/* Rows that follow one another in the list. */
struct row_run {
    const uint32_t *rows;
    uint32_t first_index;
    uint32_t count;
};

void row_stream_start(struct row_stream *stream, const struct row_list *list);

/* Moves, either way, to the first row that is not below `row`, which lies within the segment. */
void row_stream_seek(struct row_stream *stream, uint32_t row);

/* NO_MORE_ROWS at the end. */
static inline uint32_t row_stream_peek(const struct row_stream *stream)
{
    return stream->next < stream->count ? stream->rows[stream->next] : stream->list.row;
}

void row_stream_refill(struct row_stream *stream);

/* Takes the next few of the rows below `end`. They last until the next call. False if none is left.
 */
static inline bool row_stream_take(struct row_stream *stream, uint32_t end, struct row_run *run)
{
    if (row_stream_peek(stream) >= end)
        return false;
    if (stream->next == stream->count)
        row_stream_refill(stream);
    const uint32_t *rows = stream->rows + stream->next;
    /* With a fixed length and signed numbers, this becomes a few vector instructions and no branch.
     */
    uint32_t count = 0;
    for (size_t i = 0; i < MOST_RUN_ROWS; i++)
        count += (int32_t)rows[i] < (int32_t)end;
    *run = (struct row_run){rows, stream->list.index - stream->count + stream->next, count};
    stream->next += count;
    stream->gap_start = count > 0 ? rows[count - 1] + 1 : stream->gap_start;
    return count > 0;
}
