/* What a column's strings look like: prose, addresses or codes, and whether they are English. */
#pragma once

#include "io/base/bytes.h"

struct wording {
    uint64_t strings;
    uint64_t bytes;
    size_t longest;

    /* The rest is counted over a sample, since no count here can make a value unfit. */
    uint64_t sampled;
    uint64_t words;
    uint64_t english_words;
    /* URLs and paths. */
    uint64_t addresses;
    /* One word with a digit in it. */
    uint64_t codes;
    /* Those of them that have a letter too, and are short enough to type. */
    uint64_t typed_codes;
};

void wording_add(struct wording *wording, struct bytes text);

bool wording_is_prose(const struct wording *wording);
bool wording_is_english(const struct wording *wording);

/* Whether `count`, one of the sample's, is most of it. */
static inline bool wording_is_mostly(const struct wording *wording, uint64_t count)
{
    return count * 2 > wording->sampled;
}
