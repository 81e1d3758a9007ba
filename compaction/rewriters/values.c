/* Rewrites a keyword column's postings: the inputs' own, less the rows that overlays have changed,
 * merged with what the overlays say of those rows. */
#include "compaction/rewriters/terms.h"

#include "io/format/values/writer.h"

struct values_merge {
    struct rewrite *rewrite;
    struct text_writer writer;
    uint64_t *changed[MOST_REWRITE_INPUTS];
    /* Of struct numbered_string, with the output's rows: the overlays' values. */
    struct buffer entries;
    /* Those that have the value at hand, and are not yet written. */
    size_t next_entry;
    size_t end_entry;
    struct arena arena;
};

#define ENTRIES(merge) BUFFER_ITEMS(&(merge)->entries, struct numbered_string)
#define ENTRY_COUNT(merge) BUFFER_COUNT(&(merge)->entries, struct numbered_string)

static void values_merge_clear(struct values_merge *merge)
{
    text_writer_clear(&merge->writer);
    for (uint32_t i = 0; i < merge->rewrite->input_count; i++)
        free(merge->changed[i]);
    buffer_clear(&merge->entries);
    arena_clear(&merge->arena);
}

static varve_status gather_overlays(struct values_merge *merge, uint32_t number,
                                    const struct field *field, varve_error *err)
{
    const struct rewrite_input *input = &merge->rewrite->inputs[number];
    TRY(rewrite_changed_rows(input, field, false, &merge->changed[number], err));
    if (!merge->changed[number])
        return VARVE_OK;
    struct column_source source = rewrite_input_column(input, field);
    struct column_cursor *cursor = column_cursor_new(&merge->arena, &source);
    if (!cursor)
        return fail_memory(err);
    for (uint32_t row = 0; row < source.rows; row++) {
        if (!bitmap_get(merge->changed[number], row) || !row_map_keeps(&input->map, row))
            continue;
        struct row_values values = column_cursor_get(cursor, row);
        for (uint32_t i = 0; i < values.count; i++)
            value_entries_add(&merge->entries, row_value(values, i).string,
                              row_map_place(&input->map, row));
        /* Sorting them takes as much again. */
        TRY(rewrite_afford(merge->rewrite, 2 * merge->entries.capacity, err));
    }
    return column_cursor_check(cursor, err);
}

static varve_status add_entries_before(struct values_merge *merge, uint32_t row, varve_error *err)
{
    for (; merge->next_entry < merge->end_entry && ENTRIES(merge)[merge->next_entry].number < row;
         merge->next_entry++)
        TRY(values_writer_add(&merge->writer, ENTRIES(merge)[merge->next_entry].number, err));
    return VARVE_OK;
}

static varve_status add_block(void *context, const struct term_source *source,
                              const struct posting_block *block, bool is_last, varve_error *err)
{
    (void)is_last;
    struct values_merge *merge = context;
    const struct row_map *map = &source->input->map;
    const uint64_t *changed = merge->changed[source->input - merge->rewrite->inputs];
    for (uint32_t i = 0; i < block->count; i++) {
        uint32_t row = block->rows[i];
        if (!row_map_keeps(map, row) || (changed && bitmap_get(changed, row)))
            continue;
        TRY(add_entries_before(merge, row_map_place(map, row), err));
        TRY(values_writer_add(&merge->writer, row_map_place(map, row), err));
    }
    return VARVE_OK;
}

static varve_status merge_least_value(struct values_merge *merge, struct term_merge *terms,
                                      varve_error *err)
{
    bool has_entry = merge->next_entry < ENTRY_COUNT(merge);
    struct bytes value =
        has_entry ? numbered_string_bytes(&ENTRIES(merge)[merge->next_entry]) : bytes_of("");
    bool has_term =
        terms->least_count > 0 && (!has_entry || bytes_compare(term_merge_term(terms), value) <= 0);
    if (has_term)
        value = term_merge_term(terms);
    while (merge->end_entry < ENTRY_COUNT(merge) &&
           bytes_equal(numbered_string_bytes(&ENTRIES(merge)[merge->end_entry]), value))
        merge->end_entry++;

    term_merge_announce(terms, merge->end_entry - merge->next_entry, &merge->writer.postings);
    if (has_term)
        TRY(term_merge_each_block(terms, add_block, merge, err));
    TRY(add_entries_before(merge, NO_MORE_ROWS, err));
    TRY(text_writer_end_term(&merge->writer, value, err));
    TRY(rewrite_afford(merge->rewrite, merge->entries.capacity + text_writer_bytes(&merge->writer),
                       err));
    return has_term ? term_merge_next(terms, err) : VARVE_OK;
}

varve_status values_rewrite(struct rewrite *rewrite, const struct field *field,
                            const struct section *const *sections, struct sink *sink,
                            varve_error *err)
{
    SCOPED(values_merge) merge = {.rewrite = rewrite};
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        TRY(gather_overlays(&merge, i, field, err));
    TRY(value_entries_sort(&merge.entries, err));

    struct term_merge terms;
    TRY(term_merge_start(&terms, rewrite, sections, bytes_of(""), err));
    values_writer_start(&merge.writer, field, rewrite->rows, sink);
    while (terms.least_count > 0 || merge.next_entry < ENTRY_COUNT(&merge))
        TRY(merge_least_value(&merge, &terms, err));
    return text_writer_finish(&merge.writer, err);
}
