#include "io/format/text/writer.h"

#include <inttypes.h>

/* A search looks its terms up in every segment, and in a small one does little else. So a small
 * section spends some bytes on shorter runs and on a filter. */
#define MOST_SMALL_ROWS 32768
#define MOST_SMALL_TOKENS 2000000
#define SMALL_RUN_TERMS 8

void text_writer_start(struct text_writer *writer, const struct field *field,
                       uint32_t greatest_entry, struct sink *sink)
{
    *writer = (struct text_writer){.postings = {.sink = sink, .has_positions = field->positions}};
    writer->footer.length_shift = (greatest_entry > UINT8_MAX) + (greatest_entry > UINT16_MAX);
}

varve_status text_writer_add_chunks(struct text_writer *writer, uint32_t count, varve_error *err)
{
    if (count > MAX_SEGMENT_ROWS - writer->footer.chunk_count)
        return fail(err, VARVE_LIMIT,
                    "one segment cannot hold more than %" PRIu32 " chunks of a field",
                    MAX_SEGMENT_ROWS);
    writer->footer.chunk_count += count;
    buffer_u32(&writer->postings.sink->buffer, writer->footer.chunk_count);
    return sink_settle(writer->postings.sink, err);
}

varve_status text_writer_add_length(struct text_writer *writer, uint32_t entry, varve_error *err)
{
    writer->postings.section_rows++;
    writer->footer.present_rows += entry != 0;
    writer->footer.tokens += entry - (entry != 0);
    buffer_append(&writer->postings.sink->buffer, &entry, (size_t)1 << writer->footer.length_shift);
    return sink_settle(writer->postings.sink, err);
}

void text_writer_end_lengths(struct text_writer *writer)
{
    writer->runs_start = sink_size(writer->postings.sink);
    writer->postings.slope = bm25_slope(writer->footer.tokens, writer->footer.present_rows);
    bool is_small = writer->postings.section_rows <= MOST_SMALL_ROWS &&
                    writer->footer.tokens <= MOST_SMALL_TOKENS;
    writer->footer.run_terms = is_small ? SMALL_RUN_TERMS : MOST_RUN_TERMS;
    term_filter_start(&writer->filter, is_small ? writer->footer.tokens : 0);
}

static varve_status end_run(struct text_writer *writer, varve_error *err)
{
    if (writer->term_count == 0)
        return VARVE_OK;
    struct sink *sink = writer->postings.sink;
    buffer_u64(&writer->run_offsets, sink_size(sink) - writer->runs_start);
    buffer_varint(&sink->buffer, writer->term_count - 1);
    buffer_varint(&sink->buffer, writer->postings_bytes);
    TRY(sink_write_buffer(sink, &writer->terms, err));
    buffer_reset(&writer->terms);
    writer->footer.run_count++;
    writer->term_count = 0;
    writer->postings_bytes = 0;
    writer->previous_size = 0;
    return VARVE_OK;
}

varve_status text_writer_end_term(struct text_writer *writer, struct bytes term, varve_error *err)
{
    struct written_term written;
    TRY(postings_writer_end_term(&writer->postings, &written, err));
    if (written.rows == 0)
        return VARVE_OK;
    term_filter_add(&writer->filter, term);
    if (writer->term_count == 0)
        buffer_u64(&writer->run_prefixes, bytes_sort_prefix(term));
    size_t shared = shared_prefix(term, bytes_at(writer->previous, writer->previous_size));
    buffer_varint(&writer->terms, shared);
    buffer_sized(&writer->terms, bytes_from(term, shared));
    buffer_varint(&writer->terms, (uint64_t)written.rows << 1 | written.has_skips);
    buffer_varint(&writer->terms, written.size);
    memcpy(writer->previous, term.data, term.size);
    writer->previous_size = (uint32_t)term.size;
    writer->postings_bytes += written.size;
    return ++writer->term_count == writer->footer.run_terms ? end_run(writer, err) : VARVE_OK;
}

void text_writer_start_part(struct text_writer *part, const struct text_writer *whole,
                            struct sink *sink)
{
    *part = (struct text_writer){.postings = {.sink = sink,
                                              .has_positions = whole->postings.has_positions,
                                              .may_group = whole->postings.may_group,
                                              .slope = whole->postings.slope,
                                              .section_rows = whole->postings.section_rows}};
    part->footer.run_terms = whole->footer.run_terms;
    term_filter_start(&part->filter, whole->filter.most_terms);
}

varve_status text_writer_add_part(struct text_writer *writer, struct text_writer *part,
                                  varve_error *err)
{
    TRY(end_run(writer, err));
    TRY(end_run(part, err));
    TRY(buffer_check(&part->run_offsets, err));
    uint64_t start = sink_size(writer->postings.sink) - writer->runs_start;
    for (uint32_t run = 0; run < part->footer.run_count; run++)
        buffer_u64(&writer->run_offsets, start + u64_at(part->run_offsets.data, run));
    buffer_concat(&writer->run_prefixes, &part->run_prefixes);
    term_filter_join(&writer->filter, &part->filter);
    writer->footer.run_count += part->footer.run_count;
    return sink_write_buffer(writer->postings.sink, &part->postings.sink->buffer, err);
}

varve_status text_writer_finish(struct text_writer *writer, varve_error *err)
{
    struct sink *sink = writer->postings.sink;
    TRY(end_run(writer, err));
    TRY(sink_write_buffer(sink, &writer->run_prefixes, err));
    TRY(sink_write_buffer(sink, &writer->run_offsets, err));
    writer->footer.filter_words = term_filter_finish(&writer->filter);
    TRY(sink_write_buffer(sink, &writer->filter.words, err));
    BUFFER_PUSH(&sink->buffer, writer->footer);
    return sink_settle(sink, err);
}

void text_writer_clear(struct text_writer *writer)
{
    postings_writer_clear(&writer->postings);
    buffer_clear(&writer->run_prefixes);
    buffer_clear(&writer->run_offsets);
    buffer_clear(&writer->filter.words);
    buffer_clear(&writer->terms);
}
