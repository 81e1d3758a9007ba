#include "tools/cli/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#include "io/base/clock.h"
#include "io/base/limits.h"

#define READ_BYTES (256 * KIB)
/* A line this long is measured before more of it is held, if the input can be read twice. */
#define LONG_LINE_BYTES MIB
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
/* A byte-order mark and a carriage return. */
#define TRIMMED_BYTES 4

varve_status lines_open(struct lines *lines, const char *path, varve_error *err)
{
    bool standard = is_standard_input(path);
    const char *name = standard ? "stdin" : path;
    /* The wait for a named pipe's writer belongs in poll, where the deadline holds. */
    int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                      : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return fail_system(err, errno, "cannot read %s", name);
    *lines = (struct lines){.name = name,
                            .most_bytes = MAX_DOCUMENT_BYTES,
                            .deadline_us = NEVER,
                            .is_open = true,
                            .fd = fd};
    return VARVE_OK;
}

void lines_clear(struct lines *lines)
{
    if (lines->is_open)
        close(lines->fd);
    buffer_clear(&lines->held);
    *lines = (struct lines){0};
}

static struct bytes unread(const struct lines *lines)
{
    return bytes_from(buffer_contents(&lines->held), lines->start);
}

static varve_status await_input(const struct lines *lines, varve_error *err)
{
    for (uint64_t now_us = 0; (now_us = monotonic_us()) < lines->deadline_us;) {
        struct pollfd wanted = {lines->fd, POLLIN, 0};
        struct timespec left = timespec_of_us(lines->deadline_us - now_us);
        int ready = ppoll(&wanted, 1, lines->deadline_us == NEVER ? NULL : &left, NULL);
        if (ready > 0)
            return VARVE_OK;
        if (ready < 0 && errno != EINTR)
            return fail_system(err, errno, "cannot read %s", lines->name);
    }
    return fail(err, VARVE_TIMEOUT, "%s: the time for reading has passed", lines->name);
}

static varve_status read_more(struct lines *lines, varve_error *err)
{
    TRY(await_input(lines, err));
    buffer_remove(&lines->held, 0, lines->start);
    lines->start = 0;
    /* A pipe that never ends must not keep the memory of one long line. */
    if (lines->held.size == 0 && lines->held.capacity > LONG_LINE_BYTES)
        buffer_clear(&lines->held);
    uint8_t *room = buffer_reserve(&lines->held, READ_BYTES);
    if (!room)
        return fail_memory(err);
    ssize_t size = read(lines->fd, room, READ_BYTES);
    if (size < 0 && (errno == EINTR || errno == EAGAIN))
        return VARVE_OK;
    if (size < 0)
        return fail_system(err, errno, "cannot read %s", lines->name);
    lines->held.size += (size_t)size;
    lines->ended = size == 0;
    return VARVE_OK;
}

/* Whether more than `room` bytes come before the next newline. False where that cannot be told
 * without taking them, as in a pipe. */
static bool runs_on_past(int fd, size_t room)
{
    uint8_t block[16 * KIB];
    off_t offset = lseek(fd, 0, SEEK_CUR);
    for (size_t seen = 0; seen <= room;) {
        size_t wanted = LESSER(sizeof block, room + 1 - seen);
        ssize_t size = offset < 0 ? 0 : pread(fd, block, wanted, offset + (off_t)seen);
        if (size <= 0 || memchr(block, '\n', (size_t)size))
            return false;
        seen += (size_t)size;
    }
    return true;
}

/* Takes what lies before the next newline or the end; or, once that is plainly too long, what has
 * been read of it. */
static varve_status take_piece(struct lines *lines, size_t most_bytes, struct bytes *piece,
                               varve_error *err)
{
    size_t searched = 0;
    for (;;) {
        struct bytes text = unread(lines);
        const uint8_t *newline = memchr(text.data + searched, '\n', text.size - searched);
        bool has_grown_long = searched <= LONG_LINE_BYTES && text.size > LONG_LINE_BYTES;
        if (newline || lines->ended || text.size > most_bytes ||
            (has_grown_long && runs_on_past(lines->fd, most_bytes - text.size))) {
            *piece = newline ? bytes_at(text.data, (size_t)(newline - text.data)) : text;
            size_t taken = piece->size + (newline != NULL);
            lines->start += taken;
            lines->done_bytes += taken;
            lines->skipping = !newline && !lines->ended;
            return VARVE_OK;
        }
        searched = text.size;
        TRY(read_more(lines, err));
    }
}

/* A mark is dropped from any line, since files that were joined with cat each bring their own. */
static struct bytes trim_line(struct bytes line)
{
    if (bytes_start_with(line, bytes_of(BYTE_ORDER_MARK)))
        line = bytes_from(line, strlen(BYTE_ORDER_MARK));
    if (line.size > 0 && line.data[line.size - 1] == '\r')
        line.size--;
    return line;
}

varve_status lines_next(struct lines *lines, struct bytes *line, varve_error *err)
{
    struct bytes piece;
    while (lines->skipping)
        TRY(take_piece(lines, 0, &piece, err));
    TRY(take_piece(lines, lines->most_bytes + TRIMMED_BYTES, &piece, err));
    if (piece.size == 0 && lines->ended) {
        *line = (struct bytes){0};
        return VARVE_OK;
    }
    lines->number++;
    *line = trim_line(piece);
    lines->is_overlong = lines->skipping || line->size > lines->most_bytes;
    return VARVE_OK;
}

struct bytes skip_blanks(struct bytes text)
{
    while (text.size > 0 && (text.data[0] == ' ' || text.data[0] == '\t' || text.data[0] == '\r'))
        text = bytes_from(text, 1);
    return text;
}

varve_status lines_next_filled(struct lines *lines, struct bytes *line, varve_error *err)
{
    do
        TRY(lines_next(lines, line, err));
    while (line->data && !lines->is_overlong && skip_blanks(*line).size == 0);
    return VARVE_OK;
}
