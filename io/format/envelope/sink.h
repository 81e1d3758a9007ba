/* Where a builder writes. It appends to the buffer and now and then settles, which lets the sink
 * pass on what has gathered. A zeroed sink keeps everything in memory. */
#pragma once

#include "io/base/buffer.h"

struct sink {
    struct buffer buffer;
    /* How many bytes have left the buffer. */
    uint64_t drained;
    size_t drain_at;
    varve_status (*drain)(struct sink *sink, varve_error *err);
};

static inline uint64_t sink_size(const struct sink *sink)
{
    return sink->drained + sink->buffer.size;
}

static inline varve_status sink_settle(struct sink *sink, varve_error *err)
{
    TRY(buffer_check(&sink->buffer, err));
    if (!sink->drain || sink->buffer.size < sink->drain_at)
        return VARVE_OK;
    return sink->drain(sink, err);
}

/* Appends a piece at a time, so that the buffer stays small however long `bytes` is. */
static inline varve_status sink_write(struct sink *sink, struct bytes bytes, varve_error *err)
{
    while (bytes.size > 0) {
        size_t piece = sink->drain ? LESSER(bytes.size, sink->drain_at) : bytes.size;
        buffer_append(&sink->buffer, bytes.data, piece);
        bytes = bytes_from(bytes, piece);
        TRY(sink_settle(sink, err));
    }
    return VARVE_OK;
}

static inline varve_status sink_write_buffer(struct sink *sink, const struct buffer *buffer,
                                             varve_error *err)
{
    TRY(buffer_check(buffer, err));
    return sink_write(sink, buffer_contents(buffer), err);
}

static inline void sink_clear(struct sink *sink)
{
    buffer_clear(&sink->buffer);
}
