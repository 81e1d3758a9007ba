#include "io/format/values/values.h"

static bool values_apply(const struct schema *schema, const struct field *field)
{
    return field->type == FIELD_KEYWORD && field->number != schema->key;
}

const struct representation_ops values_representation = {
    "values", values_apply, sizeof(struct text_section), text_open, text_verify,
};
