/* Rewrites a column. An input that lacks it gives rows with no value. */
#include "compaction/rewriters/blocks.h"
#include "io/format/column/writer.h"

static bool is_full(const struct row_block *block)
{
    return block->rows >= COLUMN_BLOCK_ROWS / 2 || block->bytes.size >= COLUMN_BLOCK_BYTES / 2;
}

static varve_status gather(void *writer, const struct section *section,
                           const struct row_block *stored, const struct row_map *map,
                           varve_error *err)
{
    struct column_block block;
    TRY(column_block_open(section, stored, &block, err));
    for (uint32_t place = 0; place < stored->rows; place++) {
        bool keeps = row_map_keeps(map, stored->first_row + place);
        for (uint32_t left = column_block_count(&block, place); left > 0; left--) {
            struct bytes value = column_block_next(&block);
            if (keeps)
                column_writer_add(writer, value);
        }
        if (keeps)
            TRY(column_writer_end_row(writer, err));
    }
    return VARVE_OK;
}

static varve_status flush(void *writer, varve_error *err)
{
    return column_writer_flush(writer, err);
}

varve_status column_rewrite(struct rewrite *rewrite, const struct field *field,
                            const struct section *const *sections, struct sink *sink,
                            varve_error *err)
{
    SCOPED(column_writer) writer;
    column_writer_start(&writer, field, sink);
    struct block_rewriter rewriter = {&writer.blocks, is_full, gather, flush, &writer};
    for (uint32_t i = 0; i < rewrite->input_count; i++) {
        struct rewrite_input *input = &rewrite->inputs[i];
        if (sections[i])
            TRY(rewrite_blocks(rewrite, input, sections[i], &rewriter, err));
        for (uint32_t row = 0; !sections[i] && row < input->map.kept_rows; row++)
            TRY(column_writer_end_row(&writer, err));
    }
    TRY(flush(&writer, err));
    return row_blocks_writer_finish(&writer.blocks, err);
}
