#include "tools/convert/vectors.h"

#include "io/base/base64.h"
#include "io/json/write.h"
#include "tools/input/vectors.h"
#include "tools/input/words.h"

static void write_no_vector(struct converter *converter, const struct binding *binding,
                            struct bytes text)
{
    remark_on(converter, REMARK_NO_VECTOR, binding, text);
    buffer_text(&converter->out, "null");
}

varve_status write_numbers(struct converter *converter, const struct binding *binding,
                           struct bytes text, varve_error *err)
{
    if (means_missing(trim(text))) {
        write_no_vector(converter, binding, text);
        return VARVE_OK;
    }
    varve_error cause;
    varve_status status =
        binding->field->type == CELL_SPARSE
            ? sparse_vector_read(text, &converter->out, &cause)
            : vector_read(text, &converter->out, &(struct vector_reading){0}, &cause);
    if (status == VARVE_INVALID)
        return fail(err, VARVE_REJECTED, "column %s: %s", QUOTED(binding->name), cause.message);
    return status == VARVE_OK ? VARVE_OK : error_copy(err, &cause);
}

/* "null" is also base64 for 24 bits. */
static bool is_whole_vector(const struct target_field *field, struct bytes text)
{
    SCOPED(buffer) bits = {0};
    return base64_read(text, &bits) && bits.size * 8 == field->dim;
}

void write_base64(struct converter *converter, const struct binding *binding, struct bytes text)
{
    struct bytes word = trim(text);
    if (means_missing(word) && !is_whole_vector(binding->field, word))
        write_no_vector(converter, binding, text);
    else
        json_write_string(&converter->out, word);
}
