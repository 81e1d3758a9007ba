#include "compaction/rewriters/blocks.h"

static bool has_changed(const uint64_t *changed, const struct row_block *block)
{
    uint32_t end = block->first_row + block->rows;
    for (uint32_t word = block->first_row / 64; changed && word * 64 < end; word++)
        if ((changed[word] & window_span(word, block->first_row, end)) != 0)
            return true;
    return false;
}

varve_status rewrite_blocks(struct rewrite *rewrite, struct rewrite_input *input,
                            const struct section *section, const struct block_rewriter *rewriter,
                            varve_error *err)
{
    for (uint32_t index = 0; index < row_blocks_of(section)->count; index++) {
        struct row_block block;
        TRY(row_blocks_get(section, index, &block, err));
        TRY(rewrite_reach(rewrite, input, block.bytes, err));
        uint32_t kept =
            row_map_count(&input->map, block.first_row, block.first_row + block.rows - 1);
        if (kept == block.rows && rewriter->is_full(&block) &&
            !has_changed(rewriter->changed, &block)) {
            TRY(rewriter->flush(rewriter->context, err));
            TRY(row_blocks_writer_copy(rewriter->blocks, &block, err));
        } else if (kept > 0) {
            TRY(rewriter->gather(rewriter->context, section, &block, &input->map, err));
        }
    }
    return VARVE_OK;
}
