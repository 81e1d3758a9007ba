#include "tools/input/table.h"

#include <inttypes.h>
#include <stdio.h>

#include "io/base/limits.h"
#include "tools/input/numbers.h"
#include "tools/input/text.h"

#define MOST_SAMPLE_BYTES (4 * MIB)
#define MOST_COLUMNS 16384
#define FIRST_YEAR 1800
#define LAST_YEAR 2200

void table_clear(struct table *table)
{
    rows_clear(&table->rows);
    arena_clear(&table->names);
}

static bool has_sample(const struct table *table, struct bytes text)
{
    /* Nothing is due before a header and one row have come. */
    uint64_t wanted = table->layout.header_line + (table->is_live ? 2 : LAYOUT_SAMPLE_LINES);
    if (text.size >= MOST_SAMPLE_BYTES)
        return true;
    if (table->is_live && table->layout.header_line > 0)
        wanted--;
    for (size_t size = 0; wanted > 0 && (size = line_size(text)) > 0; text = bytes_from(text, size))
        wanted -= table->layout.header_line > 0 || trim(bytes_at(text.data, size)).size > 0;
    return wanted == 0;
}

static varve_status start(struct table *table, struct stream *stream, varve_error *err)
{
    while (!stream->ended && !has_sample(table, stream_window(stream)))
        TRY(stream_read_more(stream, err));
    TRY(layout_find(&table->layout, stream_window(stream), stream->ended, table->has_quotes, err));
    const struct layout *layout = &table->layout;
    if (layout->rival_line > 0)
        return fail(err, VARVE_INVALID,
                    "%s:%" PRIu64 ": the header could be line %" PRIu64 " or line %" PRIu64
                    "; say which with --header-line N, and what stands above it is left out",
                    stream->name, layout->header_line, layout->header_line, layout->rival_line);
    return rows_open(&table->rows, table->layout.delimiter, table->has_quotes, err);
}

/* `column` counts from 0. */
static varve_status refuse(const struct table *table, const struct stream *stream, size_t column,
                           const char *cause, const char *remedy, varve_error *err)
{
    struct quoted name;
    snprintf(name.text, sizeof name.text, "%zu", column + 1);
    if (column < table->width)
        name = quote(table->headings[column].name);
    return fail(err, VARVE_INVALID, "%s:%" PRIu64 ": column %s: %s; %s", stream->name, table->line,
                name.text, cause, remedy);
}

static varve_status refuse_quote(const struct table *table, const struct stream *stream,
                                 const varve_error *cause, varve_error *err)
{
    if (cause->status != VARVE_INVALID)
        return error_copy(err, cause);
    const char *remedy = table->layout.delimiter == '\t'
                             ? "if quotes are ordinary characters here, give --format plain-tsv"
                             : "put the whole cell in quotes, and double each quote inside it";
    return refuse(table, stream, CELL_COUNT(&table->rows), cause->message, remedy, err);
}

/* With its ending; empty at the end of the input. */
static varve_status take_line(struct table *table, struct stream *stream, struct bytes *line,
                              varve_error *err)
{
    size_t searched = 0;
    for (*line = stream_window(stream);; *line = stream_window(stream)) {
        size_t size = line_size(bytes_from(*line, searched));
        line->size = size > 0 ? searched + size : line->size;
        size_t held = rows_are_in_quotes(&table->rows) ? rows_held_bytes(&table->rows) : 0;
        if (held + line->size > MAX_DOCUMENT_BYTES)
            return fail(err, VARVE_LIMIT,
                        "%s:%" PRIu64 ": the row is larger than the limit of %zu MiB; a quote may "
                        "have been left open",
                        stream->name, held > 0 ? table->line : stream->line + 1,
                        MAX_DOCUMENT_BYTES / MIB);
        if (size > 0 || stream->ended)
            break;
        searched = line->size;
        TRY(stream_read_more(stream, err));
    }
    stream_take(stream, line->size);
    /* A read may end between CR and LF. */
    stream->line += !(table->follows_return && bytes_are(*line, "\n"));
    table->follows_return = line->size > 0 && line->data[line->size - 1] == '\r';
    return VARVE_OK;
}

static size_t count_tabs(struct bytes line)
{
    size_t count = 0;
    for (size_t i = 0; i < line.size; i++)
        count += line.data[i] == '\t';
    return count;
}

