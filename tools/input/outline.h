/* The shapes of a table's first rows, and which of them is the header. Rows that could be a table
 * are never passed over: where two lines could be the header, both are named. */
#pragma once

#include "tools/input/layout.h"
#include "tools/input/rows.h"

struct shape {
    uint64_t line;
    size_t cells;
    size_t filled;
    /* A bit for each of the first 64 columns: numbers and dates; other text that is no n/a. */
    uint64_t values;
    uint64_t words;
    bool has_values;
    /* Only its first cell is filled. */
    bool is_title;
    /* It begins with # or with a label and a colon, or it is a label and a value. */
    bool is_detail;
    /* Its filled cells stand apart, as the names of groups of columns do. */
    bool has_gaps;
    /* A space follows a delimiter, as in a sentence. */
    bool is_spaced;
    bool has_phrase;
    /* Such as id or title. */
    bool has_usual_name;
    bool precedes_blank;
};

/* The rows that are not blank, under one delimiter. */
struct outline {
    struct shape rows[LAYOUT_SAMPLE_LINES];
    size_t count;
    size_t most_filled;
};

/* Places in `rows`. They are equal unless it is in doubt which is the header. */
struct candidates {
    size_t upper;
    size_t lower;
};

/* There must be room. `text` is the row's last line. */
void outline_add(struct outline *outline, const struct rows *rows, uint64_t line, struct bytes text,
                 uint8_t delimiter);

struct candidates outline_find_header(const struct outline *outline);
