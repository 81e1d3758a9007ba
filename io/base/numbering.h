/* Numbers distinct 32-bit values from 0, as they come. Its memory follows how many there are, never
 * how large they are. */
#pragma once

#include "io/base/buffer.h"

struct numbering {
    /* Each has a value above its number plus one, or is 0. */
    uint64_t *slots;
    unsigned slot_bits;
    /* Odd, and unknown to whoever chooses the values. */
    uint64_t multiplier;
    /* Of uint32_t, by number. */
    struct buffer values;
};

/* A zeroed one is empty. */
varve_status numbering_add(struct numbering *numbering, uint32_t value, uint32_t *number,
                           varve_error *err);
void numbering_clear(struct numbering *numbering);

static inline uint32_t numbering_count(const struct numbering *numbering)
{
    return (uint32_t)BUFFER_COUNT(&numbering->values, uint32_t);
}

static inline uint64_t numbering_bytes(const struct numbering *numbering)
{
    return (sizeof *numbering->slots << numbering->slot_bits) + numbering->values.capacity;
}
