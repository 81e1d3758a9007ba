/* Writes an order: the item at each place, then the place of each item. */
#pragma once

#include "io/format/envelope/sink.h"
#include "io/format/order/order.h"

/* So many values of any width fill whole bytes. */
#define ORDER_VALUES_AT_ONCE 128

struct order_writer {
    /* The caller sets the sink, and the footer's count and state. */
    struct sink *sink;
    struct order_footer footer;
    uint64_t added;
    uint32_t waiting[ORDER_VALUES_AT_ONCE];
    uint32_t waiting_count;
};

/* The section is whole once both tables are. */
varve_status order_writer_add(struct order_writer *writer, uint32_t value, varve_error *err);
