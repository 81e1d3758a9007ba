/* One FILE of the command line, and how to read it. It may be read more than once, if it is a
 * regular file or has been spooled. */
#pragma once

#include "tools/input/layout.h"
#include "tools/input/notation.h"
#include "tools/input/sniff.h"

/* What the flags say. Zeros say nothing. */
struct input_options {
    enum format format;
    const char *encoding;
    struct layout layout;
    enum fit stated[SUBJECTS];
};

struct input {
    const char *path;
    /* For messages. */
    const char *name;
    const struct input_options *options;
    /* What it is said to be, by a flag or by its name. */
    enum format format;
    bool can_reread;
    /* 0 if it is not known. */
    uint64_t size;
    /* The file that holds a pipe's text, or -1. */
    int spool;
    struct notations notations;
};

struct inputs {
    struct input_options options;
    struct input *items;
    size_t count;
};

/* `inputs->options` is set. It finds a mistyped name before the files ahead of it are read in
 * vain. No paths mean standard input. */
varve_status inputs_open(struct inputs *inputs, const char *const *paths, size_t count,
                         varve_error *err);
void inputs_clear(struct inputs *inputs);

/* 0 if one is a pipe. */
uint64_t inputs_size(const struct inputs *inputs);

varve_status input_open_stream(const struct input *input, struct stream *stream, varve_error *err);

/* Copies a stream of the input, from which no line has been taken, to an unlinked file. */
varve_status input_spool(struct input *input, struct stream *stream, varve_error *err);
