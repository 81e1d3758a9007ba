/* Splits UTF-8 text into words, which are returned as they were written. Where people type one
 * thing in several ways, a word is followed by other forms that share its position. docs/schema.md.
 */
#pragma once

#include "io/base/bytes.h"

enum word_kind {
    WORD_END,
    WORD_PLAIN,
    /* One Chinese character, Hiragana or Hangul syllable. A query seeks them in pairs. */
    WORD_CHARACTER,
    /* One of Katakana, Thai and the like. A query seeks the whole run. */
    WORD_SIGN,

    /* The other forms. What is left of "Ann's" or "l'amour" without the small part: */
    WORD_CORE,
    /* The "l" of "l'amour". */
    WORD_ELISION,
    /* "C++" or "C#", after "C". */
    WORD_WITH_SYMBOL,
    /* The whole of "e-mail" or "1,000", after its last word. */
    WORD_JOINED,
};

static inline bool word_shares_position(enum word_kind kind)
{
    return kind >= WORD_CORE;
}

struct word {
    struct bytes text;
    enum word_kind kind;
};

#define MOST_WORD_FORMS 5
#define MOST_JOINED_WORDS 6

struct word_splitter {
    struct bytes text;
    size_t at;
    /* The words so far that punctuation has joined. */
    size_t joined_start;
    unsigned joined_count;
    /* The forms of the last word that are yet to be returned. */
    unsigned form_count;
    unsigned next_form;
    struct word forms[MOST_WORD_FORMS];
};

static inline void word_splitter_start(struct word_splitter *splitter, struct bytes text)
{
    splitter->text = text;
    splitter->at = 0;
    splitter->joined_count = 0;
    splitter->form_count = 0;
    splitter->next_form = 0;
}

enum word_kind word_splitter_next(struct word_splitter *splitter, struct bytes *word);
