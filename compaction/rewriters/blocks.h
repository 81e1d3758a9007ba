/* Rewrites a section of row blocks: a dead block is skipped, a clean one is copied as it is, and
 * the rows of mixed, changed or small ones are gathered into new blocks. */
#pragma once

#include "compaction/rewriters/rewriter.h"
#include "io/format/blocks/row_blocks.h"

struct block_rewriter {
    struct row_blocks_writer *blocks;
    /* Whether a clean block stands alone, and is large enough to keep as it is. */
    bool (*is_worth_copying)(const struct row_block *block);
    /* About how large the block is once decoded. */
    uint64_t (*plain_bytes)(const struct row_block *block);
    /* Adds the block's kept rows to the block that is being filled. */
    varve_status (*gather)(void *context, const struct section *section,
                           const struct row_block *block, const struct row_map *map,
                           varve_error *err);
    /* Ends that block. */
    varve_status (*flush)(void *context, varve_error *err);
    void *context;
    /* The input's rows that are no longer as their blocks have them; NULL if none. */
    const uint64_t *changed;
    /* Memory that it holds beyond its codecs and its tables. */
    uint64_t held_bytes;
};

varve_status rewrite_blocks(struct rewrite *rewrite, struct rewrite_input *input,
                            const struct section *section, const struct block_rewriter *rewriter,
                            varve_error *err);
