/* Gives distinct strings codes from 0, as they come, and keeps a copy of each. */
#pragma once

#include "io/base/buffer.h"

struct string_set {
    /* The caller sets these two. */
    uint32_t most_strings;
    size_t most_bytes;

    /* The strings end to end, and as uint32_t, where each ends. */
    struct buffer bytes;
    struct buffer ends;
    /* Of uint32_t: a code plus one, or 0. */
    struct buffer slots;
};

/* False if the string is new and there is no room for it, or if memory has run out. */
bool string_set_add(struct string_set *set, struct bytes string, uint32_t *code);
/* Forgets all but the first `count`. */
void string_set_truncate(struct string_set *set, uint32_t count);
void string_set_clear(struct string_set *set);

static inline varve_status string_set_check(const struct string_set *set, varve_error *err)
{
    return set->bytes.failed || set->ends.failed || set->slots.failed ? fail_memory(err) : VARVE_OK;
}

static inline uint32_t string_set_count(const struct string_set *set)
{
    return (uint32_t)BUFFER_COUNT(&set->ends, uint32_t);
}

static inline size_t string_set_bytes(const struct string_set *set)
{
    return set->bytes.size + set->ends.size + set->slots.size;
}

/* One of some strings that lie end to end. */
static inline struct bytes string_between_ends(const struct buffer *bytes,
                                               const struct buffer *ends, uint32_t index)
{
    uint32_t start = index > 0 ? BUFFER_ITEMS(ends, uint32_t)[index - 1] : 0;
    return bytes_at(buffer_contents(bytes).data + start,
                    BUFFER_ITEMS(ends, uint32_t)[index] - start);
}

static inline struct bytes string_set_get(const struct string_set *set, uint32_t code)
{
    return string_between_ends(&set->bytes, &set->ends, code);
}
