#include "io/format/store/writer.h"

#include <zstd.h>

#include "io/format/segment/build.h"

/* On blocks this small, higher levels cost far more time than they save space. */
#define COMPRESSION_LEVEL 1

static varve_status open_compressor(struct store_compressor *compressor, varve_error *err)
{
    compressor->context = ZSTD_createCCtx();
    if (!compressor->context)
        return fail_memory(err);
    ZSTD_CCtx_setParameter(compressor->context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    /* Queries do not check the envelope, and a damaged document must never be returned. */
    ZSTD_CCtx_setParameter(compressor->context, ZSTD_c_checksumFlag, 1);
    return VARVE_OK;
}

varve_status store_compress(struct store_compressor *compressor, struct bytes plain,
                            struct buffer *out, varve_error *err)
{
    if (!compressor->context)
        TRY(open_compressor(compressor, err));
    size_t room = ZSTD_compressBound(plain.size);
    uint8_t *frame = buffer_reserve(out, room);
    if (!frame)
        return fail_memory(err);
    size_t size = ZSTD_compress2(compressor->context, frame, room, plain.data, plain.size);
    /* With room for the worst case, only an allocation can fail. */
    if (ZSTD_isError(size))
        return fail_memory(err);
    out->size += size;
    return VARVE_OK;
}

void store_compressor_clear(struct store_compressor *compressor)
{
    ZSTD_freeCCtx(TAKE(compressor->context));
}

varve_status store_writer_write_block(struct store_writer *writer, varve_error *err)
{
    TRY(store_compress(&writer->compressor, buffer_contents(&writer->plain),
                       &writer->blocks.sink->buffer, err));
    return row_blocks_writer_end_block(&writer->blocks, writer->waiting_rows, err);
}

varve_status store_writer_flush(struct store_writer *writer, varve_error *err)
{
    if (writer->waiting_rows == 0)
        return VARVE_OK;
    TRY(buffer_check(&writer->plain, err));
    TRY(writer->take_block(writer, err));
    buffer_reset(&writer->plain);
    writer->waiting_rows = 0;
    return VARVE_OK;
}

varve_status store_writer_add(struct store_writer *writer, struct bytes document, varve_error *err)
{
    /* A large document gets a block to itself, so that fetching its neighbours stays cheap. */
    if (document.size > STORE_BLOCK_BYTES)
        TRY(store_writer_flush(writer, err));
    buffer_sized(&writer->plain, document);
    writer->waiting_rows++;
    return writer->plain.size >= STORE_BLOCK_BYTES ? store_writer_flush(writer, err) : VARVE_OK;
}

void store_writer_clear(struct store_writer *writer)
{
    store_compressor_clear(&writer->compressor);
    buffer_clear(&writer->plain);
    row_blocks_writer_clear(&writer->blocks);
}

varve_status store_build(const struct batch *batch, const struct field *field, struct sink *sink,
                         varve_error *err)
{
    (void)field;
    SCOPED(store_writer) writer = store_writer_to(sink);
    struct batch_values values = batch_values_of(batch, &batch->stored);
    uint32_t row = 0;
    struct bytes document;
    while (batch_values_next(&values, &row, &document))
        TRY(store_writer_add(&writer, document, err));
    TRY(store_writer_flush(&writer, err));
    return row_blocks_writer_finish(&writer.blocks, err);
}
