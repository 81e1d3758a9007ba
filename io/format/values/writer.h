/* Sorts a keyword column's values with their rows, and writes them as postings. */
#pragma once

#include "io/base/string_sort.h"
#include "io/format/text/writer.h"
#include "io/format/values/values.h"

/* `entries` holds struct numbered_string, each a borrowed value with its row. */
static inline void value_entries_add(struct buffer *entries, struct bytes value, uint32_t row)
{
    struct numbered_string entry = numbered_string_of(value, row);
    if (value_has_postings(value))
        BUFFER_PUSH(entries, entry);
}

/* By value and then row, with no repeats. */
varve_status value_entries_sort(struct buffer *entries, varve_error *err);

/* Each value's rows then go to values_writer_add, and the value to text_writer_end_term. */
void values_writer_start(struct text_writer *writer, const struct field *field, uint32_t rows,
                         struct sink *sink);

static inline varve_status values_writer_add(struct text_writer *writer, uint32_t row,
                                             varve_error *err)
{
    return postings_writer_add(&writer->postings, row, 1, 0, err);
}
