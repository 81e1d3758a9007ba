#include "tools/input/layout.h"

#include "tools/input/outline.h"

/* Of two that fit equally, the rarer in ordinary text is the delimiter. */
#define DELIMITERS "\t;|,"

/* Stops at a quote that is out of place, as a wrong delimiter makes many. */
static varve_status read_sample(struct outline *sample, struct rows *rows, struct bytes text,
                                uint64_t first_line, bool is_all, varve_error *err)
{
    uint64_t start = 1;
    for (uint64_t line = 1; text.size > 0 && sample->count < LAYOUT_SAMPLE_LINES; line++) {
        size_t size = line_size(text);
        if (size == 0 && !is_all)
            break;
        struct bytes piece = bytes_at(text.data, size > 0 ? size : text.size);
        text = bytes_from(text, piece.size);
        if (line < first_line)
            continue;
        start = rows_are_in_quotes(rows) ? start : line;
        varve_status status = rows_feed(rows, piece, err);
        if (status == VARVE_OK && size == 0)
            status = rows_finish(rows, err);
        if (status != VARVE_OK)
            return status == VARVE_INVALID ? VARVE_OK : status;
        if (!rows_are_in_quotes(rows))
            outline_add(sample, rows, start, piece, csv_get_delim(&rows->parser));
    }
    return VARVE_OK;
}

/* How many rows fit the header, itself included; 0 if this cannot be the delimiter. */
static size_t count_fitting(const struct outline *sample, size_t header)
{
    size_t fitting = 0;
    for (size_t row = header; row < sample->count; row++)
        fitting += sample->rows[row].cells == sample->rows[header].cells;
    bool is_chance = header > 0 && fitting * 2 <= sample->count - header;
    return sample->count == 0 || sample->rows[header].cells < 2 || is_chance ? 0 : fitting;
}

varve_status layout_find(struct layout *layout, struct bytes text, bool is_all, bool has_quotes,
                         varve_error *err)
{
    const struct layout given = *layout;
    const char *delimiters = given.delimiter ? (const char[]){given.delimiter, 0} : DELIMITERS;
    size_t best = 0;
    layout->delimiter = given.delimiter ? given.delimiter : ',';
    for (; *delimiters; delimiters++) {
        SCOPED(rows) rows = {0};
        struct outline sample = {0};
        TRY(rows_open(&rows, (uint8_t)*delimiters, has_quotes, err));
        TRY(read_sample(&sample, &rows, text, given.header_line, is_all, err));
        struct candidates found = {0};
        if (!given.header_line)
            found = outline_find_header(&sample);
        size_t fitting =
            GREATER(count_fitting(&sample, found.upper), count_fitting(&sample, found.lower));
        uint64_t line = sample.rows[found.upper].line;
        uint64_t rival = found.lower > found.upper ? sample.rows[found.lower].line : 0;
        bool is_better =
            fitting > best || (fitting == best && best > 0 && line < layout->header_line);
        /* No delimiter fits a table of one column, but its header may be in doubt all the same. */
        if (is_better || (best == 0 && rival > 0 && (uint8_t)*delimiters == layout->delimiter)) {
            best = fitting;
            *layout = (struct layout){(uint8_t)*delimiters, line, rival};
        }
    }
    return VARVE_OK;
}
