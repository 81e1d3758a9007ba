/* ASCII is split here by the few rules that apply to it. From a word that touches anything else
 * up to the next white space, libunistring marks the boundaries. */
#include "io/analysis/words.h"

#include <unictype.h>
#include <unistr.h>
#include <uniwbrk.h>

enum {
    LETTER = 1,
    DIGIT = 2,
    CONNECTOR = 4,
    /* Stays inside a word when it stands between two letters, or two digits. */
    JOINS_LETTERS = LETTER << 3,
    JOINS_DIGITS = DIGIT << 3,
    BEYOND_ASCII = 32,
    IN_WORD = LETTER | DIGIT | CONNECTOR,
};

static const uint8_t classes[256] = {
    ['a' ... 'z'] = LETTER,
    ['A' ... 'Z'] = LETTER,
    ['0' ... '9'] = DIGIT,
    ['_'] = CONNECTOR,
    [':'] = JOINS_LETTERS,
    [','] = JOINS_DIGITS,
    [';'] = JOINS_DIGITS,
    ['.'] = JOINS_LETTERS | JOINS_DIGITS,
    ['\''] = JOINS_LETTERS | JOINS_DIGITS,
    [0x80 ... 0xFF] = BEYOND_ASCII,
};

static bool has_letter_or_digit(struct bytes span)
{
    while (span.size > 0) {
        ucs4_t character = 0;
        span = bytes_from(span, (size_t)u8_mbtouc(&character, span.data, span.size));
        if (uc_is_general_category_withtable(character, UC_CATEGORY_MASK_L | UC_CATEGORY_MASK_N))
            return true;
    }
    return false;
}

static bool mark_boundaries(struct word_splitter *splitter, size_t start)
{
    size_t end = start;
    while (end < splitter->text.size && splitter->text.data[end] > ' ')
        end++;
    uint8_t *boundaries = buffer_reserve(&splitter->boundaries, end - start);
    if (!boundaries)
        return false;
    u8_wordbreaks(splitter->text.data + start, end - start, (char *)boundaries);
    splitter->at = start;
    splitter->marked_start = start;
    splitter->marked_end = end;
    return true;
}

static bool next_marked_word(struct word_splitter *splitter, struct bytes *word)
{
    while (splitter->at < splitter->marked_end) {
        size_t start = splitter->at;
        size_t end = start + 1;
        while (end < splitter->marked_end &&
               !splitter->boundaries.data[end - splitter->marked_start])
            end++;
        splitter->at = end;
        *word = bytes_at(splitter->text.data + start, end - start);
        if (has_letter_or_digit(*word))
            return true;
    }
    return false;
}

static inline unsigned class_at(struct bytes text, size_t at)
{
    return at < text.size ? classes[text.data[at]] : 0;
}

/* How many of the eight bytes at `at` are ASCII letters, before any that is not. It spares most
 * words a branch on their length, which cannot be predicted. */
static inline size_t count_letters(const uint8_t *at)
{
    const uint64_t ones = UINT64_MAX / 0xFF;
    uint64_t bytes = load_u64(at);
    uint64_t lower = (bytes | 0x20 * ones) & 0x7F * ones;
    uint64_t letters = (lower + (0x80 - 'a') * ones) & ~(lower + (0x7F - 'z') * ones) & ~bytes;
    uint64_t others = ~letters & 0x80 * ones;
    return others != 0 ? (size_t)__builtin_ctzll(others) / 8 : sizeof bytes;
}

/* Moves `*end` past an ASCII word. Returns the classes in it, with BEYOND_ASCII if what follows
 * could change where it ends. */
static inline unsigned scan_ascii_word(struct bytes text, size_t *end)
{
    size_t letters = text.size - *end >= sizeof(uint64_t) ? count_letters(text.data + *end) : 0;
    unsigned seen = letters > 0 ? LETTER : 0;
    unsigned last = seen;
    for (size_t at = *end + letters;; at++) {
        unsigned class = class_at(text, at);
        if (class & IN_WORD) {
            seen |= class;
            last = class;
            continue;
        }
        unsigned joined = last & (class >> 3) & (LETTER | DIGIT);
        unsigned next = joined ? class_at(text, at + 1) : 0;
        if (next & joined)
            continue;
        *end = at;
        return seen | ((class | next) & BEYOND_ASCII);
    }
}

bool word_splitter_next(struct word_splitter *splitter, struct bytes *word)
{
    struct bytes text = splitter->text;
    for (;;) {
        if (splitter->at < splitter->marked_end && next_marked_word(splitter, word))
            return true;
        size_t start = splitter->at;
        while (start < text.size && !(classes[text.data[start]] & (IN_WORD | BEYOND_ASCII)))
            start++;
        if (start == text.size)
            return false;
        size_t end = start;
        unsigned seen = scan_ascii_word(text, &end);
        if (seen & BEYOND_ASCII) {
            if (!mark_boundaries(splitter, start))
                return false;
            continue;
        }
        splitter->at = end;
        *word = bytes_at(text.data + start, end - start);
        if (seen & (LETTER | DIGIT))
            return true;
    }
}
