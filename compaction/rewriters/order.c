/* Rewrites a field's order: a new one as it is given, or else the inputs' orders end to end, less
 * the items that are dropped. */
#include "compaction/rewriters/item_maps.h"
#include "io/format/order/writer.h"

static struct order_state state_after(const struct rewrite *rewrite, const struct field *field,
                                      const struct section *const *sections)
{
    /* What was best for each input alone is not so for them together. */
    if (rewrite->input_count > 1)
        return (struct order_state){0};
    struct order_state state = order_of(sections[0])->footer.state;
    /* Dropping records shifts the rest into other blocks. */
    bool drops_rows = rewrite->rows < rewrite->inputs->segment->rows;
    if (drops_rows && field->type == FIELD_SPARSE)
        return (struct order_state){.unconverged_passes = state.unconverged_passes};
    return state;
}

/* For each of `from` that is kept: where `to` puts what the input's order pairs it with. */
static varve_status write_table(struct order_writer *writer, const struct rewrite *rewrite,
                                const struct section *const *sections, const struct item_maps *from,
                                const struct item_maps *to,
                                uint32_t (*pair)(const struct order *, uint32_t), varve_error *err)
{
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        for (uint32_t number = 0; number < from->counts[i]; number++)
            if (row_map_keeps(&from->maps[i], number))
                TRY(order_writer_add(
                    writer, row_map_place(&to->maps[i], pair(order_of(sections[i]), number)), err));
    return VARVE_OK;
}

static varve_status write_new(struct order_writer *writer, const struct new_order *order,
                              varve_error *err)
{
    writer->footer.state = order->state;
    for (uint32_t place = 0; place < writer->footer.count; place++)
        TRY(order_writer_add(writer, order->items[place], err));
    for (uint32_t item = 0; item < writer->footer.count; item++)
        TRY(order_writer_add(writer, order->places[item], err));
    return VARVE_OK;
}

varve_status order_rewrite(struct rewrite *rewrite, const struct field *field,
                           const struct section *const *sections, struct sink *sink,
                           varve_error *err)
{
    SCOPED(item_maps) items = {0};
    if (field->type == FIELD_TEXT)
        item_maps_of_rows(&items, rewrite);
    else
        TRY(item_maps_of_vectors(&items, rewrite, field, err));
    struct order_writer writer = {.sink = sink, .footer.count = items.total};
    const struct new_order *order = rewrite_new_order(rewrite, field);
    if (order)
        return write_new(&writer, order, err);

    SCOPED(item_maps) places = {0};
    TRY(item_maps_of_places(&places, &items, rewrite, field, err));
    writer.footer.state = state_after(rewrite, field, sections);
    TRY(write_table(&writer, rewrite, sections, &places, &items, order_item, err));
    return write_table(&writer, rewrite, sections, &items, &places, order_place, err);
}
