/* Writes one term's postings after another. Only the block that is being filled, and the term's
 * skip table, are held in memory. */
#pragma once

#include "io/format/envelope/sink.h"
#include "io/format/text/postings.h"

/* What a bound is made from: the least, over some postings, of three numbers. */
struct least_costs {
    float inverse_frequency;
    float length_per_frequency;
    float cost;
};

struct postings_writer {
    struct sink *sink;
    bool has_positions;
    /* For a section that has an order: a block is packed in groups if that is smaller. */
    bool may_group;
    /* The slope at which the bounds are exact. */
    float slope;
    /* How many rows the postings number. */
    uint32_t section_rows;

    uint64_t term_start;
    uint32_t term_rows;
    /* One past the last row of the blocks written so far. */
    uint32_t next_row;
    struct least_costs term_costs;
    struct buffer last_rows;
    struct buffer block_ends;
    struct buffer bounds;
    /* Empty unless the term may turn out common. */
    struct buffer bitmap;

    /* The block that is being filled. Callers append to these arrays, and to `gaps`. */
    uint32_t count;
    uint32_t rows[POSTING_ARRAY];
    uint32_t extras[POSTING_ARRAY];
    uint32_t lengths[POSTING_ARRAY];
    /* Of uint32_t: each position less the one before it in its row, less one. */
    struct buffer gaps;
};

struct written_term {
    uint32_t rows;
    bool has_skips;
    uint64_t size;
};

/* Before a term's first posting: it has at most so many. Without this it gets no bitmap. */
void postings_writer_expect(struct postings_writer *writer, uint64_t most_rows);

static inline bool postings_writer_needs_rows(const struct postings_writer *writer)
{
    return writer->bitmap.size > 0;
}

/* Ends the block that is being filled, if any. */
varve_status postings_writer_flush(struct postings_writer *writer, varve_error *err);

/* Adds a posting whose positions are already in `gaps`. `length` is its row's. */
static inline varve_status postings_writer_add(struct postings_writer *writer, uint32_t row,
                                               uint32_t frequency, uint32_t length,
                                               varve_error *err)
{
    writer->rows[writer->count] = row;
    writer->extras[writer->count] = frequency - 1;
    writer->lengths[writer->count] = length;
    return ++writer->count == POSTING_BLOCK ? postings_writer_flush(writer, err) : VARVE_OK;
}

/* Appends a block as it is encoded, with every row moved by the same distance. `lengths` is the
 * table that the block's own rows refer to. With `is_last`, the term ends with it. */
varve_status postings_writer_copy(struct postings_writer *writer, const struct posting_block *block,
                                  uint32_t first_row, bool is_last, struct length_table lengths,
                                  varve_error *err);

/* The same, but its bound stays too: that is safe, and tight if the slope is much the same. `rows`
 * are the block's own, and are read only if the writer needs rows. */
varve_status postings_writer_copy_encoded(struct postings_writer *writer,
                                          const struct encoded_block *block, const uint32_t *rows,
                                          uint32_t first_row, varve_error *err);

/* With no postings it writes nothing, and `term->rows` is 0. */
varve_status postings_writer_end_term(struct postings_writer *writer, struct written_term *term,
                                      varve_error *err);
void postings_writer_clear(struct postings_writer *writer);