/* Many programs write TSV without quoting, so two stray quotes may seem to enclose rows. */
static varve_status check_span(struct table *table, const struct stream *stream, struct bytes line,
                               varve_error *err)
{
    bool is_first = table->line == stream->line;
    if (table->layout.delimiter != '\t' || table->is_quoting_given ||
        (is_first && !rows_are_in_quotes(&table->rows)) || trim(line).size == 0)
        return VARVE_OK;
    bool is_whole = count_tabs(line) + 1 == table->width;
    if (is_first) {
        table->begins_whole = is_whole;
        table->open_column = CELL_COUNT(&table->rows);
    }
    if (is_first || !is_whole || !table->begins_whole)
        return VARVE_OK;
    return refuse(table, stream, table->open_column,
                  "its quote takes in lines that look like rows of their own",
                  "if quotes are ordinary characters here, give --format plain-tsv, or if they "
                  "enclose cells, --format tsv",
                  err);
}

static varve_status feed(struct table *table, struct stream *stream, struct bytes line,
                         varve_error *err)
{
    if (!rows_are_in_quotes(&table->rows)) {
        table->line = stream->line;
        take_prefix(&line, BYTE_ORDER_MARK);
    }
    if (!table->headings)
        table->quotes_everything = bytes_start_with(line, bytes_of("\""));
    size_t good = utf8_prefix_size(line);
    varve_error cause;
    if (rows_feed(&table->rows, bytes_at(line.data, good), &cause) != VARVE_OK)
        return refuse_quote(table, stream, &cause, err);
    if (good == line.size)
        return check_span(table, stream, line, err);
    table->line = stream->line;
    snprintf(cause.message, sizeof cause.message, "the byte 0x%02X is not UTF-8", line.data[good]);
    return refuse(table, stream, CELL_COUNT(&table->rows), cause.message, NAME_THE_ENCODING, err);
}

static bool has_filled_row(const struct rows *rows)
{
    return rows->is_complete && trim(buffer_contents(&rows->text)).size > 0;
}

static varve_status read_line(struct table *table, struct stream *stream, varve_error *err)
{
    struct bytes line;
    TRY(take_line(table, stream, &line, err));
    if (line.size == 0) {
        varve_error cause;
        table->is_finished = true;
        return rows_finish(&table->rows, &cause) ? refuse_quote(table, stream, &cause, err)
                                                 : VARVE_OK;
    }
    if (stream->line >= table->layout.header_line)
        return feed(table, stream, line, err);
    table->title_lines += strspn((const char *)line.data, ",;| \t\r\n") < line.size;
    return VARVE_OK;
}

static varve_status read_row(struct table *table, struct stream *stream, bool *found,
                             varve_error *err)
{
    for (*found = false; !*found && !table->is_finished; *found = has_filled_row(&table->rows))
        TRY(read_line(table, stream, err));
    return VARVE_OK;
}

static struct bytes trimmed_cell(const struct table *table, size_t column)
{
    struct bytes cell = CELLS(&table->rows)[column];
    return cell.data ? trim(cell) : bytes_of("");
}

/* Years are common as the names of columns, though not of the first. */
static bool is_data(struct bytes name, size_t column)
{
    struct number numbers[READINGS];
    enum fit fit = number_read(name, numbers);
    bool is_year = fit == FITS_ALIKE && numbers[0].magnitude >= FIRST_YEAR &&
                   numbers[0].magnitude <= LAST_YEAR;
    return fit != FITS_NEITHER && (!is_year || column == 0);
}

static varve_status name_column(struct table *table, size_t column, varve_error *err)
{
    char number[32];
    snprintf(number, sizeof number, "column_%zu", column + 1);
    struct bytes name = trimmed_cell(table, column);
    struct heading *heading = &table->headings[column];
    heading->is_unnamed = name.size == 0;
    heading->name = arena_copy(&table->names, heading->is_unnamed ? bytes_of(number) : name);
    return heading->name.data ? VARVE_OK : fail_memory(err);
}

