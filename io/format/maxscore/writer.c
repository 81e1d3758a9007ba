#include "io/format/maxscore/writer.h"

#include "io/simd/pack.h"

void maxscore_writer_start(struct maxscore_writer *writer, const struct field *field,
                           struct sink *sink)
{
    *writer = (struct maxscore_writer){.sink = sink,
                                       .encoding = field->vector.encoding,
                                       .section_start = sink_size(sink),
                                       .list_start = sink_size(sink)};
}

static void write_records(struct maxscore_writer *writer, struct buffer *out)
{
    uint32_t gaps[MAXSCORE_BLOCK];
    for (uint32_t i = 1; i < writer->count; i++)
        gaps[i - 1] = writer->records[i] - writer->records[i - 1] - 1;
    unsigned width = pack_width(gaps, writer->count - 1);
    buffer_u8(out, (uint8_t)(writer->count - 1));
    buffer_u8(out, (uint8_t)width);
    buffer_varint(out, writer->records[0] - writer->next_record);
    pack_values(out, gaps, writer->count - 1, width);
}

/* Returns the greatest weight. */
static float write_codes(const struct maxscore_writer *writer, struct buffer *out)
{
    uint32_t bits[MAXSCORE_BLOCK];
    float maximum = 0;
    for (uint32_t i = 0; i < writer->count; i++) {
        float weight = coded_weight_value(writer->encoding, writer->weights[i]);
        maximum = GREATER(maximum, weight);
        bits[i] = writer->weights[i].bits;
    }
    pack_values(out, bits, writer->count, weight_bits(writer->encoding));
    return maximum;
}

static void write_runs(const struct maxscore_writer *writer, struct buffer *out)
{
    const struct coded_weight *end = writer->weights + writer->count;
    for (const struct coded_weight *first = writer->weights; first < end;) {
        const struct coded_weight *next = first + 1;
        while (next < end && next->minimum == first->minimum && next->scale == first->scale)
            next++;
        buffer_u8(out, (uint8_t)((next - first - 1) | (first->scale != 0 ? RUN_HAS_SCALE : 0)));
        BUFFER_PUSH(out, first->minimum);
        if (first->scale != 0)
            BUFFER_PUSH(out, first->scale);
        first = next;
    }
}

varve_status maxscore_writer_flush(struct maxscore_writer *writer, varve_error *err)
{
    if (writer->count == 0)
        return VARVE_OK;
    struct buffer *out = &writer->sink->buffer;
    write_records(writer, out);
    float maximum = write_codes(writer, out);
    if (weights_are_scaled(writer->encoding))
        write_runs(writer, out);

    uint64_t end = sink_size(writer->sink) - writer->list_start;
    if (end > UINT32_MAX)
        return fail(err, VARVE_LIMIT,
                    "one dimension's postings would pass 4 GiB, the limit for a segment");
    uint32_t last = writer->records[writer->count - 1];
    buffer_u32(&writer->last_records, last);
    buffer_u32(&writer->block_ends, (uint32_t)end);
    BUFFER_PUSH(&writer->maxima, maximum);
    writer->next_record = last + 1;
    writer->count = 0;
    return sink_settle(writer->sink, err);
}

varve_status maxscore_writer_end_list(struct maxscore_writer *writer, uint32_t dimension,
                                      varve_error *err)
{
    TRY(maxscore_writer_flush(writer, err));
    if (writer->next_record == 0)
        return VARVE_OK;
    struct sink *sink = writer->sink;
    uint32_t block_count = (uint32_t)BUFFER_COUNT(&writer->last_records, uint32_t);
    struct buffer *tables[] = {&writer->last_records, &writer->block_ends, &writer->maxima};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        TRY(sink_write_buffer(sink, tables[i], err));
        buffer_reset(tables[i]);
    }
    buffer_u32(&sink->buffer, block_count);
    writer->list_start = sink_size(sink);
    writer->next_record = 0;
    buffer_u32(&writer->dimensions, dimension);
    buffer_u64(&writer->list_ends, writer->list_start - writer->section_start);
    return sink_settle(sink, err);
}

varve_status maxscore_writer_finish(struct maxscore_writer *writer, uint32_t records,
                                    varve_error *err)
{
    struct maxscore_footer footer = {records,
                                     (uint32_t)BUFFER_COUNT(&writer->dimensions, uint32_t)};
    TRY(sink_write_buffer(writer->sink, &writer->dimensions, err));
    TRY(sink_write_buffer(writer->sink, &writer->list_ends, err));
    return footer.dimension_count > 0
               ? sink_write(writer->sink, bytes_at(&footer, sizeof footer), err)
               : VARVE_OK;
}

void maxscore_writer_clear(struct maxscore_writer *writer)
{
    buffer_clear(&writer->dimensions);
    buffer_clear(&writer->list_ends);
    buffer_clear(&writer->last_records);
    buffer_clear(&writer->block_ends);
    buffer_clear(&writer->maxima);
}
