/* Counts the typos between one word and the start of another, a character at a time, so that a walk
 * through sorted terms can keep what they share. A typo is a character left out, added or changed,
 * or two neighbours swapped. */
#pragma once

#include <unitypes.h>

#include "io/base/bytes.h"
#include "io/base/limits.h"

#define SPELLER_DEPTH (MAX_TYPO_WORD_CHARACTERS + MAX_TYPOS + 2)

/* Bit i of `within[n]` says that the path so far is within n typos of the word's first i
 * characters. */
struct speller_state {
    uint64_t within[MAX_TYPOS + 1];
    /* Bit i says that the path's last character is the word's i-th, from 1. */
    uint64_t last_matches;
};

struct speller {
    unsigned length;
    ucs4_t word[MAX_TYPO_WORD_CHARACTERS];
    uint64_t ascii_matches[0x80];
    /* The other word so far, and the state before each of its characters. */
    ucs4_t path[SPELLER_DEPTH];
    struct speller_state states[SPELLER_DEPTH + 1];
};

/* False if the word is too long. */
bool speller_start(struct speller *speller, struct bytes word);

/* The fewest typos with which any of these bits is reached; MAX_TYPOS + 1 stands for all that is
 * more. */
static inline unsigned speller_fewest(const struct speller_state *state, uint64_t bits)
{
    unsigned typos = 0;
    for (unsigned n = 0; n <= MAX_TYPOS; n++)
        typos += !(state->within[n] & bits);
    return typos;
}

/* Between the whole word and the first `depth` characters of the path. */
static inline unsigned speller_typos(const struct speller *speller, unsigned depth)
{
    return speller_fewest(&speller->states[depth], UINT64_C(1) << speller->length);
}

uint64_t speller_matches(const struct speller *speller, ucs4_t character);

/* Puts a character at `depth`, which is below SPELLER_DEPTH, after those that are there. Returns
 * the fewest typos that any word with such a start can have. */
static inline unsigned speller_step(struct speller *speller, unsigned depth, ucs4_t character)
{
    const struct speller_state *now = &speller->states[depth];
    const struct speller_state *before = &speller->states[depth - (depth > 0)];
    struct speller_state *next = &speller->states[depth + 1];
    uint64_t matches =
        character < 0x80 ? speller->ascii_matches[character] : speller_matches(speller, character);
    uint64_t swaps = matches << 1 & now->last_matches;
    speller->path[depth] = character;
    next->last_matches = matches;
    next->within[0] = now->within[0] << 1 & matches;
    for (unsigned n = 1; n <= MAX_TYPOS; n++) {
        uint64_t added = now->within[n - 1];
        uint64_t changed_or_left_out = (added | next->within[n - 1]) << 1;
        next->within[n] = (now->within[n] << 1 & matches) | added | changed_or_left_out |
                          (before->within[n - 1] << 2 & swaps);
    }
    return speller_fewest(next, (UINT64_C(2) << speller->length) - 1);
}

/* Between the word and the whole of another. */
unsigned speller_compare(struct speller *speller, struct bytes other);