static varve_status check_distinct(struct table *table, const struct stream *stream, size_t width,
                                   varve_error *err)
{
    struct bytes *folded = ARENA_ARRAY(&table->names, struct bytes, width);
    SCOPED(buffer) name = {0};
    for (size_t i = 0; i < width; i++) {
        buffer_reset(&name);
        fold_name(&name, table->headings[i].name);
        if (!folded || name.failed)
            return fail_memory(err);
        folded[i] = arena_copy(&table->names, buffer_contents(&name));
        if (!folded[i].data)
            return fail_memory(err);
        for (size_t j = 0; j < i; j++)
            if (bytes_equal(folded[i], folded[j]))
                return fail(err, VARVE_INVALID,
                            "%s:%" PRIu64 ": column %zu: the name %s repeats that of column %zu; "
                            "rename one, or if this is not the header, give --header-line N",
                            stream->name, table->line, i + 1, QUOTED(table->headings[i].name),
                            j + 1);
    }
    return VARVE_OK;
}

static varve_status read_header(struct table *table, const struct stream *stream, varve_error *err)
{
    size_t width = CELL_COUNT(&table->rows);
    if (width > MOST_COLUMNS)
        return fail(err, VARVE_LIMIT, "%s:%" PRIu64 ": more than the limit of %d columns",
                    stream->name, table->line, MOST_COLUMNS);
    table->headings = ARENA_ARRAY(&table->names, struct heading, width);
    if (!table->headings)
        return fail_memory(err);
    for (size_t i = 0; i < width; i++) {
        TRY(name_column(table, i, err));
        if (!table->is_header_given && is_data(table->headings[i].name, i))
            return fail(err, VARVE_INVALID,
                        "%s:%" PRIu64 ": column %zu: %s looks like a value, not a name; put a "
                        "header above the rows, or say where it is with --header-line N",
                        stream->name, table->line, i + 1, QUOTED(table->headings[i].name));
    }
    TRY(check_distinct(table, stream, width, err));
    table->width = width;
    table->layout.header_line = table->line;
    return VARVE_OK;
}

static bool repeats_header(const struct table *table)
{
    for (size_t i = 0; i < table->width; i++) {
        const struct heading *heading = &table->headings[i];
        struct bytes name = heading->is_unnamed ? bytes_of("") : heading->name;
        struct bytes cell = trimmed_cell(table, i);
        if (cell.size != name.size ||
            strncasecmp((const char *)cell.data, (const char *)name.data, name.size) != 0)
            return false;
    }
    return true;
}

/* Only where the header itself ends in delimiters may a row leave them out. An empty cell too many
 * is refused, since a stray delimiter in a row whose last cell is empty looks just the same. */
static varve_status check_width(struct table *table, varve_error *err)
{
    size_t count = CELL_COUNT(&table->rows);
    while (count < table->width && table->headings[count].is_unnamed)
        count++;
    if (count < table->width)
        return fail(err, VARVE_REJECTED,
                    "column %s: the row ends before it, with %zu of the header's %zu cells; add "
                    "the missing delimiters, or leave such rows out with --skip-bad",
                    QUOTED(table->headings[count].name), CELL_COUNT(&table->rows), table->width);
    if (count > table->width)
        return fail(err, VARVE_REJECTED,
                    "column %zu: the row has %zu cells, but the header has %zu; put any cell that "
                    "holds the delimiter in quotes, or leave such rows out with --skip-bad",
                    table->width + 1, count, table->width);
    buffer_zeros(&table->rows.cells, (count - CELL_COUNT(&table->rows)) * sizeof(struct bytes));
    return buffer_check(&table->rows.cells, err);
}

static bool is_totals(const struct table *table)
{
    size_t first = 0;
    while (first + 1 < table->width && CELLS(&table->rows)[first].size == 0)
        first++;
    struct bytes label = trimmed_cell(table, first);
    take_suffix(&label, ":");
    if (!take_prefix(&label, "Grand "))
        take_prefix(&label, "GRAND ");
    return is_among(label, "total totals sum summe gesamt totale totaal");
}

varve_status table_next(struct table *table, struct stream *stream, const struct bytes **cells,
                        varve_error *err)
{
    *cells = NULL;
    bool found = false;
    if (!table->rows.is_open)
        TRY(start(table, stream, err));
    TRY(read_row(table, stream, &found, err));
    if (found && !table->headings) {
        TRY(read_header(table, stream, err));
        TRY(read_row(table, stream, &found, err));
    }
    if (!found)
        return VARVE_OK;
    TRY(check_width(table, err));
    if (repeats_header(table))
        return fail(err, VARVE_REJECTED,
                    "column 1: the row repeats the header; remove it, give joined files one by "
                    "one, or leave it out with --skip-bad");
    table->totals_line = is_totals(table) ? table->line : 0;
    *cells = CELLS(&table->rows);
    return VARVE_OK;
}
