/* A stream, one line at a time. It never waits for more input than the next line needs, and never
 * holds much more than the longest line that it allows. */
#pragma once

#include "tools/input/stream.h"

struct lines {
    /* Its `line` is the number of the line that was returned last, from 1. */
    struct stream stream;
    /* That line is longer than `most_bytes`, so only its start was given. */
    bool is_overlong;
    /* lines_open makes it MAX_DOCUMENT_BYTES. */
    size_t most_bytes;
    /* The rest of an overlong line has yet to be passed over. */
    bool skipping;
};

/* "-" is standard input. */
varve_status lines_open(struct lines *lines, const char *path, varve_error *err);
void lines_clear(struct lines *lines);

/* The next line, without its ending or a byte-order mark, valid until the next call. Its data is
 * NULL at the end. Past the stream's deadline it reads no more and gives VARVE_TIMEOUT, after which
 * it may be called again: a line that had only partly arrived is not lost. */
varve_status lines_next(struct lines *lines, struct bytes *line, varve_error *err);

/* The same, passing over lines that hold only white space. */
varve_status lines_next_filled(struct lines *lines, struct bytes *line, varve_error *err);

/* Appends every line, of a file that holds one value. `what` names that in a message. */
varve_status lines_read_all(struct lines *lines, const char *what, struct buffer *text,
                            varve_error *err);
