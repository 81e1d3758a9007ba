/* Writes stored documents, one row after another. */
#pragma once

#include "io/format/store/store.h"

struct store_compressor {
    struct ZSTD_CCtx_s *context;
};

/* Appends one block's frame. */
varve_status store_compress(struct store_compressor *compressor, struct bytes plain,
                            struct buffer *out, varve_error *err);
void store_compressor_clear(struct store_compressor *compressor);

struct store_writer {
    struct row_blocks_writer blocks;
    struct store_compressor compressor;
    struct buffer plain;
    uint32_t waiting_rows;
    /* Called when those two make a whole block. */
    varve_status (*take_block)(struct store_writer *writer, varve_error *err);
};

/* The usual `take_block`. */
varve_status store_writer_write_block(struct store_writer *writer, varve_error *err);

static inline struct store_writer store_writer_to(struct sink *sink)
{
    return (struct store_writer){.blocks = row_blocks_writer_to(sink),
                                 .take_block = store_writer_write_block};
}

varve_status store_writer_add(struct store_writer *writer, struct bytes document, varve_error *err);
/* Ends the block that is being filled, if any. */
varve_status store_writer_flush(struct store_writer *writer, varve_error *err);
void store_writer_clear(struct store_writer *writer);
