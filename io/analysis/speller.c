#include "io/analysis/speller.h"

#include <unistr.h>

bool speller_start(struct speller *speller, struct bytes word)
{
    speller->length = 0;
    speller->counts[0][0] = 0;
    while (word.size > 0 && speller->length < MAX_TYPO_WORD_CHARACTERS) {
        word = bytes_from(
            word, (size_t)u8_mbtouc(&speller->word[speller->length++], word.data, word.size));
        speller->counts[0][speller->length] = (uint8_t)speller->length;
    }
    return word.size == 0;
}

unsigned speller_step(struct speller *speller, unsigned depth, ucs4_t character)
{
    const ucs4_t *word = speller->word;
    const uint8_t *above = speller->counts[depth];
    uint8_t *row = speller->counts[depth + 1];
    speller->path[depth] = character;
    unsigned count = depth + 1;
    unsigned fewest = count;
    row[0] = (uint8_t)count;
    for (unsigned i = 0; i < speller->length; i++) {
        unsigned changed = above[i] + (word[i] != character);
        count = LESSER(count, above[i + 1]) + 1;
        count = LESSER(count, changed);
        if (i > 0 && depth > 0 && word[i - 1] == character && word[i] == speller->path[depth - 1])
            count = LESSER(count, speller->counts[depth - 1][i - 1] + 1U);
        row[i + 1] = (uint8_t)count;
        fewest = LESSER(fewest, count);
    }
    return fewest;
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
