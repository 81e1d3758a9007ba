#include "io/base/key_sort.h"

#include <stdbool.h>
#include <string.h>

#define MOST_SORTED_BY_INSERTION 48
#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)

static void sort_by_insertion(uint64_t *keys, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint64_t moved = keys[i];
        size_t at = i;
        for (; at > 0 && upper_half(moved) < upper_half(keys[at - 1]); at--)
            keys[at] = keys[at - 1];
        keys[at] = moved;
    }
}

static void sort_by_digit(const uint64_t *from, uint64_t *to, size_t count, unsigned shift)
{
    size_t places[DIGITS] = {0};
    for (size_t i = 0; i < count; i++)
        places[(from[i] >> shift) % DIGITS]++;
    for (size_t digit = 0, next = 0; digit < DIGITS; digit++) {
        next += places[digit];
        places[digit] = next - places[digit];
    }
    for (size_t i = 0; i < count; i++)
        to[places[(from[i] >> shift) % DIGITS]++] = from[i];
}

void sort_by_upper_half(uint64_t *keys, uint64_t *spare, size_t count)
{
    uint64_t varying = 0;
    bool is_sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= keys[i] ^ keys[0];
        is_sorted &= upper_half(keys[i - 1]) <= upper_half(keys[i]);
    }
    if (is_sorted || count <= MOST_SORTED_BY_INSERTION) {
        sort_by_insertion(keys, count);
        return;
    }
    uint64_t *from = keys;
    for (unsigned shift = 32; shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS == 0)
            continue;
        uint64_t *to = from == keys ? spare : keys;
        sort_by_digit(from, to, count, shift);
        from = to;
    }
    if (from != keys)
        memcpy(keys, from, count * sizeof *keys);
}
