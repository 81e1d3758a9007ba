/* Stored documents: blocks of them, each one zstd frame. docs/format/store.md. */
#pragma once

#include "io/format/blocks/row_blocks.h"

/* A fetch decompresses one block, so this trades the time of a hit against size on disk. */
#define STORE_BLOCK_BYTES (8 * KIB)

extern const struct representation_ops store_representation;

/* Keeps the last block that it read. It must be reset before any segment that it has read closes.
 */
struct store_reader {
    struct ZSTD_DCtx_s *context;
    const struct section *section;
    struct row_block block;
    struct buffer plain;
    /* At the document of `next_row`. */
    struct cursor in;
    uint32_t next_row;
};

/* The document lasts until the reader's next call. Ascending rows are the fast way. */
varve_status store_reader_get(struct store_reader *reader, const struct section *section,
                              uint32_t row, struct bytes *document, varve_error *err);
void store_reader_reset(struct store_reader *reader);
void store_reader_clear(struct store_reader *reader);

/* A block's size once decompressed; past any limit if the block is malformed. */
uint64_t store_block_plain_bytes(const struct row_block *block);
