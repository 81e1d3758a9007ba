/* Lays entries out in runs, a leaf at a time. Encoding and rewriting both go through it. */
#pragma once

#include "io/format/codes/codes.h"
#include "io/format/envelope/sink.h"

struct codes_writer {
    struct sink *sink;
    struct codes_footer footer;
    /* Entries, one after another, that do not fill a block yet. */
    uint32_t *waiting;
    uint32_t waiting_count;
    struct buffer leaves;
    struct buffer ends;
};

/* It counts the footer's entries and runs itself. */
varve_status codes_writer_open(struct codes_writer *writer, struct codes_footer footer,
                               struct sink *sink, varve_error *err);
void codes_writer_clear(struct codes_writer *writer);

/* The caller fills this in, and then calls codes_writer_add. */
static inline uint32_t *codes_writer_entry(const struct codes_writer *writer)
{
    return writer->waiting + (size_t)writer->waiting_count * writer->footer.entry_words;
}

varve_status codes_writer_add(struct codes_writer *writer, varve_error *err);
/* Copies a full block as it is, but for its labels. */
varve_status codes_writer_add_block(struct codes_writer *writer, struct run block,
                                    const uint32_t *labels, varve_error *err);
/* Leaves ascend. One with no entries is left out. */
varve_status codes_writer_end_leaf(struct codes_writer *writer, uint32_t leaf, varve_error *err);
/* With no entries, it writes nothing. */
varve_status codes_writer_finish(struct codes_writer *writer, varve_error *err);
