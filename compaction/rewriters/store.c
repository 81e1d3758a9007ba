/* Rewrites stored documents with their updates applied. Only mixed, changed and small blocks are
 * decompressed. */
#include "compaction/rewriters/blocks.h"
#include "io/format/store/writer.h"
#include "libreader/view/document.h"

struct store_copy {
    struct document_reader reader;
    struct store_writer writer;
    /* Of the input at hand. */
    const struct segment_state *state;
    uint64_t *updated;
};

static void store_copy_clear(struct store_copy *copy)
{
    free(copy->updated);
    document_reader_clear(&copy->reader);
    store_writer_clear(&copy->writer);
}

static bool is_full(const struct row_block *block)
{
    return store_block_plain_bytes(block) >= STORE_BLOCK_BYTES / 2;
}

static varve_status gather(void *context, const struct section *section,
                           const struct row_block *block, const struct row_map *map,
                           varve_error *err)
{
    struct store_copy *copy = context;
    for (uint32_t row = block->first_row; row < block->first_row + block->rows; row++) {
        if (!row_map_keeps(map, row))
            continue;
        struct bytes document;
        if (copy->updated && bitmap_get(copy->updated, row))
            TRY(document_reader_get(&copy->reader, copy->state, row, &document, err));
        else
            TRY(store_reader_get(&copy->reader.store, section, row, &document, err));
        TRY(store_writer_add(&copy->writer, document, err));
    }
    return VARVE_OK;
}

static varve_status flush(void *context, varve_error *err)
{
    return store_writer_flush(&((struct store_copy *)context)->writer, err);
}

varve_status store_rewrite(struct rewrite *rewrite, const struct field *field,
                           const struct section *const *sections, struct sink *sink,
                           varve_error *err)
{
    (void)field;
    SCOPED(store_copy) copy = {.writer = store_writer_to(sink)};
    for (uint32_t i = 0; i < rewrite->input_count; i++) {
        struct rewrite_input *input = &rewrite->inputs[i];
        copy.state = input->state;
        free(copy.updated);
        TRY(rewrite_updated_rows(input, true, &copy.updated, err));
        struct block_rewriter rewriter = {
            &copy.writer.blocks, is_full, store_block_plain_bytes, gather, flush, &copy,
            copy.updated};
        TRY(rewrite_blocks(rewrite, input, sections[i], &rewriter, err));
    }
    TRY(flush(&copy, err));
    return row_blocks_writer_finish(&copy.writer.blocks, err);
}
