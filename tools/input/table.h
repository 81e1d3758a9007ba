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
    /* The input may never end, so the layout is judged from the rows that have come. */
    bool is_live;

    /* NULL until the header has been read. */
    struct heading *headings;
    size_t width;
    /* Quotes do not tell an empty string from a missing value, since even the header has them. */
    bool quotes_everything;
    /* The first line above the header that is not blank, or 0. */
    uint64_t title_line;
    /* The last row's line, if it begins with a word such as "Total"; else 0. */
    uint64_t totals_line;
    /* Where the row that was returned last begins. */
    uint64_t line;

    struct rows rows;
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
