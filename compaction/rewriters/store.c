/* Rewrites stored documents. Only mixed and small blocks are decompressed. */
#include "compaction/rewriters/blocks.h"
#include "io/format/store/writer.h"

struct store_copy {
    struct store_reader reader;
    struct store_writer writer;
};

static void store_copy_clear(struct store_copy *copy)
{
    store_reader_clear(&copy->reader);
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
        TRY(store_reader_get(&copy->reader, section, row, &document, err));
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
    struct block_rewriter rewriter = {&copy.writer.blocks, is_full, gather, flush, &copy};
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        TRY(rewrite_blocks(rewrite, &rewrite->inputs[i], sections[i], &rewriter, err));
    TRY(flush(&copy, err));
    return row_blocks_writer_finish(&copy.writer.blocks, err);
}
