#include "tools/input/layout.h"

#include "tools/input/dates.h"
#include "tools/input/numbers.h"
#include "tools/input/rows.h"
#include "tools/input/text.h"

/* Of two that fit equally, the rarer in ordinary text is the delimiter. */
#define DELIMITERS "\t;|,"

struct shape {
    uint64_t line;
    size_t cells;
    size_t filled;
    bool is_title;
    bool has_values;
    bool precedes_blank;
};

/* The rows that are not blank, under one delimiter. */
struct sample {
    struct shape rows[LAYOUT_SAMPLE_LINES];
    size_t count;
    size_t most_filled;
};

static bool is_value(struct bytes cell)
{
    struct number numbers[READINGS];
    struct date dates[READINGS];
    return number_read(cell, numbers) != FITS_NEITHER || date_read(cell, dates) != FITS_NEITHER;
}

static void add_row(struct sample *sample, const struct rows *rows, uint64_t line)
{
    struct shape shape = {.line = line, .cells = rows->is_complete ? CELL_COUNT(rows) : 0};
    for (size_t i = 0; i < shape.cells; i++) {
        shape.filled += CELLS(rows)[i].size > 0;
        shape.has_values |= CELLS(rows)[i].size > 0 && is_value(CELLS(rows)[i]);
    }
    shape.is_title = shape.filled == 1 && CELLS(rows)[0].size > 0;
    sample->most_filled = GREATER(sample->most_filled, shape.filled);
    if (shape.filled > 0)
        sample->rows[sample->count++] = shape;
    else if (sample->count > 0)
        sample->rows[sample->count - 1].precedes_blank = true;
}

/* Stops at a quote that is out of place, as a wrong delimiter makes many. */
static varve_status read_sample(struct sample *sample, struct rows *rows, struct bytes text,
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
            add_row(sample, rows, start);
    }
    return VARVE_OK;
}

/* Whether a row could be the details of an export, or the names of groups of columns. */
static bool is_sparse(const struct sample *sample, size_t row)
{
    size_t filled = sample->rows[row].filled;
    if (filled * 2 <= sample->most_filled)
        return true;
    for (; row < sample->count && sample->rows[row].filled < sample->most_filled; row++)
        if (sample->rows[row].precedes_blank)
            return true;
    return false;
}

/* A row of several cells is passed over only if what follows looks like a header. Otherwise it is
 * the header, and any rows that do not fit it are reported. */
static size_t find_header(const struct sample *sample)
{
    size_t first = 0;
    while (first + 1 < sample->count && sample->rows[first].is_title && sample->most_filled > 1)
        first++;
    size_t full = first;
    while (full < sample->count && is_sparse(sample, full))
        full++;
    return full < sample->count && !sample->rows[full].has_values ? full : first;
}

/* How many rows fit the header, itself included; 0 if this cannot be the delimiter. */
static size_t count_fitting(const struct sample *sample, size_t header)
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
        struct sample sample = {0};
        TRY(rows_open(&rows, (uint8_t)*delimiters, has_quotes, err));
        TRY(read_sample(&sample, &rows, text, given.header_line, is_all, err));
        size_t header = given.header_line ? 0 : find_header(&sample);
        size_t fitting = count_fitting(&sample, header);
        uint64_t line = sample.rows[header].line;
        if (fitting > best || (fitting == best && best > 0 && line < layout->header_line)) {
            best = fitting;
            *layout = (struct layout){(uint8_t)*delimiters, line};
        }
    }
    return VARVE_OK;
}
