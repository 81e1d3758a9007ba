/* Writes stored documents, one row after another. */
#pragma once

#include "io/format/store/store.h"

struct store_writer {
    struct row_blocks_writer blocks;
    struct ZSTD_CCtx_s *context;
    struct buffer plain;
    uint32_t waiting_rows;
};

static inline struct store_writer store_writer_to(struct sink *sink)
{
    return (struct store_writer){.blocks = row_blocks_writer_to(sink)};
}

varve_status store_writer_add(struct store_writer *writer, struct bytes document, varve_error *err);
/* Ends the block that is being filled, if any. */
varve_status store_writer_flush(struct store_writer *writer, varve_error *err);
void store_writer_clear(struct store_writer *writer);
