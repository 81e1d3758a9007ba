/* Builds a BMP section from a batch. This is the only place where its weights are rounded. */
#include <float.h>

#include "io/format/bmp/writer.h"
#include "io/format/segment/build.h"

#define GRID_BYTES (128 * MIB)

/* Each record has a scale of its own, so its impacts mean the same in any block. */
static float scale_for(struct bytes value)
{
    float greatest = 0;
    struct cursor in = cursor_over(value);
    for (struct sparse_reader reader = sparse_reader_on(&in); sparse_reader_next(&reader);)
        greatest = GREATER(greatest, reader.weight);
    return GREATER(greatest / BMP_GREATEST_IMPACT, FLT_MIN);
}

static void add_record(struct new_block *block, uint32_t slot, struct bytes value)
{
    float scale = block->scales[slot] = scale_for(value);
    struct cursor in = cursor_over(value);
    for (struct sparse_reader reader = sparse_reader_on(&in); sparse_reader_next(&reader);) {
        uint32_t impact = (uint32_t)(reader.weight / scale + 0.5F);
        if (reader.weight > 0)
            buffer_u64(&block->postings, bmp_posting(reader.dimension, slot, GREATER(impact, 1)));
    }
}

varve_status bmp_build(const struct batch *batch, const struct field *field, struct sink *sink,
                       varve_error *err)
{
    SCOPED(bmp_writer) writer;
    bmp_writer_start(&writer, GRID_BYTES, sink);
    SCOPED(new_block) block = {0};
    struct batch_values values = batch_values_of(batch, &batch->fields[field->number]);
    uint32_t records = 0;
    uint32_t row = 0;
    for (struct bytes value = {0}; batch_values_next(&values, &row, &value);) {
        add_record(&block, records++ % BMP_BLOCK_RECORDS, value);
        if (records % BMP_BLOCK_RECORDS == 0)
            TRY(bmp_writer_add(&writer, &block, err));
    }
    if (records % BMP_BLOCK_RECORDS != 0)
        TRY(bmp_writer_add(&writer, &block, err));
    return bmp_writer_finish(&writer, records, err);
}
