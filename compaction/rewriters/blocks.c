#include "compaction/rewriters/blocks.h"

/* Decoded, patched, gathered, and encoded again. */
#define COPIES_OF_GATHERED_BLOCK 4

static bool has_changed(const uint64_t *changed, const struct row_block *block)
{
    uint32_t end = block->first_row + block->rows;
    for (uint32_t word = block->first_row / 64; changed && word * 64 < end; word++)
        if ((changed[word] & window_span(word, block->first_row, end)) != 0)
            return true;
    return false;
}

/* The tables that place a block are checked last. Damage to them must not pass for a large block,
 * or its source would be tried again and never quarantined. */
static varve_status afford_gathering(const struct rewrite *rewrite, const struct section *section,
                                     uint64_t bytes, varve_error *err)
{
    if (bytes > rewrite->budget.spare_bytes)
        TRY(artifact_verify_part(
            section->artifact, bytes_from(section->bytes, row_blocks_of(section)->data.size), err));
    return rewrite_afford(rewrite, bytes, err);
}

static varve_status rewrite_block(struct rewrite *rewrite, struct rewrite_input *input,
                                  const struct section *section, const struct row_block *block,
                                  const struct block_rewriter *rewriter, varve_error *err)
{
    uint32_t kept =
        row_map_count(&input->map, block->first_row, block->first_row + block->rows - 1);
    if (kept == 0)
        return rewrite_skip(rewrite, input, block->bytes, err);
    TRY(rewrite_reach(rewrite, input, block->bytes, err));
    uint64_t held_bytes =
        CODEC_BYTES + rewriter->held_bytes + row_blocks_writer_bytes(rewriter->blocks);
    if (kept == block->rows && rewriter->is_worth_copying(block) &&
        !has_changed(rewriter->changed, block)) {
        TRY(rewrite_afford(rewrite, held_bytes, err));
        TRY(rewriter->flush(rewriter->context, err));
        return row_blocks_writer_copy(rewriter->blocks, block, err);
    }
    uint64_t plain_bytes = rewriter->plain_bytes(block);
    if (plain_bytes > UINT32_MAX)
        return fail_section(err, section);
    TRY(afford_gathering(rewrite, section, held_bytes + COPIES_OF_GATHERED_BLOCK * plain_bytes,
                         err));
    return rewriter->gather(rewriter->context, section, block, &input->map, err);
}

varve_status rewrite_blocks(struct rewrite *rewrite, struct rewrite_input *input,
                            const struct section *section, const struct block_rewriter *rewriter,
                            varve_error *err)
{
    for (uint32_t index = 0; index < row_blocks_of(section)->count; index++) {
        struct row_block block;
        TRY(row_blocks_get(section, index, &block, err));
        TRY(rewrite_block(rewrite, input, section, &block, rewriter, err));
    }
    return VARVE_OK;
}
