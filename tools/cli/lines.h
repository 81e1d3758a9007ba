/* A file or a pipe, one line at a time. It never waits for more input than the next line needs,
 * and never holds much more than the longest line that it allows. */
#pragma once

#include "io/base/buffer.h"

struct lines {
    /* For messages. */
    const char *name;
    /* Of the line that was returned last, from 1. */
    uint64_t number;
    /* How much of the input the lines so far have covered. */
    uint64_t done_bytes;
    /* The line that was returned last is longer than `most_bytes`, so only its start was given. */
    bool is_overlong;

    /* The caller may change these. They begin as MAX_DOCUMENT_BYTES and NEVER. */
    size_t most_bytes;
    uint64_t deadline_us;

    bool is_open;
    bool ended;
    /* The rest of an overlong line has yet to be passed over. */
    bool skipping;
    int fd;
    struct buffer held;
    /* Where the next line begins in `held`. */
    size_t start;
};

/* "-" is standard input. */
varve_status lines_open(struct lines *lines, const char *path, varve_error *err);
void lines_clear(struct lines *lines);

/* The next line, without its ending or a byte-order mark, valid until the next call. Its data is
 * NULL at the end. Past the deadline it reads no more and gives VARVE_TIMEOUT, after which it may
 * be called again: a line that had only partly arrived is not lost. */
varve_status lines_next(struct lines *lines, struct bytes *line, varve_error *err);

/* The same, passing over lines that hold only white space. */
varve_status lines_next_filled(struct lines *lines, struct bytes *line, varve_error *err);

struct bytes skip_blanks(struct bytes text);

static inline bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}
