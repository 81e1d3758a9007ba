/* Cuts delimited text into rows of cells, with libcsv. It is fed a line at a time, so that each row
 * knows its line. */
#pragma once

#include <csv.h>

#include "io/base/buffer.h"

struct rows {
    /* The last line completed a row. It stays until the next is fed. */
    bool is_complete;
    /* Of struct bytes. A cell's data is NULL if it is empty and has no quotes. */
    struct buffer cells;

    bool is_open;
    struct csv_parser parser;
    struct buffer text;
};

/* Without `has_quotes`, a quote is an ordinary character. */
varve_status rows_open(struct rows *rows, uint8_t delimiter, bool has_quotes, varve_error *err);
void rows_clear(struct rows *rows);

/* The size of the first line of `text`, with its LF, CRLF or CR; 0 if it has no ending. A NUL
 * follows `text`. */
size_t line_size(struct bytes text);

/* A quote that is out of place is VARVE_INVALID, and the cells before it are there. */
varve_status rows_feed(struct rows *rows, struct bytes line, varve_error *err);

/* Ends the input. An open quote is VARVE_INVALID. */
varve_status rows_finish(struct rows *rows, varve_error *err);

/* Whether a row has begun, and goes on in the next line. */
static inline bool rows_are_in_quotes(const struct rows *rows)
{
    return rows->parser.quoted != 0;
}

/* The size of the row so far. */
static inline size_t rows_held_bytes(const struct rows *rows)
{
    return rows->text.size + rows->cells.size + rows->parser.entry_pos;
}

#define CELLS(rows) BUFFER_ITEMS(&(rows)->cells, struct bytes)
#define CELL_COUNT(rows) BUFFER_COUNT(&(rows)->cells, struct bytes)
