#include "libreader/match/orders.h"

static const struct order *order_of_leaf(const struct match_context *context,
                                         const struct query *leaf)
{
    /* A text field's column, like any other, is in the order of the rows. */
    bool reads_text = leaf->term_count > 0 || leaf->kind == QUERY_HAS_TEXT;
    return reads_text ? segment_order(context->segment, leaf->field) : NULL;
}

struct largest_leaf {
    const struct order *order;
    uint64_t rows;
};

static void find_largest(const struct match_context *context, const struct query *query,
                         struct largest_leaf *largest)
{
    if (query->occur == OCCUR_MUST_NOT)
        return;
    if (query->term_count > 0 && query->bm25.weight > 0) {
        const struct term_info *found = query->kind == QUERY_VARIANTS ? NULL : query->terms->found;
        uint64_t rows = found ? found[context->segment_number].rows : query->likely_rows;
        if (rows > largest->rows)
            *largest = (struct largest_leaf){order_of_leaf(context, query), rows};
    }
    for (const struct query *child = query->first_child; child; child = child->next)
        find_largest(context, child, largest);
}

const struct order *query_main_order(const struct match_context *context, const struct query *query)
{
    struct largest_leaf largest = {0};
    if (context->segment->has_text_order)
        find_largest(context, query, &largest);
    return largest.order;
}

/* `*order` holds that of the leaves so far, if `*has_leaf`. */
static bool leaves_agree(const struct match_context *context, const struct query *query,
                         bool *has_leaf, const struct order **order)
{
    if (query->field) {
        const struct order *own = order_of_leaf(context, query);
        if (*has_leaf && !orders_equal(own, *order))
            return false;
        *has_leaf = true;
        *order = own;
    }
    for (const struct query *child = query->first_child; child; child = child->next)
        if (!leaves_agree(context, child, has_leaf, order))
            return false;
    return true;
}

bool query_is_in_other_order(const struct match_context *context, const struct query *query,
                             const struct order **order)
{
    bool has_leaf = false;
    return leaves_agree(context, query, &has_leaf, order) && has_leaf &&
           !orders_equal(*order, context->order);
}
