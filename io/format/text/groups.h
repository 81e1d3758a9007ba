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

/* Of all the groups, if they hold so many values. Only the last may be short. */
static inline size_t groups_bytes(const struct groups *groups, uint32_t value_count)
{
    size_t bytes = 0;
    for (uint32_t group = 0; group + 1 < groups->count; group++)
        bytes += groups->widths[group];
    return bytes +
           packed_bytes((value_count - 1) % KERNEL_GROUP + 1, groups->widths[groups->count - 1]);
}

/* There is at least one value. Returns where they lie; anything malformed fails the cursor. */
static inline const uint8_t *groups_read(struct groups *groups, struct cursor *in,
                                         uint32_t value_count)
{
    uint8_t first = cursor_u8(in);
    unsigned added_bits = first >> GROUP_WIDTH_BITS;
    groups->count = (uint32_t)divide_up(value_count, KERNEL_GROUP);
    const uint8_t *added = cursor_bytes(in, packed_bytes(groups->count, added_bits)).data;
    kernels->unpack(added, added_bits, groups->count, groups->widths);
    groups->widest = 0;
    for (uint32_t group = 0; group < groups->count; group++) {
        groups->widths[group] += first % (1 << GROUP_WIDTH_BITS);
        groups->widest = GREATER(groups->widest, groups->widths[group]);
    }
    if (groups->widest >> GROUP_WIDTH_BITS != 0)
        cursor_fail(in);
    return cursor_bytes(in, groups_bytes(groups, value_count)).data;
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
