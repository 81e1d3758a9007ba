#include "io/analysis/speller.h"

#include <unistr.h>

bool speller_start(struct speller *speller, struct bytes word)
{
    speller->length = 0;
    memset(speller->ascii_matches, 0, sizeof speller->ascii_matches);
    while (word.size > 0 && speller->length < MAX_TYPO_WORD_CHARACTERS) {
        ucs4_t *character = &speller->word[speller->length++];
        word = bytes_from(word, (size_t)u8_mbtouc(character, word.data, word.size));
        if (*character < 0x80)
            speller->ascii_matches[*character] |= UINT64_C(1) << speller->length;
    }
    speller->states[0].last_matches = 0;
    for (unsigned n = 0; n <= MAX_TYPOS; n++)
        speller->states[0].within[n] = (UINT64_C(2) << n) - 1;
    return word.size == 0;
}

uint64_t speller_matches(const struct speller *speller, ucs4_t character)
{
    uint64_t matches = 0;
    for (unsigned i = 0; i < speller->length; i++)
        matches |= (uint64_t)(speller->word[i] == character) << (i + 1);
    return matches;
}

unsigned speller_compare(struct speller *speller, struct bytes other)
{
    unsigned depth = 0;
    for (; other.size > 0 && depth < SPELLER_DEPTH; depth++) {
        ucs4_t character = 0;
        other = bytes_from(other, (size_t)u8_mbtouc(&character, other.data, other.size));
        speller_step(speller, depth, character);
    }
    return other.size == 0 ? speller_typos(speller, depth) : MAX_TYPOS + 1;
}
