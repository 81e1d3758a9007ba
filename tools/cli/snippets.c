#include "tools/cli/snippets.h"

#include "tools/cli/human.h"

#define ELLIPSIS "…"

struct line {
    struct buffer *out;
    const varve_highlight *highlight;
    /* In the original value. */
    size_t at;
    size_t columns_left;
};

static void write_up_to(struct line *line, size_t end)
{
    const varve_highlight *highlight = line->highlight;
    end = LESSER(end, highlight->snippet_start + highlight->snippet_size);
    if (end <= line->at || line->columns_left == 0)
        return;
    struct bytes text =
        bytes_at(highlight->snippet + (line->at - highlight->snippet_start), end - line->at);
    line->columns_left -= write_trimmed(line->out, text, line->columns_left);
    line->at = end;
}

static void write_mark(struct line *line, enum style style, const char *bracket)
{
    size_t before = line->out->size;
    write_style(line->out, style);
    if (line->out->size > before)
        return;
    buffer_text(line->out, bracket);
    line->columns_left -= line->columns_left > 0;
}

/* Late enough that the match shows, and after a space if there is one. */
static size_t start_for(const varve_highlight *highlight, varve_range match, size_t columns)
{
    size_t start = highlight->snippet_start;
    if (match.start <= start + columns / 3 || match.end - start < columns)
        return start;
    const char *text = highlight->snippet;
    size_t at = match.start - start - columns / 3;
    const char *space = memchr(text + at, ' ', match.start - start - at);
    while ((text[at] & 0xC0) == 0x80)
        at++;
    return start + (space ? (size_t)(space + 1 - text) : at);
}

void write_snippet(struct buffer *out, const varve_highlight *highlight, size_t columns)
{
    const varve_range *range = highlight->ranges;
    const varve_range *past = range + highlight->range_count;
    size_t end = highlight->snippet_start + highlight->snippet_size;
    while (range + 1 < past && range->end <= highlight->snippet_start)
        range++;
    /* The rest is for an ellipsis at each end. */
    struct line line = {out, highlight, start_for(highlight, *range, columns - 2), columns - 2};
    buffer_text(out, line.at > 0 ? ELLIPSIS : "");
    for (; range < past && range->start < end; range++) {
        write_up_to(&line, range->start);
        if (line.columns_left <= 2)
            break;
        write_mark(&line, STYLE_MATCH, "[");
        write_up_to(&line, range->end);
        write_mark(&line, STYLE_PLAIN, "]");
    }
    write_up_to(&line, end);
    struct bytes written = buffer_contents(out);
    bool is_marked_cut = written.size >= strlen(ELLIPSIS) &&
                         bytes_are(bytes_from(written, written.size - strlen(ELLIPSIS)), ELLIPSIS);
    buffer_text(out, line.at < highlight->value_bytes && !is_marked_cut ? ELLIPSIS : "");
}
