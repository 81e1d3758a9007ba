#include "io/format/values/writer.h"

#include "io/format/segment/build.h"

static int compare_values(const struct value_entry *a, const struct value_entry *b)
{
    if (a->prefix != b->prefix)
        return ORDER(a->prefix, b->prefix);
    if (a->size <= sizeof a->prefix && b->size <= sizeof b->prefix)
        return ORDER(a->size, b->size);
    return bytes_compare(value_entry_bytes(a), value_entry_bytes(b));
}

static int compare_entries(const void *left, const void *right)
{
    const struct value_entry *a = left;
    const struct value_entry *b = right;
    int order = compare_values(a, b);
    return order != 0 ? order : ORDER(a->row, b->row);
}

varve_status value_entries_sort(struct buffer *entries, varve_error *err)
{
    TRY(buffer_check(entries, err));
    buffer_sort(entries, sizeof(struct value_entry), compare_entries);
    struct value_entry *items = BUFFER_ITEMS(entries, struct value_entry);
    size_t kept = 0;
    for (size_t i = 0; i < BUFFER_COUNT(entries, struct value_entry); i++)
        if (kept == 0 || items[kept - 1].row != items[i].row ||
            compare_values(&items[kept - 1], &items[i]) != 0)
            items[kept++] = items[i];
    entries->size = kept * sizeof *items;
    return VARVE_OK;
}

void values_writer_start(struct text_writer *writer, const struct field *field, struct sink *sink)
{
    text_writer_start(writer, field, 0, sink);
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
    values_writer_start(&writer, field, sink);
    const struct value_entry *items = BUFFER_ITEMS(&entries, struct value_entry);
    size_t count = BUFFER_COUNT(&entries, struct value_entry);
    for (size_t i = 0; i < count; i++) {
        TRY(values_writer_add(&writer, items[i].row, err));
        if (i + 1 == count || compare_values(&items[i], &items[i + 1]) != 0)
            TRY(text_writer_end_term(&writer, value_entry_bytes(&items[i]), err));
    }
    return text_writer_finish(&writer, err);
}
