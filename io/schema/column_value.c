#include "io/schema/column_value.h"

#include <inttypes.h>

#include "io/base/base64.h"
#include "io/json/write.h"
#include "io/schema/date.h"

bool field_has_string_values(const struct field *field)
{
    return field_column(field) == COLUMN_STRINGS || field->type == FIELD_DATE;
}

void column_value_spell(const struct field *field, struct column_value value, struct buffer *out)
{
    switch (field->type) {
    case FIELD_I64:
        buffer_printf(out, "%" PRId64, number_as_signed(value.number));
        break;
    case FIELD_U64:
        buffer_printf(out, "%" PRIu64, value.number);
        break;
    case FIELD_F64:
        json_write_double(out, number_as_double(value.number));
        break;
    case FIELD_BOOL:
        buffer_text(out, value.number ? "true" : "false");
        break;
    case FIELD_DATE:
        date_write(out, number_as_signed(value.number));
        break;
    case FIELD_BYTES:
        base64_write(value.string, out);
        break;
    default:
        buffer_bytes(out, value.string);
    }
}

void column_value_write_json(const struct field *field, struct column_value value,
                             struct buffer *out)
{
    if (!field_has_string_values(field)) {
        column_value_spell(field, value, out);
        return;
    }
    SCOPED(buffer) spelling = {0};
    column_value_spell(field, value, &spelling);
    json_write_string(out, buffer_contents(&spelling));
    out->failed |= spelling.failed;
}
