/* Reads a row list a stretch at a time. A stretch often has only a few rows, so they are decoded
 * ahead in batches, which grow as long as the stretches follow one another. */
#pragma once

#include "io/format/overlay/row_list.h"

#define MOST_BATCH_WORDS 8
#define MOST_STREAM_ROWS (MOST_BATCH_WORDS * 64)

struct row_stream {
    /* At the first row that is not in the batch. */
    struct row_list_cursor list;
    /* No row of the list lies from here up to rows[next]. */
    uint32_t gap_start;
    uint32_t batch_words;
    uint32_t next;
    uint32_t count;
    /* NO_MORE_ROWS follows the batch. */
    uint32_t rows[MOST_STREAM_ROWS + KERNEL_WRITE_SLACK];
};

void row_stream_start(struct row_stream *stream, const struct row_list *list);

/* NO_MORE_ROWS at the end. */
static inline uint32_t row_stream_peek(const struct row_stream *stream)
{
    return stream->next < stream->count ? stream->rows[stream->next] : stream->list.row;
}

void row_stream_jump(struct row_stream *stream, uint32_t row);
void row_stream_refill(struct row_stream *stream);

/* Moves, either way, to the first row that is not below `row`, which lies within the segment. */
static inline void row_stream_seek(struct row_stream *stream, uint32_t row)
{
    if (row < stream->gap_start || row > row_stream_peek(stream))
        row_stream_jump(stream, row);
}

/* Whether a row below `end` is left. If so, it is rows[next], and the caller goes through the batch
 * from there and then calls row_stream_pass. */
static inline bool row_stream_reach(struct row_stream *stream, uint32_t end)
{
    if (stream->next == stream->count && stream->list.row < end)
        row_stream_refill(stream);
    return row_stream_peek(stream) < end;
}

static inline void row_stream_pass(struct row_stream *stream, uint32_t next)
{
    stream->next = next;
    stream->gap_start = stream->rows[next - 1] + 1;
}

/* The place in the list of the batch's first row. */
static inline uint32_t row_stream_first_index(const struct row_stream *stream)
{
    return stream->list.index - stream->count;
}
