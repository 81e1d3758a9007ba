/* Sorts borrowed strings that each carry a number, such as a row. */
#pragma once

#include "io/base/bytes.h"
#include "io/base/error.h"

struct numbered_string {
    /* The string's sort prefix, which settles most comparisons. */
    uint64_t prefix;
    const uint8_t *data;
    uint32_t size;
    uint32_t number;
};

static inline struct numbered_string numbered_string_of(struct bytes string, uint32_t number)
{
    return (struct numbered_string){bytes_sort_prefix(string), string.data, (uint32_t)string.size,
                                    number};
}

static inline struct bytes numbered_string_bytes(const struct numbered_string *string)
{
    return bytes_at(string->data, string->size);
}

/* The numbers play no part. */
static inline int numbered_string_compare(const struct numbered_string *a,
                                          const struct numbered_string *b)
{
    if (a->prefix != b->prefix)
        return ORDER(a->prefix, b->prefix);
    if (a->size <= sizeof a->prefix && b->size <= sizeof b->prefix)
        return ORDER(a->size, b->size);
    return bytes_compare(numbered_string_bytes(a), numbered_string_bytes(b));
}

/* By string, and then by number. It takes as much memory again. */
varve_status sort_strings(struct numbered_string *strings, size_t count, varve_error *err);
