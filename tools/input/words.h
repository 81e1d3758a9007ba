/* The words that people write for true, for false, and for no value at all. */
#pragma once

#include "tools/input/text.h"

#define LONGEST_WORD_BYTES 5

static inline bool means_true(struct bytes word)
{
    return word.size <= LONGEST_WORD_BYTES && is_among(word, "true yes t y");
}

static inline bool means_false(struct bytes word)
{
    return word.size <= LONGEST_WORD_BYTES && is_among(word, "false no f n");
}

/* Only where a number, a date or a boolean is expected: among strings, NA may be Namibia. */
static inline bool means_missing(struct bytes word)
{
    return word.size == 0 ||
           (word.size <= LONGEST_WORD_BYTES && is_among(word, "n/a #n/a na nan null none \\n -"));
}
