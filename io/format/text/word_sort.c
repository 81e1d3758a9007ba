/* A radix sort on the prefixes, from their first byte. Comparisons finish what that leaves. */
#include "io/format/text/word_sort.h"

#include <stdlib.h>

#define FEWEST_FOR_RADIX 24

static int compare_words(const void *a, const void *b)
{
    return sorted_word_compare(a, b);
}

static void insert_each(struct sorted_word *words, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        struct sorted_word word = words[i];
        uint32_t place = i;
        for (; place > 0 && sorted_word_compare(&word, &words[place - 1]) < 0; place--)
            words[place] = words[place - 1];
        words[place] = word;
    }
}

/* The prefixes differ only in their last `bits` bits. */
static void sort_within(struct sorted_word *words, struct sorted_word *spare, uint32_t count,
                        unsigned bits)
{
    if (count < FEWEST_FOR_RADIX) {
        insert_each(words, count);
        return;
    }
    if (bits == 0) {
        qsort(words, count, sizeof *words, compare_words);
        return;
    }
    bits -= 8;
    uint32_t next[256 + 1] = {0};
    for (uint32_t i = 0; i < count; i++)
        next[(uint8_t)(words[i].prefix >> bits) + 1]++;
    for (unsigned byte = 1; byte < 256; byte++)
        next[byte] += next[byte - 1];
    for (uint32_t i = 0; i < count; i++)
        spare[next[(uint8_t)(words[i].prefix >> bits)]++] = words[i];
    memcpy(words, spare, count * sizeof *words);
    for (uint32_t byte = 0, start = 0; start < count; start = next[byte++])
        if (next[byte] - start > 1)
            sort_within(words + start, spare, next[byte] - start, bits);
}

void sort_words(struct sorted_word *words, struct sorted_word *spare, uint32_t count)
{
    sort_within(words, spare, count, 64);
}
