/* Rewrites stored documents with their updates applied. Only mixed, changed and small blocks are
 * decompressed. */
#include "compaction/rewriters/blocks.h"
#include "compaction/rewriters/store_queue.h"
#include "libreader/view/document.h"

/* The pool is used only if its queue takes no more than one such share of the spare memory. */
#define QUEUE_SHARES 8

struct store_copy {
    struct document_reader reader;
    struct store_queue queue;
    /* Of the input at hand. */
    const struct segment_state *state;
    uint64_t *updated;
};

static void store_copy_clear(struct store_copy *copy)
{
    free(copy->updated);
    document_reader_clear(&copy->reader);
    store_queue_clear(&copy->queue);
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
        TRY(store_writer_add(&copy->queue.writer, document, err));
    }
    return VARVE_OK;
}

static varve_status flush(void *context, varve_error *err)
{
    return store_queue_flush(&((struct store_copy *)context)->queue, err);
}

varve_status store_rewrite(struct rewrite *rewrite, const struct field *field,
                           const struct section *const *sections, struct sink *sink,
                           varve_error *err)
{
    (void)field;
    bool has_room = rewrite->budget.spare_bytes >= QUEUE_SHARES * STORE_QUEUE_BYTES;
    struct task_pool *pool = has_room ? rewrite->pool : NULL;
    SCOPED(store_copy) copy = {0};
    store_queue_start(&copy.queue, pool, sink);
    for (uint32_t i = 0; i < rewrite->input_count; i++) {
        struct rewrite_input *input = &rewrite->inputs[i];
        copy.state = input->state;
        free(copy.updated);
        TRY(rewrite_updated_rows(input, true, &copy.updated, err));
        struct block_rewriter rewriter = {&copy.queue.writer.blocks,
                                          is_full,
                                          store_block_plain_bytes,
                                          gather,
                                          flush,
                                          &copy,
                                          copy.updated,
                                          pool ? STORE_QUEUE_BYTES : 0};
        TRY(rewrite_blocks(rewrite, input, sections[i], &rewriter, err));
    }
    TRY(flush(&copy, err));
    return row_blocks_writer_finish(&copy.queue.writer.blocks, err);
}
