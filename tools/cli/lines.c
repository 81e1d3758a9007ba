#include "tools/cli/lines.h"

#include <errno.h>
#include <fcntl.h>

#include "io/base/limits.h"

#define READ_BYTES (256 * KIB)
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
/* The largest document, after a byte-order mark and before a carriage return. */
#define LONGEST_LINE_BYTES (MAX_DOCUMENT_BYTES + 4)

varve_status lines_open(struct lines *lines, const char *path, varve_error *err)
{
    bool standard = is_standard_input(path);
    const char *name = standard ? "stdin" : path;
    int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_system(err, errno, "cannot read %s", name);
    *lines = (struct lines){.name = name, .is_open = true, .fd = fd};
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

static varve_status read_more(struct lines *lines, varve_error *err)
{
    buffer_remove(&lines->held, 0, lines->start);
    lines->start = 0;
    uint8_t *room = buffer_reserve(&lines->held, READ_BYTES);
    if (!room)
        return fail_memory(err);
    ssize_t size = TEMP_FAILURE_RETRY(read(lines->fd, room, READ_BYTES));
    if (size < 0)
        return fail_system(err, errno, "cannot read %s", lines->name);
    lines->held.size += (size_t)size;
    lines->ended = size == 0;
    return VARVE_OK;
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
        if (newline || lines->ended || text.size > most_bytes) {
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
    line.size = LESSER(line.size, MAX_DOCUMENT_BYTES + 1);
    return line;
}

varve_status lines_next(struct lines *lines, struct bytes *line, varve_error *err)
{
    struct bytes piece;
    while (lines->skipping)
        TRY(take_piece(lines, 0, &piece, err));
    TRY(take_piece(lines, LONGEST_LINE_BYTES, &piece, err));
    if (piece.size == 0 && lines->ended) {
        *line = (struct bytes){0};
        return VARVE_OK;
    }
    lines->number++;
    *line = trim_line(piece);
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
    while (line->data && line->size <= MAX_DOCUMENT_BYTES && skip_blanks(*line).size == 0);
    return VARVE_OK;
}
