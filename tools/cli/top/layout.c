#include "tools/cli/top/layout.h"

#include <stdio.h>
#include <unistr.h>
#include <uniwidth.h>

#include "tools/cli/human.h"

#define ESCAPE '\033'

struct bytes take_line(struct bytes *text)
{
    const uint8_t *end = memchr(text->data, '\n', text->size);
    struct bytes line = bytes_at(text->data, end ? (size_t)(end - text->data) : text->size);
    *text = bytes_from(*text, line.size + (end != NULL));
    return line;
}

static size_t count_lines(struct bytes text)
{
    size_t count = 0;
    for (; text.size > 0; count++)
        take_line(&text);
    return count;
}

/* The first character of `text`, or a whole style, which takes no column. */
static struct bytes first_piece(struct bytes text, size_t *width)
{
    const uint8_t *end = text.data[0] == ESCAPE ? memchr(text.data, 'm', text.size) : NULL;
    *width = 0;
    if (end)
        return bytes_at(text.data, (size_t)(end + 1 - text.data));
    ucs4_t character = 0;
    int size = u8_mbtouc(&character, text.data, text.size);
    *width = (size_t)GREATER(uc_width(character, "UTF-8"), 0);
    return bytes_at(text.data, (size_t)size);
}

/* Styles past the edge are kept, so that none runs on into the next line. */
static void write_clipped(struct buffer *out, struct bytes line, size_t columns)
{
    while (line.size > 0 && line.data[line.size - 1] == ' ')
        line.size--;
    for (size_t used = 0; line.size > 0;) {
        size_t width = 0;
        struct bytes piece = first_piece(line, &width);
        used += width;
        if (used <= columns || piece.data[0] == ESCAPE)
            buffer_bytes(out, piece);
        line = bytes_from(line, piece.size);
    }
    buffer_text(out, "\n");
}

static void write_omission(struct buffer *out, size_t lines, size_t columns)
{
    char text[64];
    snprintf(text, sizeof text, "… %zu more", lines);
    write_style(out, STYLE_FAINT);
    write_trimmed(out, bytes_of(text), columns);
    write_style(out, STYLE_PLAIN);
    buffer_text(out, "\n");
}

static void write_panel(struct buffer *out, const struct panel *panel, size_t columns)
{
    bool tells_omission =
        panel->is_list && panel->rows < panel->line_count && panel->rows > panel->first_rows;
    size_t shown = panel->rows - tells_omission;
    struct bytes text = buffer_contents(&panel->lines);
    for (size_t i = 0; i < shown; i++)
        write_clipped(out, take_line(&text), columns);
    if (tells_omission)
        write_omission(out, panel->line_count - shown, columns);
    out->failed |= panel->lines.failed;
}

/* Returns the rows that are left. A heading alone says nothing, so it is not shown. */
static size_t give_first_rows(struct panel *panels, size_t count, size_t rows)
{
    for (struct panel *panel = panels; panel < panels + count; panel++) {
        panel->line_count = count_lines(buffer_contents(&panel->lines));
        size_t wanted = LESSER(panel->line_count, panel->first_rows);
        panel->rows = panel->is_list && wanted > rows ? 0 : LESSER(wanted, rows);
        rows -= panel->rows;
    }
    return rows;
}

/* A row to each panel in turn, until all are whole. */
static size_t share_rows(struct panel *panels, size_t count, size_t rows)
{
    for (size_t before = 0; rows != before;) {
        before = rows;
        for (struct panel *panel = panels; panel < panels + count && rows > 0; panel++) {
            bool grows = panel->rows > 0 && panel->rows < panel->line_count;
            panel->rows += grows;
            rows -= grows;
        }
    }
    return rows;
}

void lay_out(struct buffer *out, struct panel *panels, size_t count, struct area area)
{
    size_t spare = share_rows(panels, count, give_first_rows(panels, count, area.rows));
    size_t gaps = 0;
    for (size_t i = 1; i < count; i++)
        gaps += panels[i].rows > 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && panels[i].rows > 0 && spare >= gaps)
            buffer_text(out, "\n");
        write_panel(out, &panels[i], area.columns);
    }
}
