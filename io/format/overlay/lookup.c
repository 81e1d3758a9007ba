#include "io/format/overlay/lookup.h"

/* An overlay has been checked whole, and keeps no account of its pages. */
static varve_status read_row(const struct section *section, uint32_t row, struct buffer *values,
                             varve_error *err)
{
    struct row_block stored;
    TRY(row_blocks_find(section, row, &stored, err));
    TRY(section_check(section, stored.bytes, err));
    TRY(section_check(section, bytes_from(section->bytes, row_blocks_of(section)->data.size), err));

    struct column_block block;
    TRY(column_block_open(section, &stored, &block, err));
    struct row_values found = column_block_row(&block, row - stored.first_row);
    for (uint32_t i = 0; i < found.count; i++) {
        struct column_value value = row_value(found, i);
        BUFFER_PUSH(values, value);
    }
    return block.damaged ? fail_section(err, section) : buffer_check(values, err);
}

varve_status column_source_look_up(const struct column_source *source, uint32_t row,
                                   struct buffer *values, varve_error *err)
{
    for (uint32_t i = source->overlay_count; i-- > 0;) {
        struct column_overlay *overlay = source->overlays[i];
        TRY(column_overlay_check(overlay, err));
        struct row_list_cursor rows = row_list_start(&overlay->rows);
        row_list_seek(&rows, row);
        if (rows.damaged)
            return fail_section(err, &overlay->values);
        if (rows.row == row)
            return read_row(&overlay->values, rows.index, values, err);
    }
    return source->base ? read_row(source->base, row, values, err) : VARVE_OK;
}
