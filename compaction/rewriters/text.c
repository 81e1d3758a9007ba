/* Rewrites a text section: its chunk counts, its lengths, and then its terms. */
#include "compaction/rewriters/item_maps.h"
#include "compaction/rewriters/term_queue.h"
#include "compaction/rewriters/text_order.h"

#include "io/format/text/chunks.h"
#include "io/format/text/writer.h"

struct text_merge {
    struct rewrite *rewrite;
    const struct section *const *sections;
    struct text_writer writer;
    /* For each input, where the rows of its postings go. In a chunked field, those are chunks. */
    const struct row_map *maps[MOST_REWRITE_INPUTS];
    struct item_maps rows;
    struct item_maps places;
    struct item_maps chunks;
};

static void text_merge_clear(struct text_merge *merge)
{
    text_writer_clear(&merge->writer);
    item_maps_clear(&merge->places);
    item_maps_clear(&merge->chunks);
}

static uint32_t entry_of(const struct section *section, uint32_t row)
{
    return section ? length_entry(text_section_of(section)->lengths, row) : 0;
}

/* An input that lacks the field has no chunks, but its rows still need their lengths. */
static uint32_t count_lengths(const struct text_merge *merge, const struct field *field,
                              uint32_t input)
{
    if (merge->sections[input])
        return text_section_of(merge->sections[input])->rows;
    return field->chunked ? 0 : merge->rewrite->inputs[input].segment->rows;
}

static uint32_t greatest_entry(const struct text_merge *merge, const struct field *field)
{
    uint32_t greatest = 0;
    for (uint32_t i = 0; i < merge->rewrite->input_count; i++)
        for (uint32_t row = 0, rows = count_lengths(merge, field, i); row < rows; row++)
            if (row_map_keeps(merge->maps[i], row))
                greatest = GREATER(greatest, entry_of(merge->sections[i], row));
    return greatest;
}

static varve_status write_chunk_counts(struct text_merge *merge, varve_error *err)
{
    for (uint32_t i = 0; i < merge->rewrite->input_count; i++) {
        const struct rewrite_input *input = &merge->rewrite->inputs[i];
        const struct section *section = merge->sections[i];
        for (uint32_t row = 0; row < input->segment->rows; row++) {
            uint32_t count =
                section ? chunks_start(section, row + 1) - chunks_start(section, row) : 0;
            if (row_map_keeps(&merge->places.maps[i], row))
                TRY(text_writer_add_chunks(&merge->writer, count, err));
        }
    }
    return VARVE_OK;
}

static varve_status write_lengths(struct text_merge *merge, const struct field *field,
                                  varve_error *err)
{
    for (uint32_t i = 0; i < merge->rewrite->input_count; i++)
        for (uint32_t row = 0, rows = count_lengths(merge, field, i); row < rows; row++)
            if (row_map_keeps(merge->maps[i], row))
                TRY(text_writer_add_length(&merge->writer, entry_of(merge->sections[i], row), err));
    text_writer_end_lengths(&merge->writer);
    return VARVE_OK;
}

varve_status text_rewrite(struct rewrite *rewrite, const struct field *field,
                          const struct section *const *sections, struct sink *sink,
                          varve_error *err)
{
    const struct new_order *order = rewrite_new_order(rewrite, field);
    if (order)
        return text_rewrite_in_order(rewrite, sections[0], order, sink, err);
    SCOPED(text_merge) merge = {.rewrite = rewrite, .sections = sections};
    item_maps_of_rows(&merge.rows, rewrite);
    TRY(item_maps_of_places(&merge.places, &merge.rows, rewrite, field, err));
    if (field->chunked)
        TRY(item_maps_of_chunks(&merge.chunks, &merge.places, rewrite, field, err));
    const struct item_maps *numbered = field->chunked ? &merge.chunks : &merge.places;
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        merge.maps[i] = &numbered->maps[i];
    uint32_t greatest = greatest_entry(&merge, field);
    if (greatest == 0)
        return VARVE_OK;
    text_writer_start(&merge.writer, field, greatest, sink);
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        merge.writer.postings.may_group |= segment_order(rewrite->inputs[i].segment, field) != NULL;
    if (field->chunked)
        TRY(write_chunk_counts(&merge, err));
    TRY(write_lengths(&merge, field, err));
    struct term_range all = {.rewrite = rewrite,
                             .sections = sections,
                             .maps = merge.maps,
                             .writer = &merge.writer,
                             .held_bytes = numbered->bytes,
                             .from = bytes_of("")};
    TRY(term_queue_write(&all, err));
    return text_writer_finish(&merge.writer, err);
}
