#include "io/format/values/values.h"

static bool values_apply(const struct schema *schema, const struct field *field)
{
    return field->type == FIELD_KEYWORD && field->number != schema->key;
}

const struct representation_ops values_representation = {
    .name = "values",
    .applies = values_apply,
    .decoded_size = sizeof(struct text_section),
    .open = text_open,
    .verify = text_verify,
};
