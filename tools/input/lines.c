#include "tools/input/lines.h"

#include "io/base/limits.h"
#include "tools/input/sniff.h"
#include "tools/input/text.h"

/* A line this long is measured before more of it is held, if the input can be read twice. */
#define LONG_LINE_BYTES MIB
/* A byte-order mark and a carriage return. */
#define TRIMMED_BYTES 4

varve_status lines_open(struct lines *lines, const char *path, varve_error *err)
{
    *lines = (struct lines){.most_bytes = MAX_DOCUMENT_BYTES};
    return stream_open(&lines->stream, path, NULL, err);
}

void lines_clear(struct lines *lines)
{
    stream_clear(&lines->stream);
}

/* Takes what lies before the next newline or the end; or, once that is plainly too long, what has
 * been read of it. */
static varve_status take_piece(struct lines *lines, size_t most_bytes, struct bytes *piece,
                               varve_error *err)
{
    struct stream *stream = &lines->stream;
    size_t searched = 0;
    for (;;) {
        struct bytes text = stream_window(stream);
        const uint8_t *newline = memchr(text.data + searched, '\n', text.size - searched);
        bool has_grown_long = searched <= LONG_LINE_BYTES && text.size > LONG_LINE_BYTES;
        if (newline || stream->ended || text.size > most_bytes ||
            (has_grown_long && stream_runs_on_past(stream, most_bytes - text.size))) {
            *piece = newline ? bytes_at(text.data, (size_t)(newline - text.data)) : text;
            stream_take(stream, piece->size + (newline != NULL));
            lines->skipping = !newline && !stream->ended;
            return VARVE_OK;
        }
        searched = text.size;
        TRY(stream_read_more(stream, err));
    }
}

varve_status lines_next(struct lines *lines, struct bytes *line, varve_error *err)
{
    struct stream *stream = &lines->stream;
    while (lines->skipping)
        TRY(take_piece(lines, 0, line, err));
    TRY(take_piece(lines, lines->most_bytes + TRIMMED_BYTES, line, err));
    if (line->size == 0 && stream->ended && stream_window(stream).size == 0) {
        *line = (struct bytes){0};
        return VARVE_OK;
    }
    stream->line++;
    /* A mark is dropped from any line, since files that were joined with cat each bring one. */
    take_prefix(line, BYTE_ORDER_MARK);
    take_suffix(line, "\r");
    lines->is_overlong = lines->skipping || line->size > lines->most_bytes;
    return VARVE_OK;
}

varve_status lines_next_filled(struct lines *lines, struct bytes *line, varve_error *err)
{
    do
        TRY(lines_next(lines, line, err));
    while (line->data && !lines->is_overlong && skip_blanks(*line).size == 0);
    return VARVE_OK;
}

varve_status lines_read_all(struct lines *lines, const char *what, struct buffer *text,
                            varve_error *err)
{
    for (;;) {
        struct bytes line;
        TRY(lines_next(lines, &line, err));
        if (!line.data)
            return buffer_check(text, err);
        if (lines->stream.line == 1)
            TRY(sniff_text(lines->stream.name, line, err));
        if (lines->is_overlong || text->size + line.size > MAX_DOCUMENT_BYTES)
            return fail(err, VARVE_LIMIT, "%s: larger than the limit of %zu MiB for %s",
                        lines->stream.name, MAX_DOCUMENT_BYTES / MIB, what);
        buffer_bytes(text, line);
        buffer_u8(text, '\n');
    }
}
