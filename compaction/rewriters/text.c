/* Rewrites a text section by merging the inputs' dictionaries. A full block of postings whose span
 * loses no row is copied as it is; the survivors of other blocks are gathered into new ones. */
#include "compaction/rewriters/terms.h"
#include "io/format/text/writer.h"

struct text_merge {
    struct rewrite *rewrite;
    struct text_writer writer;
    /* Of uint32_t: one block's position gaps. */
    struct buffer gaps;
};

static void text_merge_clear(struct text_merge *merge)
{
    text_writer_clear(&merge->writer);
    buffer_clear(&merge->gaps);
}

static uint32_t entry_of(const struct section *section, uint32_t row)
{
    return section ? length_entry(text_section_of(section)->lengths, row) : 0;
}

static uint32_t greatest_entry(const struct rewrite *rewrite, const struct section *const *sections)
{
    uint32_t greatest = 0;
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        for (uint32_t row = 0; sections[i] && row < sections[i]->rows; row++)
            if (row_map_keeps(&rewrite->inputs[i].map, row))
                greatest = GREATER(greatest, entry_of(sections[i], row));
    return greatest;
}

static varve_status write_lengths(struct text_merge *merge, const struct section *const *sections,
                                  varve_error *err)
{
    for (uint32_t i = 0; i < merge->rewrite->input_count; i++) {
        const struct rewrite_input *input = &merge->rewrite->inputs[i];
        for (uint32_t row = 0; row < input->segment->rows; row++)
            if (row_map_keeps(&input->map, row))
                TRY(text_writer_add_length(&merge->writer, entry_of(sections[i], row), err));
    }
    text_writer_end_lengths(&merge->writer);
    return VARVE_OK;
}

static varve_status read_gaps(struct text_merge *merge, const struct term_source *source,
                              const struct posting_block *block, varve_error *err)
{
    struct block_positions positions;
    if (!block_positions_open(&positions, block))
        return fail_section(err, source->section);
    uint32_t *gaps =
        (void *)buffer_reserve(&merge->gaps, (positions.total + KERNEL_WRITE_SLACK) * sizeof *gaps);
    if (!gaps)
        return fail_memory(err);
    block_positions_read_gaps(&positions, gaps);
    return VARVE_OK;
}

static varve_status gather_block(struct text_merge *merge, const struct term_source *source,
                                 const struct posting_block *block, varve_error *err)
{
    struct postings_writer *writer = &merge->writer.postings;
    const struct row_map *map = &source->input->map;
    struct length_table lengths = text_section_of(source->section)->lengths;
    uint32_t extras[POSTING_ARRAY];
    kernels->unpack(block->extras, block->frequency_width, block->count, extras);
    if (writer->has_positions)
        TRY(read_gaps(merge, source, block, err));
    size_t gaps_done = 0;
    for (uint32_t i = 0; i < block->count; i++) {
        uint32_t row = block->rows[i];
        uint32_t frequency = extras[i] + 1;
        gaps_done += frequency;
        if (!row_map_keeps(map, row))
            continue;
        if (writer->has_positions)
            buffer_append(&writer->gaps,
                          BUFFER_ITEMS(&merge->gaps, uint32_t) + gaps_done - frequency,
                          frequency * sizeof(uint32_t));
        TRY(postings_writer_add(writer, row_map_place(map, row), frequency, length_of(lengths, row),
                                err));
    }
    return VARVE_OK;
}

static varve_status add_block(void *context, const struct term_source *source,
                              const struct posting_block *block, varve_error *err)
{
    struct text_merge *merge = context;
    const struct row_map *map = &source->input->map;
    uint32_t first = block->rows[0];
    uint32_t last = block->rows[block->count - 1];
    uint32_t kept = row_map_count(map, first, last);
    if (block->count == POSTING_BLOCK && kept == last - first + 1)
        return postings_writer_copy(&merge->writer.postings, block, row_map_place(map, first),
                                    text_section_of(source->section)->lengths, err);
    return kept > 0 ? gather_block(merge, source, block, err) : VARVE_OK;
}

varve_status text_rewrite(struct rewrite *rewrite, const struct field *field,
                          const struct section *const *sections, struct sink *sink,
                          varve_error *err)
{
    uint32_t greatest = greatest_entry(rewrite, sections);
    if (greatest == 0)
        return VARVE_OK;
    SCOPED(text_merge) merge = {.rewrite = rewrite};
    text_writer_start(&merge.writer, field, greatest, sink);
    TRY(write_lengths(&merge, sections, err));
    struct term_merge terms;
    TRY(term_merge_start(&terms, rewrite, sections, err));
    while (terms.least_count > 0) {
        TRY(term_merge_each_block(&terms, add_block, &merge, err));
        TRY(text_writer_end_term(&merge.writer, term_merge_term(&terms), err));
        TRY(term_merge_next(&terms, err));
    }
    return text_writer_finish(&merge.writer, err);
}
