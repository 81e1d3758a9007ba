#include "io/format/document/scalars.h"

struct scalar_walk {
    struct cursor in;
    struct buffer name;
    scalar_visitor *visit;
    void *context;
};

static void scalar_walk_clear(struct scalar_walk *walk)
{
    buffer_clear(&walk->name);
}

static varve_status walk_within(struct scalar_walk *walk, bool is_top, varve_error *err)
{
    size_t outer_size = walk->name.size;
    for (struct document_item item; (item = document_next_item(&walk->in)).tag != DOCUMENT_END;
         walk->name.size = outer_size) {
        bool is_member = item.tag == DOCUMENT_NAME;
        if (is_member) {
            buffer_text(&walk->name, is_top ? "" : ".");
            buffer_bytes(&walk->name, item.bytes);
            TRY(buffer_check(&walk->name, err));
            item = document_next_item(&walk->in);
        }
        if (item.tag == DOCUMENT_ARRAY || item.tag == DOCUMENT_OBJECT)
            TRY(walk_within(walk, false, err));
        else
            TRY(walk->visit(walk->context,
                            &(struct scalar){buffer_contents(&walk->name), item, !is_member}, err));
    }
    return VARVE_OK;
}

varve_status document_each_scalar(struct bytes document, scalar_visitor *visit, void *context,
                                  varve_error *err)
{
    SCOPED(scalar_walk) walk = {.in = cursor_over(document), .visit = visit, .context = context};
    document_next_item(&walk.in);
    return walk_within(&walk, true, err);
}
