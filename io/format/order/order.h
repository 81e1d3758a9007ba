/* A field's own order. Its index section numbers places, not items: an item is a row of a text
 * field, or a vector of a sparse one. Without this section the two are the same, and a NULL order
 * stands for that. docs/format/order.md. */
#pragma once

#include "io/format/segment/segment.h"
#include "io/simd/kernels.h"

/* How far reordering has come. */
struct order_state {
    /* Bisections made, in the order in which a pass makes them. */
    uint32_t steps_done;
    /* Passes that ended early since the last that did not. */
    uint32_t unconverged_passes;
    uint32_t is_converged;
};

struct order_footer {
    /* Orders that have the same one are the same. */
    uint64_t fingerprint;
    uint32_t count;
    struct order_state state;
};

_Static_assert(sizeof(struct order_footer) == 24, "stored layout");

struct order {
    struct order_footer footer;
    unsigned width;
    /* Packed: the item at each place, and the place of each item. */
    const uint8_t *items;
    const uint8_t *places;
};

extern const struct representation_ops order_representation;

/* That of the section which follows the field's order. */
static inline enum representation ordered_representation(const struct field *field)
{
    return field->type == FIELD_TEXT ? REPRESENTATION_TEXT : REPRESENTATION_BMP;
}

static inline const struct order *order_of(const struct section *section)
{
    return section ? section->decoded : NULL;
}

static inline const struct order *segment_order(const struct segment *segment,
                                                const struct field *field)
{
    return field->reorder ? order_of(segment_section(segment, field, REPRESENTATION_ORDER)) : NULL;
}

/* Whatever the tables hold, these two answer with a number below the count. */
static inline uint32_t order_item(const struct order *order, uint32_t place)
{
    if (!order)
        return place;
    uint32_t item = packed_get(order->items, order->width, place);
    return LESSER(item, order->footer.count - 1);
}

static inline uint32_t order_place(const struct order *order, uint32_t item)
{
    if (!order)
        return item;
    uint32_t place = packed_get(order->places, order->width, item);
    return LESSER(place, order->footer.count - 1);
}

static inline bool orders_equal(const struct order *a, const struct order *b)
{
    return a && b ? a->footer.fingerprint == b->footer.fingerprint : a == b;
}

/* The fingerprint starts at 0, and takes in the item at each place. */
uint64_t order_fingerprint_add(uint64_t fingerprint, uint32_t item);
/* Whether each table undoes the other, and the fingerprint is theirs. */
bool order_is_sound(const struct order *order);
