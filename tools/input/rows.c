#include "tools/input/rows.h"

#include "io/base/limits.h"
#include "tools/input/text.h"

#define LENIENT CSV_EMPTY_IS_NULL
#define STRICT (LENIENT | CSV_STRICT | CSV_STRICT_FINI)
/* UTF-8 never holds this byte. */
#define NO_QUOTE 0xFF
/* libcsv grows its buffer by this much at a time. */
#define GROWTH_BYTES (256 * KIB)

varve_status rows_open(struct rows *rows, uint8_t delimiter, bool has_quotes, varve_error *err)
{
    *rows = (struct rows){0};
    if (csv_init(&rows->parser, STRICT) != 0)
        return fail_memory(err);
    rows->is_open = true;
    csv_set_delim(&rows->parser, delimiter);
    csv_set_quote(&rows->parser, has_quotes ? CSV_QUOTE : NO_QUOTE);
    csv_set_blk_size(&rows->parser, GROWTH_BYTES);
    return VARVE_OK;
}

void rows_clear(struct rows *rows)
{
    if (rows->is_open)
        csv_free(&rows->parser);
    buffer_clear(&rows->cells);
    buffer_clear(&rows->text);
    *rows = (struct rows){0};
}

size_t line_size(struct bytes text)
{
    size_t size = span_until(text, "\r\n");
    if (size == text.size)
        return 0;
    return size + (bytes_start_with(bytes_from(text, size), bytes_of("\r\n")) ? 2 : 1);
}

/* The text may still move, so until the row ends a cell's data only says whether it has any. */
static void end_cell(void *data, size_t size, void *context)
{
    struct rows *rows = context;
    struct bytes cell = bytes_at(data, size);
    BUFFER_PUSH(&rows->cells, cell);
    buffer_bytes(&rows->text, cell);
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    struct rows *rows = context;
    if (rows->text.failed)
        return;
    const uint8_t *next = buffer_contents(&rows->text).data;
    for (size_t i = 0; i < CELL_COUNT(rows); i++) {
        struct bytes *cell = &CELLS(rows)[i];
        cell->data = cell->data ? next : NULL;
        next += cell->size;
    }
    rows->is_complete = true;
}

static void forget_row(struct rows *rows)
{
    if (!rows->is_complete)
        return;
    rows->is_complete = false;
    buffer_reset(&rows->cells);
    buffer_reset(&rows->text);
}

static size_t parse(struct rows *rows, struct bytes text)
{
    return csv_parse(&rows->parser, text.data, text.size, end_cell, end_row, rows);
}

static varve_status check_memory(struct rows *rows, varve_error *err)
{
    bool failed = rows->cells.failed || rows->text.failed || csv_error(&rows->parser) > CSV_EPARSE;
    return failed ? fail_memory(err) : VARVE_OK;
}

static bool is_padding(uint8_t byte)
{
    return byte == ' ' || byte == '\t';
}

/* As libcsv ends a cell that has no quotes. */
static void end_bare_cell(struct rows *rows, struct bytes cell)
{
    while (cell.size > 0 && is_padding(cell.data[0]))
        cell = bytes_from(cell, 1);
    while (cell.size > 0 && is_padding(cell.data[cell.size - 1]))
        cell.size--;
    end_cell(cell.size > 0 ? (void *)cell.data : NULL, cell.size, rows);
}

/* libcsv takes a byte at a time, which is most of the cost of reading long cells. A whole line with
 * no quote has nothing in it to parse. False if this is not one. */
static bool split_bare_line(struct rows *rows, struct bytes line)
{
    if (rows_are_in_quotes(rows) || holds(line, (char)csv_get_quote(&rows->parser)))
        return false;
    if (!take_suffix(&line, "\r\n") && !take_suffix(&line, "\n"))
        return false;
    uint8_t delimiter = csv_get_delim(&rows->parser);
    for (const uint8_t *end = NULL; (end = memchr(line.data, delimiter, line.size));) {
        size_t size = (size_t)(end - line.data);
        end_bare_cell(rows, bytes_at(line.data, size));
        line = bytes_from(line, size + 1);
    }
    end_bare_cell(rows, line);
    end_row('\n', rows);
    return true;
}

varve_status rows_feed(struct rows *rows, struct bytes line, varve_error *err)
{
    forget_row(rows);
    if (split_bare_line(rows, line))
        return check_memory(rows, err);
    for (;;) {
        line = bytes_from(line, parse(rows, line));
        TRY(check_memory(rows, err));
        if (line.size == 0)
            return VARVE_OK;
        /* Going on could join several rows into one. */
        if (rows_are_in_quotes(rows))
            return fail(err, VARVE_INVALID, "text follows the quote that ends the cell");
        /* In a cell such as 5" nail, the quote can only mean itself. */
        csv_set_opts(&rows->parser, LENIENT);
        line = bytes_from(line, parse(rows, bytes_at(line.data, 1)));
        csv_set_opts(&rows->parser, STRICT);
    }
}

varve_status rows_finish(struct rows *rows, varve_error *err)
{
    forget_row(rows);
    if (csv_fini(&rows->parser, end_cell, end_row, rows) != 0)
        return fail(err, VARVE_INVALID, "its quote is never closed, or the input is cut off");
    return check_memory(rows, err);
}
