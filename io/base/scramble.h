/* A repeatable stream of well-mixed numbers (SplitMix64). Stored codes depend on its values. */
#pragma once

#include <stdint.h>

static inline uint64_t scramble_next(uint64_t *state)
{
    *state += UINT64_C(0x9E3779B97F4A7C15);
    uint64_t bits = *state;
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

static inline uint64_t scramble_below(uint64_t *state, uint64_t limit)
{
    return limit > 1 ? scramble_next(state) % limit : 0;
}
