#include "io/format/overlay/writer.h"

void overlay_writer_start(struct overlay_writer *writer, struct volume *volume,
                          const struct field *field, uint32_t segment_rows)
{
    artifact_output_start(&writer->output, volume, ARTIFACT_COLUMN_OVERLAY);
    column_writer_start(&writer->values, field, 0, &writer->output.sink);
    writer->footer = (struct overlay_footer){.field = field->number, .segment_rows = segment_rows};
    writer->rows = (struct buffer){0};
}

varve_status overlay_writer_finish(struct overlay_writer *writer, struct layer *layer,
                                   struct draft *draft, varve_error *err)
{
    TRY(buffer_check(&writer->rows, err));
    struct overlay_footer *footer = &writer->footer;
    footer->count = (uint32_t)BUFFER_COUNT(&writer->rows, uint32_t);
    *layer = (struct layer){
        .kind = ARTIFACT_COLUMN_OVERLAY, .rows = footer->count, .field = footer->field};
    if (footer->count == 0)
        return VARVE_OK;
    TRY(column_writer_finish(&writer->values, err));
    struct buffer *out = &writer->output.sink.buffer;
    row_list_encode(BUFFER_ITEMS(&writer->rows, uint32_t), footer->count, footer->segment_rows,
                    out);
    BUFFER_PUSH(out, *footer);
    return artifact_output_finish(&writer->output, draft, err);
}

void overlay_writer_clear(struct overlay_writer *writer)
{
    column_writer_clear(&writer->values);
    artifact_output_clear(&writer->output);
    buffer_clear(&writer->rows);
}
