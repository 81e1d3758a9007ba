#include "tools/input/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>

#include "io/base/clock.h"
#include "io/base/limits.h"
#include "tools/input/decompress.h"
#include "tools/input/text.h"

#define READ_BYTES (256 * KIB)
#define MOST_KEPT_BYTES (2 * MIB)
#define MOST_UTF8_BYTES 4

/* Takes `fd` over. */
static varve_status start(struct stream *stream, int fd, const char *name, varve_error *err)
{
    if (fd < 0)
        return fail_system(err, errno, "cannot read %s", name);
    struct stat file;
    bool is_regular = fstat(fd, &file) == 0 && S_ISREG(file.st_mode);
    *stream = (struct stream){.name = name,
                              .deadline_us = NEVER,
                              .is_open = true,
                              .fd = fd,
                              .first_offset = is_regular ? lseek(fd, 0, SEEK_CUR) : -1};
    return VARVE_OK;
}

varve_status stream_open_descriptor(struct stream *stream, int fd, const char *name,
                                    varve_error *err)
{
    return start(stream, fcntl(fd, F_DUPFD_CLOEXEC, 0), name, err);
}

varve_status stream_open(struct stream *stream, const char *path, const char *encoding,
                         varve_error *err)
{
    /* The wait for a named pipe's writer belongs in poll, where the deadline holds. */
    TRY(is_standard_input(path)
            ? stream_open_descriptor(stream, STDIN_FILENO, "stdin", err)
            : start(stream, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), path, err));
    if (!encoding)
        return VARVE_OK;
    stream->converter = iconv_open("UTF-8", encoding);
    if (stream->converter == (iconv_t)-1)
        return fail(err, VARVE_INVALID, "unknown --encoding %s; `iconv -l` lists the names",
                    QUOTED(bytes_of(encoding)));
    stream->encoding = encoding;
    return VARVE_OK;
}

void stream_clear(struct stream *stream)
{
    if (stream->is_open)
        close(stream->fd);
    if (stream->encoding)
        iconv_close(stream->converter);
    decompressor_free(stream->decompressor);
    buffer_clear(&stream->compressed);
    buffer_clear(&stream->unconverted);
    buffer_clear(&stream->held);
    *stream = (struct stream){0};
}

/* The place is the end of the window, which is as far as the text is good. */
static varve_status fail_at_end(const struct stream *stream, const char *cause, varve_error *err)
{
    struct position end = position_after(stream_window(stream));
    return fail(err, VARVE_INVALID, "%s:%" PRIu64 ": at character %" PRIu64 ", %s", stream->name,
                stream->line + end.line, end.column, cause);
}

static varve_status await_input(const struct stream *stream, varve_error *err)
{
    for (uint64_t now_us = 0; (now_us = monotonic_us()) < stream->deadline_us;) {
        struct pollfd wanted = {stream->fd, POLLIN, 0};
        struct timespec left = timespec_of_us(stream->deadline_us - now_us);
        int ready = ppoll(&wanted, 1, stream->deadline_us == NEVER ? NULL : &left, NULL);
        if (ready > 0)
            return VARVE_OK;
        if (ready < 0 && errno != EINTR)
            return fail_system(err, errno, "cannot read %s", stream->name);
    }
    return fail(err, VARVE_TIMEOUT, "%s: the time for reading has passed", stream->name);
}

static off_t next_offset(const struct stream *stream)
{
    return stream->first_offset + (off_t)stream->read_bytes;
}

static varve_status read_raw(struct stream *stream, struct buffer *out, varve_error *err)
{
    TRY(await_input(stream, err));
    uint8_t *room = buffer_reserve(out, READ_BYTES);
    if (!room)
        return fail_memory(err);
    ssize_t size = stream->first_offset < 0
                       ? read(stream->fd, room, READ_BYTES)
                       : pread(stream->fd, room, READ_BYTES, next_offset(stream));
    if (size < 0 && (errno == EINTR || errno == EAGAIN))
        return VARVE_OK;
    if (size < 0)
        return fail_system(err, errno, "cannot read %s", stream->name);
    out->size += (size_t)size;
    stream->read_bytes += (uint64_t)size;
    stream->is_drained = size == 0;
    return VARVE_OK;
}

/* The first bytes say whether the input is compressed. */
static varve_status probe(struct stream *stream, struct buffer *out, varve_error *err)
{
    TRY(read_raw(stream, &stream->compressed, err));
    struct bytes first = buffer_contents(&stream->compressed);
    if (may_begin_archive(first) && !stream->is_drained)
        return VARVE_OK;
    stream->is_probed = true;
    TRY(decompressor_new(first, &stream->decompressor, err));
    if (stream->decompressor) {
        stream->compressed_left = first;
        return VARVE_OK;
    }
    buffer_bytes(out, first);
    buffer_clear(&stream->compressed);
    return buffer_check(out, err);
}

