#include "tools/infer/distinct.h"

#include <stdlib.h>

#include "io/base/hash.h"

#define FIRST_CAPACITY 16

static uint64_t *find_slot(const struct distinct *distinct, uint64_t hash)
{
    size_t mask = distinct->capacity - 1;
    size_t at = hash & mask;
    while (distinct->slots[at] != 0 && distinct->slots[at] != hash)
        at = (at + 1) & mask;
    return &distinct->slots[at];
}

static varve_status grow(struct distinct *distinct, varve_error *err)
{
    struct distinct grown = *distinct;
    grown.capacity = GREATER(2 * distinct->capacity, FIRST_CAPACITY);
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return fail_memory(err);
    for (size_t i = 0; i < distinct->capacity; i++)
        if (distinct->slots[i] != 0)
            *find_slot(&grown, distinct->slots[i]) = distinct->slots[i];
    free(distinct->slots);
    *distinct = grown;
    return VARVE_OK;
}

varve_status distinct_add(struct distinct *distinct, struct bytes value, size_t most,
                          bool *is_repeat, varve_error *err)
{
    bool is_full = distinct->count >= most;
    if (!is_full && 2 * distinct->count >= distinct->capacity)
        TRY(grow(distinct, err));
    /* Zero marks an empty slot. */
    uint64_t hash = hash_bytes(value, 0) | UINT64_C(1) << 63;
    uint64_t *slot = find_slot(distinct, hash);
    *is_repeat = *slot == hash;
    if (*is_repeat)
        return VARVE_OK;
    distinct->has_overflowed |= is_full;
    if (!is_full) {
        *slot = hash;
        distinct->count++;
    }
    return VARVE_OK;
}

void distinct_clear(struct distinct *distinct)
{
    free(distinct->slots);
    *distinct = (struct distinct){0};
}
