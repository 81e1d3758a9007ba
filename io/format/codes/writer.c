#include "io/format/codes/writer.h"

varve_status codes_writer_open(struct codes_writer *writer, struct codes_footer footer,
                               struct sink *sink, varve_error *err)
{
    footer.entries = 0;
    footer.runs = 0;
    *writer = (struct codes_writer){.sink = sink, .footer = footer};
    writer->waiting = malloc(sizeof(uint32_t) * BLOCK_ENTRIES * footer.entry_words);
    return writer->waiting ? VARVE_OK : fail_memory(err);
}

void codes_writer_clear(struct codes_writer *writer)
{
    free(TAKE(writer->waiting));
    buffer_clear(&writer->leaves);
    buffer_clear(&writer->ends);
}

static varve_status write_waiting(struct codes_writer *writer, varve_error *err)
{
    uint32_t count = writer->waiting_count;
    uint32_t words = writer->footer.entry_words;
    size_t size = sizeof(uint32_t) * count * words;
    uint8_t *block = buffer_reserve(&writer->sink->buffer, size);
    if (!block)
        return fail_memory(err);
    for (uint32_t place = 0; place < count; place++)
        run_write(block, count, words, place, writer->waiting + (size_t)place * words);
    writer->sink->buffer.size += size;
    writer->footer.entries += count;
    writer->waiting_count = 0;
    return sink_settle(writer->sink, err);
}

varve_status codes_writer_add(struct codes_writer *writer, varve_error *err)
{
    return ++writer->waiting_count == BLOCK_ENTRIES ? write_waiting(writer, err) : VARVE_OK;
}

varve_status codes_writer_add_block(struct codes_writer *writer, struct run block,
                                    const uint32_t *labels, varve_error *err)
{
    size_t label_bytes = BLOCK_ENTRIES * sizeof *labels;
    buffer_append(&writer->sink->buffer, labels, label_bytes);
    writer->footer.entries += BLOCK_ENTRIES;
    return sink_write(writer->sink, bytes_from(run_bytes(block), label_bytes), err);
}

varve_status codes_writer_end_leaf(struct codes_writer *writer, uint32_t leaf, varve_error *err)
{
    if (writer->waiting_count > 0)
        TRY(write_waiting(writer, err));
    uint32_t runs = writer->footer.runs;
    if (writer->footer.entries == (runs > 0 ? u32_at(writer->ends.data, runs - 1) : 0))
        return VARVE_OK;
    buffer_u32(&writer->leaves, leaf);
    buffer_u32(&writer->ends, writer->footer.entries);
    writer->footer.runs++;
    return buffer_check(&writer->ends, err);
}

varve_status codes_writer_finish(struct codes_writer *writer, varve_error *err)
{
    if (writer->footer.entries == 0)
        return VARVE_OK;
    TRY(sink_write_buffer(writer->sink, &writer->leaves, err));
    TRY(sink_write_buffer(writer->sink, &writer->ends, err));
    return sink_write(writer->sink, bytes_at(&writer->footer, sizeof writer->footer), err);
}
