/* Bit packing: what the kernels unpack. */
#pragma once

#include "io/base/buffer.h"
#include "io/simd/kernels.h"

/* The fewest bits that hold every value. */
static inline unsigned pack_width(const uint32_t *values, size_t count)
{
    uint32_t all = 0;
    for (size_t i = 0; i < count; i++)
        all |= values[i];
    return bit_width(all);
}

#define WIDEST_IN_EIGHTS 16

static inline uint64_t pack_four(const uint32_t *values, unsigned width)
{
    uint64_t lower = values[0] | (uint64_t)values[1] << width;
    uint64_t upper = values[2] | (uint64_t)values[3] << width;
    return lower | upper << 2 * width;
}

/* Eight values fill whole bytes, so no group waits for the one before it. */
static inline void pack_eight(uint8_t *at, const uint32_t *values, unsigned width)
{
    unsigned __int128 all =
        pack_four(values, width) | (unsigned __int128)pack_four(values + 4, width) << 4 * width;
    store_u64(at, (uint64_t)all);
    store_u64(at + sizeof(uint64_t), (uint64_t)(all >> 64));
}

static inline void pack_values(struct buffer *out, const uint32_t *values, size_t count,
                               unsigned width)
{
    size_t size = packed_bytes(count, width);
    uint8_t *at = size > 0 ? buffer_reserve(out, size + sizeof(unsigned __int128)) : NULL;
    if (!at)
        return;
    size_t i = 0;
    for (; width <= WIDEST_IN_EIGHTS && count - i >= 8; i += 8, at += width)
        pack_eight(at, values + i, width);
    uint64_t waiting = 0;
    unsigned waiting_bits = 0;
    for (; i < count; i++) {
        waiting |= (uint64_t)values[i] << waiting_bits;
        waiting_bits += width;
        store_u64(at, waiting);
        at += waiting_bits / 8;
        waiting >>= waiting_bits & ~7U;
        waiting_bits %= 8;
    }
    out->size += size;
}
