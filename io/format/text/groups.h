/* Up to one block of values, packed in groups of eight that each have a width of their own. The
 * gaps of a reordered section are mostly small, with a few leaps, and one width would suit only the
 * leaps. docs/format/text.md. */
#pragma once

#include "io/base/cursor.h"
#include "io/simd/kernels.h"
#include "io/simd/pack.h"

#define MOST_GROUPS (KERNEL_LOCATE_ROWS / KERNEL_GROUP)
/* The first byte has the least width, and above it how many bits each group adds to that. */
#define GROUP_WIDTH_BITS 5

struct groups {
    uint32_t count;
    uint32_t widths[MOST_GROUPS + KERNEL_WRITE_SLACK];
    unsigned widest;
};

/* There is at least one value. Returns where they lie; anything malformed fails the cursor. */
static inline const uint8_t *groups_read(struct groups *groups, struct cursor *in,
                                         uint32_t value_count)
{
    uint8_t first = cursor_u8(in);
    unsigned added_bits = first >> GROUP_WIDTH_BITS;
    uint32_t count = groups->count = (uint32_t)divide_up(value_count, KERNEL_GROUP);
    kernels->unpack(cursor_bytes(in, packed_bytes(count, added_bits)).data, added_bits, count,
                    groups->widths);
    uint32_t widest = 0;
    uint32_t bytes = 0;
    for (size_t group = 0; group < count; group++) {
        uint32_t width = groups->widths[group] + first % (1 << GROUP_WIDTH_BITS);
        groups->widths[group] = width;
        widest = GREATER(widest, width);
        bytes += width;
    }
    groups->widest = widest;
    if (widest >> GROUP_WIDTH_BITS != 0)
        cursor_fail(in);
    /* Only the last group may be short. */
    uint32_t last = groups->widths[count - 1];
    return cursor_bytes(in, bytes - last + packed_bytes((value_count - 1) % KERNEL_GROUP + 1, last))
        .data;
}

/* There is at least one value, and none has 32 bits. */
static inline void groups_write(struct buffer *out, const uint32_t *values, uint32_t value_count)
{
    uint32_t count = (uint32_t)divide_up(value_count, KERNEL_GROUP);
    uint32_t added[MOST_GROUPS];
    uint32_t least = UINT32_MAX;
    for (size_t group = 0; group < count; group++) {
        added[group] = pack_width(values + group * KERNEL_GROUP,
                                  LESSER(value_count - group * KERNEL_GROUP, KERNEL_GROUP));
        least = LESSER(least, added[group]);
    }
    for (size_t group = 0; group < count; group++)
        added[group] -= least;
    unsigned added_bits = pack_width(added, count);
    buffer_u8(out, (uint8_t)(least | added_bits << GROUP_WIDTH_BITS));
    pack_values(out, added, count, added_bits);
    for (size_t group = 0; group < count; group++)
        pack_values(out, values + group * KERNEL_GROUP,
                    LESSER(value_count - group * KERNEL_GROUP, KERNEL_GROUP), least + added[group]);
}
