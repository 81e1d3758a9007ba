/* Sorts a batch's distinct words by their terms. */
#pragma once

#include "io/base/bytes.h"

struct sorted_word {
    /* The term's sort prefix. */
    uint64_t prefix;
    const uint8_t *term;
    uint32_t term_size;
    uint32_t number;
};

static inline struct bytes sorted_word_term(const struct sorted_word *word)
{
    return bytes_at(word->term, word->term_size);
}

static inline int sorted_word_compare(const struct sorted_word *a, const struct sorted_word *b)
{
    if (a->prefix != b->prefix)
        return ORDER(a->prefix, b->prefix);
    return bytes_compare(sorted_word_term(a), sorted_word_term(b));
}

/* `spare` has room for as many words. */
void sort_words(struct sorted_word *words, struct sorted_word *spare, uint32_t count);
