/* Sorts a keyword column's values with their rows, and writes them as postings. */
#pragma once

#include "io/format/text/writer.h"
#include "io/format/values/values.h"

struct value_entry {
    uint64_t prefix;
    const uint8_t *data;
    uint32_t size;
    uint32_t row;
};

static inline struct bytes value_entry_bytes(const struct value_entry *entry)
{
    return bytes_at(entry->data, entry->size);
}

/* `entries` holds struct value_entry, and borrows each value. */
static inline void value_entries_add(struct buffer *entries, struct bytes value, uint32_t row)
{
    struct value_entry entry = {bytes_sort_prefix(value), value.data, (uint32_t)value.size, row};
    if (value_has_postings(value))
        BUFFER_PUSH(entries, entry);
}

/* By value and then row, with no repeats. */
varve_status value_entries_sort(struct buffer *entries, varve_error *err);

/* Each value's rows then go to values_writer_add, and the value to text_writer_end_term. */
void values_writer_start(struct text_writer *writer, const struct field *field, struct sink *sink);

static inline varve_status values_writer_add(struct text_writer *writer, uint32_t row,
                                             varve_error *err)
{
    return postings_writer_add(&writer->postings, row, 1, 0, err);
}
