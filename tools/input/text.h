/* Small questions about UTF-8 text that every reader asks. */
#pragma once

#include "io/base/buffer.h"

#define NAME_THE_ENCODING "name the encoding, as in --encoding windows-1252"

/* Both count from 1, and the column counts characters. */
struct position {
    uint64_t line;
    uint64_t column;
};

/* Of whatever would follow `text`. */
struct position position_after(struct bytes text);

/* How much of `text` comes before the first byte that is not UTF-8. */
size_t utf8_prefix_size(struct bytes text);

/* How much comes before the first of `stops`. A NUL follows `text`, and may also lie within it. */
size_t span_until(struct bytes text, const char *stops);

/* Passes over spaces, tabs and carriage returns. */
struct bytes skip_blanks(struct bytes text);

/* Without white space, no-break spaces included, at either end. */
struct bytes trim(struct bytes text);

/* Moves past `prefix`, if the text begins with it. */
static inline bool take_prefix(struct bytes *text, const char *prefix)
{
    struct bytes wanted = bytes_of(prefix);
    if (!bytes_start_with(*text, wanted))
        return false;
    *text = bytes_from(*text, wanted.size);
    return true;
}

bool take_suffix(struct bytes *text, const char *suffix);

/* Whether `word` is one of those that spaces separate in `list`, which is in lower case. */
bool is_among(struct bytes word, const char *list);

/* What is left of a column's name without case, spaces, hyphens and underscores. */
void fold_name(struct buffer *out, struct bytes name);
bool names_match(struct bytes a, struct bytes b);

static inline bool is_space(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static inline bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool is_letter(uint8_t byte)
{
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static inline bool holds(struct bytes text, char character)
{
    return memchr(text.data, character, text.size) != NULL;
}
