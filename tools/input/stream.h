/* The text of a file or a pipe, decompressed and converted to UTF-8, in a window that a reader
 * takes from. It never waits for more input than it is asked for. */
#pragma once

#include <iconv.h>

#include "io/base/buffer.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

struct stream {
    /* For messages. */
    const char *name;
    /* How many lines the reader has taken. It keeps the count itself. */
    uint64_t line;
    /* How much has been read, before decompression. */
    uint64_t read_bytes;
    /* Nothing will be added to the window. */
    bool ended;
    /* The reader may change it. It begins as NEVER. */
    uint64_t deadline_us;

    bool is_open;
    int fd;
    /* A regular file is read by offset, so that two streams can share a descriptor; else -1. */
    off_t first_offset;
    bool is_drained;
    bool is_probed;
    struct buffer compressed;
    struct bytes compressed_left;
    struct decompressor *decompressor;
    const char *encoding;
    iconv_t converter;
    bool is_mark_checked;
    struct buffer unconverted;
    struct buffer held;
    /* Where the window begins in `held`. */
    size_t start;
};

/* "-" is standard input. `encoding` is NULL for UTF-8. */
varve_status stream_open(struct stream *stream, const char *path, const char *encoding,
                         varve_error *err);
/* Reads a copy of `fd`. */
varve_status stream_open_descriptor(struct stream *stream, int fd, const char *name,
                                    varve_error *err);
void stream_clear(struct stream *stream);

/* Tries to lengthen the window, which may move. Past the deadline it gives VARVE_TIMEOUT, after
 * which it may be called again. */
varve_status stream_read_more(struct stream *stream, varve_error *err);

/* Whether more than `room` bytes follow the window before the next newline. False where that cannot
 * be told without taking them, as in a pipe or an archive. */
bool stream_runs_on_past(const struct stream *stream, size_t room);

/* What has been read and not taken. A NUL follows it. */
static inline struct bytes stream_window(const struct stream *stream)
{
    return bytes_from(buffer_contents(&stream->held), stream->start);
}

static inline void stream_take(struct stream *stream, size_t size)
{
    stream->start += size;
}

static inline bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}