static varve_status read_compressed(struct stream *stream, struct buffer *out, varve_error *err)
{
    if (stream->compressed_left.size > 0 || decompressor_has_more(stream->decompressor)) {
        varve_error cause;
        if (decompress(stream->decompressor, &stream->compressed_left, out, READ_BYTES, &cause))
            return fail_at_end(stream, cause.message, err);
        return VARVE_OK;
    }
    buffer_reset(&stream->compressed);
    TRY(read_raw(stream, &stream->compressed, err));
    stream->compressed_left = buffer_contents(&stream->compressed);
    if (stream->is_drained && !decompressor_is_whole(stream->decompressor))
        return fail_at_end(stream, "the archive is cut off; fetch or make it again", err);
    return VARVE_OK;
}

static varve_status read_plain(struct stream *stream, struct buffer *out, varve_error *err)
{
    if (!stream->is_probed)
        return probe(stream, out, err);
    return stream->decompressor ? read_compressed(stream, out, err) : read_raw(stream, out, err);
}

/* The start of a character whose end has yet to come stays behind. */
static varve_status convert(struct stream *stream, varve_error *err)
{
    char *in = (char *)stream->unconverted.data;
    size_t in_left = stream->unconverted.size;
    while (in_left > 0) {
        size_t room = (in_left + MOST_UTF8_BYTES) * MOST_UTF8_BYTES;
        size_t out_left = room;
        char *out = (char *)buffer_reserve(&stream->held, room);
        if (!out)
            return fail_memory(err);
        bool stopped = iconv(stream->converter, &in, &in_left, &out, &out_left) == (size_t)-1;
        stream->held.size += room - out_left;
        if (stopped && errno == EINVAL && !stream->is_drained)
            break;
        if (stopped && errno != E2BIG)
            return fail_at_end(stream, "the text is not in the --encoding given; name another",
                               err);
    }
    buffer_remove(&stream->unconverted, 0, stream->unconverted.size - in_left);
    return VARVE_OK;
}

/* Some encodings hold a letter back, in case an accent follows. */
static varve_status flush_converter(struct stream *stream, varve_error *err)
{
    char rest[4 * MOST_UTF8_BYTES];
    char *out = rest;
    iconv(stream->converter, NULL, NULL, &out, &(size_t){sizeof rest});
    buffer_append(&stream->held, rest, (size_t)(out - rest));
    return buffer_check(&stream->held, err);
}

/* An encoding such as Latin-1 accepts any bytes, so only the mark shows that it is wrong. */
static varve_status check_mark(struct stream *stream, varve_error *err)
{
    struct bytes start = buffer_contents(&stream->unconverted);
    const char *given = stream->encoding;
    bool is_utf8 = strcasestr(given, "utf-8") || strcasestr(given, "utf8");
    bool is_unicode =
        strcasestr(given, "utf") || strcasestr(given, "ucs") || strcasestr(given, "unicode");
    stream->is_mark_checked = true;
    if (!is_utf8 && take_prefix(&start, BYTE_ORDER_MARK))
        return fail_at_end(stream, "a byte-order mark says UTF-8; leave --encoding out", err);
    if (!is_unicode && (take_prefix(&start, "\xFF\xFE") || take_prefix(&start, "\xFE\xFF")))
        return fail_at_end(stream, "a byte-order mark says UTF-16; give --encoding UTF-16", err);
    return VARVE_OK;
}

static varve_status read_text(struct stream *stream, varve_error *err)
{
    if (!stream->encoding)
        return read_plain(stream, &stream->held, err);
    TRY(read_plain(stream, &stream->unconverted, err));
    if (!stream->is_mark_checked) {
        if (stream->unconverted.size < strlen(BYTE_ORDER_MARK) && !stream->is_drained)
            return VARVE_OK;
        TRY(check_mark(stream, err));
    }
    TRY(convert(stream, err));
    return stream->is_drained ? flush_converter(stream, err) : VARVE_OK;
}

varve_status stream_read_more(struct stream *stream, varve_error *err)
{
    buffer_remove(&stream->held, 0, stream->start);
    stream->start = 0;
    /* A pipe that never ends must not keep the memory of one long line. */
    if (stream->held.size == 0 && stream->held.capacity > MOST_KEPT_BYTES)
        buffer_clear(&stream->held);
    varve_status status = read_text(stream, err);
    uint8_t *end = buffer_reserve(&stream->held, 1);
    if (!end)
        return fail_memory(err);
    *end = '\0';
    stream->ended = status == VARVE_OK && stream->is_drained;
    return status;
}

bool stream_runs_on_past(const struct stream *stream, size_t room)
{
    if (stream->first_offset < 0 || stream->decompressor || stream->encoding)
        return false;
    uint8_t block[16 * KIB];
    for (size_t seen = 0; seen <= room;) {
        size_t wanted = LESSER(sizeof block, room + 1 - seen);
        ssize_t size = pread(stream->fd, block, wanted, next_offset(stream) + (off_t)seen);
        if (size <= 0 || memchr(block, '\n', (size_t)size))
            return false;
        seen += (size_t)size;
    }
    return true;
}
