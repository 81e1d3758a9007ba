/* Splits UTF-8 text into words at Unicode's word boundaries (UAX #29). A word is a span that
 * holds a letter or a digit; it is returned as it was written. */
#pragma once

#include "io/base/buffer.h"

struct word_splitter {
    struct bytes text;
    size_t at;
    /* Where text beyond ASCII has been marked: one byte for each byte from `marked_start`. */
    struct buffer boundaries;
    size_t marked_start;
    size_t marked_end;
};

static inline void word_splitter_start(struct word_splitter *splitter, struct bytes text)
{
    splitter->text = text;
    splitter->at = 0;
    splitter->marked_end = 0;
}

/* False at the end of the text, or when memory ran out: see word_splitter_check. */
bool word_splitter_next(struct word_splitter *splitter, struct bytes *word);

static inline varve_status word_splitter_check(const struct word_splitter *splitter,
                                               varve_error *err)
{
    return buffer_check(&splitter->boundaries, err);
}

static inline void word_splitter_clear(struct word_splitter *splitter)
{
    buffer_clear(&splitter->boundaries);
}
