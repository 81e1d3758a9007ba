#include "io/format/order/order.h"

#include "io/base/cursor.h"
#include "io/base/scramble.h"
#include "io/format/vectors/vectors.h"

uint64_t order_fingerprint_add(uint64_t fingerprint, uint32_t item)
{
    fingerprint ^= item;
    return scramble_next(&fingerprint);
}

bool order_is_sound(const struct order *order)
{
    uint64_t fingerprint = 0;
    for (uint32_t place = 0; place < order->footer.count; place++) {
        uint32_t item = packed_get(order->items, order->width, place);
        if (item >= order->footer.count || packed_get(order->places, order->width, item) != place)
            return false;
        fingerprint = order_fingerprint_add(fingerprint, item);
    }
    return fingerprint == order->footer.fingerprint;
}

static bool order_applies(const struct schema *schema, const struct field *field)
{
    (void)schema;
    return field->reorder;
}

static bool order_open(const struct section *section)
{
    struct order *order = section->decoded;
    struct cursor in = cursor_over(section->bytes);
    struct cursor footer = cursor_over(cursor_tail(&in, sizeof order->footer));
    cursor_copy(&footer, &order->footer, sizeof order->footer);
    uint32_t count = order->footer.count;
    order->width = bit_width(count - 1);
    order->items = cursor_bytes(&in, packed_bytes(count, order->width)).data;
    order->places = cursor_bytes(&in, packed_bytes(count, order->width)).data;
    return cursor_finished(&in) && count > 0 && order->footer.state.is_converged <= 1;
}

static varve_status order_verify(const struct section *section, const uint64_t *live,
                                 varve_error *err)
{
    (void)live;
    return order_is_sound(order_of(section)) ? VARVE_OK : fail_section(err, section);
}

static bool order_agrees(const struct section *section, const struct segment *segment)
{
    uint32_t count = order_of(section)->footer.count;
    return section->field->type == FIELD_TEXT ? count == section->rows
                                              : vectors_number_is(segment, section->field, count);
}

const struct representation_ops order_representation = {
    .name = "order",
    .applies = order_applies,
    .decoded_size = sizeof(struct order),
    .open = order_open,
    .verify = order_verify,
    .agrees = order_agrees,
};
