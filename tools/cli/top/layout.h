/* Fitting panels of lines, one under another, into a terminal of any size. */
#pragma once

#include "io/base/buffer.h"

struct area {
    size_t columns;
    size_t rows;
};

struct panel {
    /* Each ends with a newline, and is safe to show; styles are its only escape sequences. */
    struct buffer lines;
    /* How many rows it gets before the panels below it get any. */
    size_t first_rows;
    /* Whether to say how many lines were left out. */
    bool is_list;
    /* Set by lay_out. */
    size_t line_count;
    size_t rows;
};

/* Writes at most `area.rows` lines, none wider than `area.columns`. */
void lay_out(struct buffer *out, struct panel *panels, size_t count, struct area area);

/* Takes the first line off `text`, and returns it without its newline. */
struct bytes take_line(struct bytes *text);
