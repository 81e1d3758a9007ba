/* Writes a MaxScore section, one dimension after another in ascending order. It holds one block,
 * one skip table, and the table of dimensions. */
#pragma once

#include "io/format/envelope/sink.h"
#include "io/format/maxscore/maxscore.h"

struct maxscore_writer {
    struct sink *sink;
    enum vector_encoding encoding;
    uint64_t section_start;
    struct buffer dimensions;
    struct buffer list_ends;

    uint64_t list_start;
    /* One past the last record of the list's blocks so far. */
    uint32_t next_record;
    struct buffer last_records;
    struct buffer block_ends;
    struct buffer maxima;

    /* The block that is being filled. Callers append to it, and flush it when it is full. */
    uint32_t count;
    uint32_t records[MAXSCORE_BLOCK];
    struct coded_weight weights[MAXSCORE_BLOCK];
};

void maxscore_writer_start(struct maxscore_writer *writer, const struct field *field,
                           struct sink *sink);
varve_status maxscore_writer_flush(struct maxscore_writer *writer, varve_error *err);
/* Names the dimension whose postings have just been given; with none, it is left out. */
varve_status maxscore_writer_end_list(struct maxscore_writer *writer, uint32_t dimension,
                                      varve_error *err);
/* With no postings at all it writes nothing. */
varve_status maxscore_writer_finish(struct maxscore_writer *writer, uint32_t records,
                                    varve_error *err);
void maxscore_writer_clear(struct maxscore_writer *writer);

static inline uint64_t maxscore_writer_bytes(const struct maxscore_writer *writer)
{
    return writer->dimensions.capacity + writer->list_ends.capacity +
           writer->last_records.capacity + writer->block_ends.capacity + writer->maxima.capacity;
}
