/* Lets one query reach fields whose sections are in different orders. A search goes through the
 * order of its largest leaf, and each part of the query that is in another order is translated. */
#pragma once

#include "libreader/match/matcher.h"

/* The order of the text leaf that matches most rows of the segment. */
const struct order *query_main_order(const struct match_context *context,
                                     const struct query *query);
/* Whether all of the query is in one order, and that is not the context's. */
bool query_is_in_other_order(const struct match_context *context, const struct query *query,
                             const struct order **order);
/* Matches the query in `order`, and answers in the context's. */
struct matcher *translator_new(struct match_context *context, const struct order *order,
                               const struct query *query, bool scored);

/* Where the field's text section has what the context numbers `row`. */
static inline uint32_t place_in_section(const struct match_context *context,
                                        const struct field *field, uint32_t row)
{
    const struct order *order = segment_order(context->segment, field);
    return orders_equal(order, context->order)
               ? row
               : order_place(order, order_item(context->order, row));
}
