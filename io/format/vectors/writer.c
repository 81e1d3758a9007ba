/* Builds the section of a field's vectors. */
#include "io/format/segment/build.h"
#include "io/format/vectors/vectors.h"

static varve_status write_byte_ends(const struct batch *batch, const struct field *field,
                                    struct sink *sink, varve_error *err)
{
    struct batch_values values = batch_values_of(batch, &batch->fields[field->number]);
    uint64_t end = 0;
    uint32_t done = 0;
    uint32_t row = 0;
    for (struct bytes value = {0}; batch_values_next(&values, &row, &value); end += value.size)
        for (; done < row; done++)
            buffer_u64(&sink->buffer, end);
    for (; done < batch->rows; done++)
        buffer_u64(&sink->buffer, end);
    return sink_settle(sink, err);
}

varve_status vectors_build(const struct batch *batch, const struct field *field, struct sink *sink,
                           varve_error *err)
{
    AUTO_FREE uint32_t *ends = calloc(batch->rows, sizeof *ends);
    if (!ends)
        return fail_memory(err);
    struct batch_values values = batch_values_of(batch, &batch->fields[field->number]);
    uint32_t row = 0;
    struct bytes value;
    while (batch_values_next(&values, &row, &value)) {
        if (field->stored || field->type != FIELD_SPARSE)
            TRY(sink_write(sink, value, err));
        ends[row]++;
    }
    struct vectors_footer footer = {0};
    for (row = 0; row < batch->rows; row++) {
        footer.has_ends |= ends[row] != 1;
        footer.count += ends[row];
        ends[row] = footer.count;
    }
    if (footer.count == 0)
        return VARVE_OK;
    if (vectors_have_byte_ends(field))
        TRY(write_byte_ends(batch, field, sink, err));
    if (footer.has_ends)
        TRY(sink_write(sink, bytes_at(ends, batch->rows * sizeof *ends), err));
    return sink_write(sink, bytes_at(&footer, sizeof footer), err);
}
