/* Finds the terms of a dictionary that lie within a few typos of a word. It leaps over every start
 * that no such term can have, so it reads a small part of the dictionary. */
#pragma once

#include "io/format/text/text.h"

struct misspelling_search {
    struct bytes word;
    unsigned most_typos;
    /* A term with another first character may have only one typo. Those are rare, and cost most of
     * the search. */
    bool trusts_first_character;
    /* Also report the shortest starts of terms that are within one typo of the word. */
    bool finds_starts;
    /* The text lasts only for the call. For a start, `rows` is its first term's. */
    void (*found)(void *context, struct bytes text, unsigned typos, bool is_start, uint32_t rows);
    void *context;
};

/* A word of over MAX_TYPO_WORD_CHARACTERS finds nothing. */
varve_status text_find_misspellings(const struct section *section,
                                    const struct misspelling_search *search, varve_error *err);
