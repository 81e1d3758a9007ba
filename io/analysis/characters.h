/* What each character is to the splitting and folding of words. Characters that Unicode calls
 * equivalent, such as a letter and its full-width form, are of one class. */
#pragma once

#include <unitypes.h>

#include "io/base/bytes.h"

enum character_class {
    CLASS_OTHER,
    CLASS_LETTER,
    CLASS_DIGIT,
    /* Of the scripts that put no space between words: see WORD_CHARACTER and WORD_SIGN. */
    CLASS_CHARACTER,
    CLASS_SIGN,
    /* It belongs to the character before it: an accent, a soft hyphen, the rest of a syllable. */
    CLASS_MARK,
    CLASS_APOSTROPHE,
    CLASS_FULL_STOP,
    CLASS_COMMA,
    /* Also the underscore. */
    CLASS_HYPHEN,
    /* It joins words, but not numbers: a slash, an ampersand, a star, a middle dot. */
    CLASS_SLASH,
    CLASS_PLUS,
    CLASS_HASH,
};

/* For bytes below 0x80; the others are CLASS_OTHER. */
extern const uint8_t ascii_classes[256];

struct character {
    enum character_class class;
    /* 0 at the end of the text. */
    unsigned size;
};

struct character character_beyond_ascii(struct bytes text);

static inline struct character character_at(struct bytes text, size_t at)
{
    if (at >= text.size)
        return (struct character){CLASS_OTHER, 0};
    return text.data[at] < 0x80 ? (struct character){ascii_classes[text.data[at]], 1}
                                : character_beyond_ascii(bytes_from(text, at));
}

static inline bool is_alphanumeric(enum character_class class)
{
    return class == CLASS_LETTER || class == CLASS_DIGIT;
}

/* A syllable of it, or a letter. */
bool starts_with_hangul(struct bytes text);
