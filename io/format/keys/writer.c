#include "io/format/keys/writer.h"

#include "io/format/segment/build.h"

/* With five bits of one word set for each key, about one absent key in a hundred gets past. */
#define BLOOM_BITS_PER_KEY 12

static struct key_table_shape shape_for(uint32_t rows)
{
    return (struct key_table_shape){
        .bloom_words = (uint32_t)divide_up((uint64_t)rows * BLOOM_BITS_PER_KEY, 64),
        .slot_count = rows + rows / 4 + 1,
        .row_mask = key_row_mask(rows),
    };
}

uint64_t keys_writer_bytes(uint32_t rows)
{
    struct key_table_shape shape = shape_for(rows);
    uint64_t words = shape.bloom_words + divide_up(rows, KEY_GROUP_ROWS);
    return words * sizeof(uint64_t) + shape.slot_count * sizeof(uint32_t);
}

varve_status keys_writer_start(struct keys_writer *writer, struct sink *sink, uint32_t rows,
                               varve_error *err)
{
    *writer =
        (struct keys_writer){.sink = sink, .start = sink_size(sink), .shape = shape_for(rows)};
    writer->bloom = calloc(writer->shape.bloom_words, sizeof *writer->bloom);
    writer->slots = calloc(writer->shape.slot_count, sizeof *writer->slots);
    return writer->bloom && writer->slots ? VARVE_OK : fail_memory(err);
}

varve_status keys_writer_add_dead(struct keys_writer *writer, const struct key_entry *entry,
                                  varve_error *err)
{
    if (writer->next_row++ % KEY_GROUP_ROWS == 0)
        buffer_u64(&writer->group_offsets, sink_size(writer->sink) - writer->start);
    key_entry_encode(entry, &writer->sink->buffer);
    return sink_settle(writer->sink, err);
}

varve_status keys_writer_add(struct keys_writer *writer, const struct key_entry *entry,
                             uint64_t hash, varve_error *err)
{
    const struct key_table_shape *shape = &writer->shape;
    writer->bloom[key_bloom_word(shape, hash)] |= key_bloom_bits(hash);
    uint32_t slot = key_first_slot(shape, hash);
    while (writer->slots[slot] != 0)
        slot = key_next_slot(shape, slot);
    writer->slots[slot] = key_fingerprint(shape, hash) | (writer->next_row + 1);
    return keys_writer_add_dead(writer, entry, err);
}

varve_status keys_writer_finish(struct keys_writer *writer, varve_error *err)
{
    struct sink *sink = writer->sink;
    const struct key_table_shape *shape = &writer->shape;
    TRY(sink_write_buffer(sink, &writer->group_offsets, err));
    TRY(sink_write(sink, bytes_at(writer->bloom, shape->bloom_words * sizeof(uint64_t)), err));
    TRY(sink_write(sink, bytes_at(writer->slots, shape->slot_count * sizeof(uint32_t)), err));
    buffer_u32(&sink->buffer, shape->bloom_words);
    buffer_u32(&sink->buffer, shape->slot_count);
    return sink_settle(sink, err);
}

void keys_writer_clear(struct keys_writer *writer)
{
    buffer_clear(&writer->group_offsets);
    free(TAKE(writer->bloom));
    free(TAKE(writer->slots));
}

varve_status keys_build(const struct batch *batch, const struct field *field, struct sink *sink,
                        varve_error *err)
{
    (void)field;
    SCOPED(keys_writer) writer = {0};
    TRY(keys_writer_start(&writer, sink, batch->rows, err));
    for (uint32_t number = 0; number < batch_count(batch); number++) {
        const struct batch_document *document = batch_document(batch, number);
        struct key_entry entry = batch_key(batch, number);
        if (!document->cancelled)
            TRY(keys_writer_add(&writer, &entry, document->key_hash, err));
    }
    return keys_writer_finish(&writer, err);
}
