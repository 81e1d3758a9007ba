/* A radix sort on the prefixes, from their first byte. Comparisons finish what that leaves. */
#include "io/base/string_sort.h"

#include <stdlib.h>

#include "io/base/cleanup.h"

#define FEWEST_FOR_RADIX 24

static int compare_strings(const void *left, const void *right)
{
    const struct numbered_string *a = left;
    const struct numbered_string *b = right;
    int order = numbered_string_compare(a, b);
    return order != 0 ? order : ORDER(a->number, b->number);
}

static void insert_each(struct numbered_string *strings, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct numbered_string string = strings[i];
        size_t place = i;
        for (; place > 0 && compare_strings(&string, &strings[place - 1]) < 0; place--)
            strings[place] = strings[place - 1];
        strings[place] = string;
    }
}

/* The prefixes differ only in their last `bits` bits. */
static void sort_within(struct numbered_string *strings, struct numbered_string *spare,
                        size_t count, unsigned bits)
{
    if (count < FEWEST_FOR_RADIX) {
        insert_each(strings, count);
        return;
    }
    if (bits == 0) {
        qsort(strings, count, sizeof *strings, compare_strings);
        return;
    }
    bits -= 8;
    size_t next[256 + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[(uint8_t)(strings[i].prefix >> bits) + 1]++;
    for (unsigned byte = 1; byte < 256; byte++)
        next[byte] += next[byte - 1];
    for (size_t i = 0; i < count; i++)
        spare[next[(uint8_t)(strings[i].prefix >> bits)]++] = strings[i];
    memcpy(strings, spare, count * sizeof *strings);
    for (size_t byte = 0, start = 0; start < count; start = next[byte++])
        if (next[byte] - start > 1)
            sort_within(strings + start, spare, next[byte] - start, bits);
}

varve_status sort_strings(struct numbered_string *strings, size_t count, varve_error *err)
{
    AUTO_FREE struct numbered_string *spare = malloc((count + 1) * sizeof *spare);
    if (!spare)
        return fail_memory(err);
    sort_within(strings, spare, count, 64);
    return VARVE_OK;
}
