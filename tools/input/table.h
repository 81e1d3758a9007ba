/* CSV or TSV as a header and the rows beneath it. Blank rows are passed over. */
#pragma once

#include "io/base/arena.h"
#include "tools/input/layout.h"
#include "tools/input/rows.h"
#include "tools/input/stream.h"

struct heading {
    /* Trimmed. A column that has none is called column_N. */
    struct bytes name;
    bool is_unnamed;
};

struct table {
    /* The caller sets these. What the layout lacks is found. */
    struct layout layout;
    bool is_header_given;
    bool has_quotes;
    /* The user has said that quotes enclose cells, even between tabs. */
    bool is_quoting_given;
    /* The input may never end, so the layout is judged from the rows that have come. */
    bool is_live;

    /* NULL until the header has been read. */
    struct heading *headings;
    size_t width;
    /* Quotes do not tell an empty string from a missing value, since even the header has them. */
    bool quotes_everything;
    /* How many lines above the header are not blank. */
    uint64_t title_lines;
    /* The last row's line, if it begins with a word such as "Total"; else 0. */
    uint64_t totals_line;
    /* Where the row that was returned last begins. */
    uint64_t line;

    struct rows rows;
    /* Of a row of several lines: its first has a cell for each column; and where its quote is. */
    bool begins_whole;
    size_t open_column;
    bool is_finished;
    bool follows_return;
    struct arena names;
};

/* `*cells` has `width` items, and is valid until the next call; NULL at the end. A bad row is
 * VARVE_REJECTED, with no place in its message. After that, or VARVE_TIMEOUT, it may be called
 * again. */
varve_status table_next(struct table *table, struct stream *stream, const struct bytes **cells,
                        varve_error *err);

void table_clear(struct table *table);
