#include "io/format/store/store.h"

#include <zstd.h>

#include "io/format/document/document.h"

#define LARGEST_BLOCK_BYTES (MAX_STORED_BYTES + MAX_VARINT_BYTES)
/* A frame spends at least four bytes on each 128 KiB. */
#define GREATEST_RATIO (ZSTD_BLOCKSIZE_MAX / 4)
#define KEPT_PLAIN_BYTES (8 * STORE_BLOCK_BYTES)

uint64_t store_block_plain_bytes(const struct row_block *block)
{
    uint64_t size = ZSTD_getFrameContentSize(block->bytes.data, block->bytes.size);
    bool is_possible = size <= LARGEST_BLOCK_BYTES && size / GREATEST_RATIO <= block->bytes.size;
    return is_possible ? size : UINT64_MAX;
}

/* The frame has a checksum, but the table that says which rows it holds has none that a query
 * checks. If that table is damaged, this keeps a row from getting its neighbour's document. */
static bool holds_exactly(struct bytes plain, uint32_t rows)
{
    struct cursor in = cursor_over(plain);
    for (uint32_t i = 0; i < rows && !in.failed; i++)
        cursor_sized(&in);
    return cursor_finished(&in);
}

static varve_status load_block(struct store_reader *reader, const struct section *section,
                               uint32_t row, varve_error *err)
{
    store_reader_reset(reader);
    TRY(row_blocks_find(section, row, &reader->block, err));
    uint64_t size = store_block_plain_bytes(&reader->block);
    if (size > LARGEST_BLOCK_BYTES)
        return fail_section(err, section);
    if (!reader->context)
        reader->context = ZSTD_createDCtx();
    uint8_t *plain = buffer_reserve(&reader->plain, size);
    if (!reader->context || !plain)
        return fail_memory(err);
    struct bytes frame = reader->block.bytes;
    if (ZSTD_decompressDCtx(reader->context, plain, size, frame.data, frame.size) != size ||
        !holds_exactly(bytes_at(plain, size), reader->block.rows))
        return fail_section(err, section);
    reader->plain.size = size;
    reader->section = section;
    reader->next_row = UINT32_MAX;
    return VARVE_OK;
}

varve_status store_reader_get(struct store_reader *reader, const struct section *section,
                              uint32_t row, struct bytes *document, varve_error *err)
{
    if (reader->section != section || row - reader->block.first_row >= reader->block.rows)
        TRY(load_block(reader, section, row, err));
    if (row < reader->next_row) {
        reader->in = cursor_over(buffer_contents(&reader->plain));
        reader->next_row = reader->block.first_row;
    }
    for (; reader->next_row < row && !reader->in.failed; reader->next_row++)
        cursor_sized(&reader->in);
    *document = cursor_sized(&reader->in);
    reader->next_row++;
    return reader->in.failed ? fail_section(err, section) : VARVE_OK;
}

void store_reader_reset(struct store_reader *reader)
{
    reader->section = NULL;
    if (reader->plain.capacity > KEPT_PLAIN_BYTES)
        buffer_clear(&reader->plain);
    buffer_reset(&reader->plain);
}

void store_reader_clear(struct store_reader *reader)
{
    ZSTD_freeDCtx(reader->context);
    buffer_clear(&reader->plain);
    *reader = (struct store_reader){0};
}

static bool store_applies(const struct schema *schema, const struct field *field)
{
    return field->number == schema->key;
}

static varve_status store_verify(const struct section *section, const uint64_t *live,
                                 varve_error *err)
{
    (void)live;
    SCOPED(store_reader) reader = {0};
    for (uint32_t row = 0; row < section->rows; row++) {
        struct bytes document;
        TRY(store_reader_get(&reader, section, row, &document, err));
        if (!document_is_sound(document))
            return fail_section(err, section);
    }
    return VARVE_OK;
}

const struct representation_ops store_representation = {
    .name = "store",
    .applies = store_applies,
    .decoded_size = sizeof(struct row_blocks),
    .open = row_blocks_open,
    .verify = store_verify,
};
