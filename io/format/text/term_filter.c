#include "io/format/text/term_filter.h"

#include "io/base/bitmap.h"
#include "io/format/text/text.h"

/* At the least: about one absent term in 30 then passes. */
#define BITS_PER_TERM 8
#define MOST_WORDS 16384

static uint32_t word_count(const struct term_filter *filter)
{
    return (uint32_t)BUFFER_COUNT(&filter->words, uint64_t);
}

static uint32_t words_for(uint64_t terms)
{
    uint64_t words = LESSER(divide_up(terms * BITS_PER_TERM, 64), MOST_WORDS);
    return words > 0 ? UINT32_C(1) << bit_width(words - 1) : 0;
}

void term_filter_start(struct term_filter *filter, uint64_t most_terms)
{
    filter->most_terms = most_terms;
    buffer_zeros(&filter->words, words_for(most_terms) * sizeof(uint64_t));
}

void term_filter_add(struct term_filter *filter, struct bytes term)
{
    if (word_count(filter) == 0)
        return;
    uint64_t hash = term_hash(term);
    BUFFER_ITEMS(&filter->words, uint64_t)
    [bloom_word(word_count(filter), hash)] |= bloom_bits(hash);
    filter->term_count++;
}

void term_filter_join(struct term_filter *filter, const struct term_filter *other)
{
    filter->words.failed |= other->words.failed;
    filter->term_count += other->term_count;
    if (!filter->words.failed)
        bitmap_or(BUFFER_ITEMS(&filter->words, uint64_t), other->words.data, word_count(filter));
}

uint32_t term_filter_finish(struct term_filter *filter)
{
    uint64_t *words = BUFFER_ITEMS(&filter->words, uint64_t);
    while (word_count(filter) > GREATER(words_for(filter->term_count), 1)) {
        filter->words.size /= 2;
        for (size_t i = 0; i < word_count(filter); i++)
            words[i] = words[2 * i] | words[2 * i + 1];
    }
    return word_count(filter);
}
