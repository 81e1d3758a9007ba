#include "io/base/numbering.h"

#include <stdlib.h>

#include "io/base/cleanup.h"
#include "io/base/clock.h"
#include "io/base/key_sort.h"
#include "io/base/scramble.h"

#define FIRST_SLOT_BITS 9
#define SLOTS_PER_VALUE 2

/* The one that has the value, or else the empty one where it belongs. */
static inline uint64_t *find_slot(const struct numbering *numbering, uint32_t value)
{
    size_t mask = ((size_t)1 << numbering->slot_bits) - 1;
    /* One multiplication alone puts evenly spaced values in clumps, for some multipliers. */
    uint64_t mixed = value * numbering->multiplier;
    size_t at = (mixed ^ mixed >> 32) * numbering->multiplier >> (64 - numbering->slot_bits);
    while (numbering->slots[at] != 0 && upper_half(numbering->slots[at]) != value)
        at = (at + 1) & mask;
    return &numbering->slots[at];
}

static varve_status grow(struct numbering *numbering, varve_error *err)
{
    unsigned bits = GREATER(numbering->slot_bits + 1, FIRST_SLOT_BITS);
    uint64_t *slots = calloc((size_t)1 << bits, sizeof *slots);
    if (!slots)
        return fail_memory(err);
    free(numbering->slots);
    uint64_t seed = monotonic_us() ^ (uintptr_t)slots;
    numbering->slots = slots;
    numbering->slot_bits = bits;
    numbering->multiplier = scramble_next(&seed) | 1;
    for (uint32_t number = 0; number < numbering_count(numbering); number++) {
        uint32_t value = u32_at(numbering->values.data, number);
        *find_slot(numbering, value) = key_of(value, number + 1);
    }
    return VARVE_OK;
}

varve_status numbering_add(struct numbering *numbering, uint32_t value, uint32_t *number,
                           varve_error *err)
{
    if (((size_t)numbering_count(numbering) + 1) * SLOTS_PER_VALUE > (size_t)1
                                                                         << numbering->slot_bits)
        TRY(grow(numbering, err));
    uint64_t *slot = find_slot(numbering, value);
    if (*slot == 0) {
        buffer_u32(&numbering->values, value);
        TRY(buffer_check(&numbering->values, err));
        *slot = key_of(value, numbering_count(numbering));
    }
    *number = (uint32_t)*slot - 1;
    return VARVE_OK;
}

void numbering_clear(struct numbering *numbering)
{
    free(numbering->slots);
    buffer_clear(&numbering->values);
    *numbering = (struct numbering){0};
}
