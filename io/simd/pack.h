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

static inline void pack_values(struct buffer *out, const uint32_t *values, size_t count,
                               unsigned width)
{
    size_t size = packed_bytes(count, width);
    uint8_t *at = size > 0 ? buffer_reserve(out, size + sizeof(uint64_t)) : NULL;
    if (!at)
        return;
    uint64_t waiting = 0;
    unsigned waiting_bits = 0;
    for (size_t i = 0; i < count; i++) {
        waiting |= (uint64_t)values[i] << waiting_bits;
        waiting_bits += width;
        store_u64(at, waiting);
        at += waiting_bits / 8;
        waiting >>= waiting_bits & ~7U;
        waiting_bits %= 8;
    }
    out->size += size;
}

/* The width in a byte, then the values. */
static inline void pack_with_width(struct buffer *out, const uint32_t *values, size_t count)
{
    unsigned width = pack_width(values, count);
    buffer_u8(out, (uint8_t)width);
    pack_values(out, values, count, width);
}
