#include "io/format/values/writer.h"

#include "io/format/segment/build.h"

varve_status value_entries_sort(struct buffer *entries, varve_error *err)
{
    TRY(buffer_check(entries, err));
    struct numbered_string *items = BUFFER_ITEMS(entries, struct numbered_string);
    TRY(sort_strings(items, BUFFER_COUNT(entries, struct numbered_string), err));
    size_t kept = 0;
    for (size_t i = 0; i < BUFFER_COUNT(entries, struct numbered_string); i++)
        if (kept == 0 || items[kept - 1].number != items[i].number ||
            numbered_string_compare(&items[kept - 1], &items[i]) != 0)
            items[kept++] = items[i];
    entries->size = kept * sizeof *items;
    return VARVE_OK;
}

void values_writer_start(struct text_writer *writer, const struct field *field, uint32_t rows,
                         struct sink *sink)
{
    text_writer_start(writer, field, 0, sink);
    writer->postings.section_rows = rows;
    text_writer_end_lengths(writer);
}

varve_status values_build(const struct batch *batch, const struct field *field, struct sink *sink,
                          varve_error *err)
{
    SCOPED(buffer) entries = {0};
    struct batch_values values = batch_values_of(batch, &batch->fields[field->number]);
    uint32_t row = 0;
    struct bytes value;
    while (batch_values_next(&values, &row, &value))
        value_entries_add(&entries, value, row);
    TRY(value_entries_sort(&entries, err));

    SCOPED(text_writer) writer;
    values_writer_start(&writer, field, batch->rows, sink);
    const struct numbered_string *items = BUFFER_ITEMS(&entries, struct numbered_string);
    size_t count = BUFFER_COUNT(&entries, struct numbered_string);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && numbered_string_compare(&items[first], &items[end]) == 0)
            end++;
        postings_writer_expect(&writer.postings, end - first);
        for (size_t i = first; i < end; i++)
            TRY(values_writer_add(&writer, items[i].number, err));
        TRY(text_writer_end_term(&writer, numbered_string_bytes(&items[first]), err));
    }
    return text_writer_finish(&writer, err);
}
