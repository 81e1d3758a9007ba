/* Numbers, colour and users' text, laid out for people. */
#pragma once

#include "io/base/buffer.h"

struct spelling {
    char text[64];
};

/* 63,596 */
struct spelling spell_number(uint64_t number);
/* "1 segment", "2 segments" */
struct spelling spell_count(uint64_t count, const char *noun);
/* 512 B, 1.5 KiB, 12.0 MiB */
struct spelling spell_size(uint64_t bytes);
/* 41 µs, 1.2 ms, 3.0 s */
struct spelling spell_duration(uint64_t us);
/* 40 s, 3 min, 2.5 h */
struct spelling spell_age(uint64_t seconds);

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_NAME,
    STYLE_WARNING,
    STYLE_MATCH,
};

/* The style of what follows. Adds nothing unless standard output is a terminal and NO_COLOR is
 * unset or empty. */
void write_style(struct buffer *out, enum style style);

/* Any text, made safe for a terminal, and then back to the plain style. */
void write_styled(struct buffer *out, enum style style, struct bytes text);

/* Any text, made safe, on one line of at most `columns`. Returns how many it took. */
size_t write_trimmed(struct buffer *out, struct bytes text, size_t columns);

/* A usual width, if `fd` is not a terminal. */
size_t terminal_columns(int fd);
