/* Writes a text section: first, in a chunked field, every row's number of chunks; then every row's
 * or chunk's length; then each term in order of its bytes. */
#pragma once

#include "io/format/text/postings_writer.h"
#include "io/format/text/term_filter.h"
#include "io/format/text/text.h"

struct text_writer {
    struct postings_writer postings;
    struct text_footer footer;
    uint64_t runs_start;
    struct buffer run_prefixes;
    struct buffer run_offsets;
    struct term_filter filter;

    /* The run that is being filled. */
    struct buffer terms;
    uint32_t term_count;
    uint64_t postings_bytes;
    uint32_t previous_size;
    uint8_t previous[MAX_TERM_BYTES];
};

/* An entry is a row's token count plus one, or 0 where the field is missing. */
void text_writer_start(struct text_writer *writer, const struct field *field,
                       uint32_t greatest_entry, struct sink *sink);
varve_status text_writer_add_chunks(struct text_writer *writer, uint32_t count, varve_error *err);
varve_status text_writer_add_length(struct text_writer *writer, uint32_t entry, varve_error *err);
void text_writer_end_lengths(struct text_writer *writer);

/* Names the term whose postings have just gone to `writer->postings`; with none, it is left out. */
varve_status text_writer_end_term(struct text_writer *writer, struct bytes term, varve_error *err);
/* A part holds only terms, in a sink that keeps everything. Adding it puts them after the writer's
 * own. */
void text_writer_start_part(struct text_writer *part, const struct text_writer *whole,
                            struct sink *sink);
varve_status text_writer_add_part(struct text_writer *writer, struct text_writer *part,
                                  varve_error *err);
varve_status text_writer_finish(struct text_writer *writer, varve_error *err);
void text_writer_clear(struct text_writer *writer);

/* The memory that its tables and its block of postings take. */
static inline uint64_t text_writer_bytes(const struct text_writer *writer)
{
    const struct postings_writer *postings = &writer->postings;
    return writer->run_prefixes.capacity + writer->run_offsets.capacity +
           writer->filter.words.capacity + postings->last_rows.capacity +
           postings->block_ends.capacity + postings->bounds.capacity + postings->bitmap.capacity +
           postings->gaps.capacity;
}
