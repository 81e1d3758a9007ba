/* A row's values are those of the section that follows the order, as its own subject reads them. */
#include "io/format/order/order.h"
#include "tests/conformance/subjects/subjects.h"

static const struct variant variants[] = {
    {.options = "{\"type\":\"text\",\"reorder\":true,\"positions\":false,\"stored\":false}"},
    {.options = "{\"type\":\"sparse\",\"method\":\"bmp\",\"reorder\":true,\"stored\":false}"},
    {0},
};

static void generate(const struct schema *schema, bool has_value, struct sample *sample)
{
    subjects[ordered_representation(value_field(schema))]->generate(schema, has_value, sample);
}

static varve_status decode(const struct section *section, const uint64_t *live,
                           struct decoded *decoded, varve_error *err)
{
    const struct order *order = order_of(section);
    for (uint32_t place = 0; place < order->footer.count; place++)
        if (order_place(order, order_item(order, place)) != place)
            return fail_section(err, section);
    enum representation kind = ordered_representation(section->field);
    const struct section *ordered = segment_section(decoded->segment, section->field, kind);
    return ordered ? subjects[kind]->decode(ordered, live, decoded, err) : VARVE_OK;
}

const struct subject order_subject = {variants, false, generate, decode};
