#include "io/format/column/string_set.h"

#include "io/base/hash.h"

#define FEWEST_SLOTS 16

/* No code depends on the seed, so the set's address will do as one that nobody outside can know. */
static uint32_t *slot_for(const struct string_set *set, struct bytes string)
{
    size_t mask = BUFFER_COUNT(&set->slots, uint32_t) - 1;
    for (size_t at = hash_bytes(string, (uintptr_t)set);; at++) {
        uint32_t *slot = &BUFFER_ITEMS(&set->slots, uint32_t)[at & mask];
        if (*slot == 0 || bytes_equal(string_set_get(set, *slot - 1), string))
            return slot;
    }
}

static bool grow(struct string_set *set)
{
    size_t size = GREATER(2 * set->slots.size, FEWEST_SLOTS * sizeof(uint32_t));
    if (!buffer_reserve(&set->slots, size - set->slots.size))
        return false;
    set->slots.size = size;
    memset(set->slots.data, 0, size);
    for (uint32_t code = 0; code < string_set_count(set); code++)
        *slot_for(set, string_set_get(set, code)) = code + 1;
    return true;
}

bool string_set_add(struct string_set *set, struct bytes string, uint32_t *code)
{
    uint32_t count = string_set_count(set);
    bool is_crowded = 2 * (size_t)count >= BUFFER_COUNT(&set->slots, uint32_t);
    if (is_crowded && count < set->most_strings && !grow(set))
        return false;
    uint32_t *slot = slot_for(set, string);
    if (*slot == 0) {
        if (count == set->most_strings || string_set_bytes(set) + string.size > set->most_bytes ||
            !buffer_reserve(&set->bytes, string.size) || !buffer_reserve(&set->ends, sizeof count))
            return false;
        buffer_bytes(&set->bytes, string);
        buffer_u32(&set->ends, (uint32_t)set->bytes.size);
        *slot = count + 1;
    }
    *code = *slot - 1;
    return true;
}

/* Taking the newest first leaves no gap in any run of slots. */
void string_set_truncate(struct string_set *set, uint32_t count)
{
    if (count == 0 && set->slots.size > 0)
        memset(set->slots.data, 0, set->slots.size);
    for (uint32_t code = string_set_count(set); count > 0 && code-- > count;)
        *slot_for(set, string_set_get(set, code)) = 0;
    set->ends.size = count * sizeof(uint32_t);
    set->bytes.size = count > 0 ? BUFFER_ITEMS(&set->ends, uint32_t)[count - 1] : 0;
}

void string_set_clear(struct string_set *set)
{
    buffer_clear(&set->bytes);
    buffer_clear(&set->ends);
    buffer_clear(&set->slots);
}
