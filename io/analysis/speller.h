/* Counts the typos between one word and the start of another, a character at a time, so that a walk
 * through sorted terms can keep what they share. A typo is a character left out, added or changed,
 * or two neighbours swapped. */
#pragma once

#include <unitypes.h>

#include "io/base/bytes.h"
#include "io/base/limits.h"

#define SPELLER_DEPTH (MAX_TYPO_WORD_CHARACTERS + MAX_TYPOS + 2)

struct speller {
    unsigned length;
    ucs4_t word[MAX_TYPO_WORD_CHARACTERS];
    /* The other word so far. */
    ucs4_t path[SPELLER_DEPTH];
    /* [d][i] is the count between the first d characters of the path and the first i of the word.
     */
    uint8_t counts[SPELLER_DEPTH + 1][MAX_TYPO_WORD_CHARACTERS + 1];
};

/* False if the word is too long. */
bool speller_start(struct speller *speller, struct bytes word);

/* Puts a character at `depth`, which is below SPELLER_DEPTH, after those that are there. Returns
 * the fewest typos that any word with such a start can have. */
unsigned speller_step(struct speller *speller, unsigned depth, ucs4_t character);

/* Between the whole word and the first `depth` characters of the path. */
static inline unsigned speller_typos(const struct speller *speller, unsigned depth)
{
    return speller->counts[depth][speller->length];
}

/* Between the word and the whole of another; more than MAX_TYPOS if that is too long. */
unsigned speller_compare(struct speller *speller, struct bytes other);
