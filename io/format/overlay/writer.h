/* Writes a column's overlay. For each changed row, in ascending order: its values go to `values`,
 * and then overlay_writer_end_row names it. */
#pragma once

#include "io/format/column/writer.h"
#include "io/format/envelope/output.h"
#include "io/format/overlay/overlay.h"

struct overlay_writer {
    struct artifact_output output;
    struct column_writer values;
    struct overlay_footer footer;
    /* Of uint32_t. */
    struct buffer rows;
};

void overlay_writer_start(struct overlay_writer *writer, struct volume *volume,
                          const struct field *field, uint32_t segment_rows);

static inline varve_status overlay_writer_end_row(struct overlay_writer *writer, uint32_t row,
                                                  varve_error *err)
{
    buffer_u32(&writer->rows, row);
    return column_writer_end_row(&writer->values, err);
}

static inline varve_status overlay_writer_copy_row(struct overlay_writer *writer, uint32_t row,
                                                   struct row_values values, varve_error *err)
{
    buffer_u32(&writer->rows, row);
    return column_writer_copy_row(&writer->values, values, err);
}

/* With no rows there is no draft, and `layer->rows` is 0. */
varve_status overlay_writer_finish(struct overlay_writer *writer, struct layer *layer,
                                   struct draft *draft, varve_error *err);
void overlay_writer_clear(struct overlay_writer *writer);
