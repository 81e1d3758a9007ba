/* Rewrites a text section by merging the inputs' dictionaries. A full block of postings whose span
 * loses no row is copied as it is; the survivors of other blocks are gathered into new ones. */
#include "compaction/rewriters/chunks.h"
#include "compaction/rewriters/terms.h"
#include "io/format/text/chunks.h"
#include "io/format/text/writer.h"

struct text_merge {
    struct rewrite *rewrite;
    const struct section *const *sections;
    struct text_writer writer;
    /* For each input, where the rows of its postings go. In a chunked field, those are chunks. */
    const struct row_map *maps[MOST_REWRITE_INPUTS];
    struct chunk_maps chunks;
    /* Of uint32_t: one block's position gaps. */
    struct buffer gaps;
};

static void text_merge_clear(struct text_merge *merge)
{
    text_writer_clear(&merge->writer);
    chunk_maps_clear(&merge->chunks);
    buffer_clear(&merge->gaps);
}

static varve_status afford(const struct text_merge *merge, uint64_t more_bytes, varve_error *err)
{
    return rewrite_afford(merge->rewrite,
                          merge->chunks.bytes + text_writer_bytes(&merge->writer) +
                              merge->gaps.capacity + more_bytes,
                          err);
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
            if (row_map_keeps(&input->map, row))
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

static varve_status read_gaps(struct text_merge *merge, const struct term_source *source,
                              const struct posting_block *block, varve_error *err)
{
    struct block_positions positions;
    if (!block_positions_open(&positions, block))
        return fail_section(err, source->section);
    /* They are held as read, as gathered, and as packed again. */
    TRY(afford(merge, 3 * sizeof(uint32_t) * positions.total, err));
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
    const struct row_map *map = source->map;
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
                              const struct posting_block *block, bool is_last, varve_error *err)
{
    struct text_merge *merge = context;
    const struct row_map *map = source->map;
    uint32_t first = block->rows[0];
    uint32_t last = block->rows[block->count - 1];
    uint32_t kept = row_map_count(map, first, last);
    /* A short block is worth keeping only if it has no others to join. */
    bool is_whole = block->count == POSTING_BLOCK || (is_last && merge->writer.postings.count == 0);
    if (is_whole && kept == last - first + 1)
        return postings_writer_copy(&merge->writer.postings, block, row_map_place(map, first),
                                    is_last, text_section_of(source->section)->lengths, err);
    return kept > 0 ? gather_block(merge, source, block, err) : VARVE_OK;
}

static varve_status write_terms(struct text_merge *merge, varve_error *err)
{
    struct term_merge terms;
    TRY(term_merge_start(&terms, merge->rewrite, merge->sections, err));
    for (uint32_t i = 0; i < merge->rewrite->input_count; i++)
        terms.storage[i].map = merge->maps[i];
    while (terms.least_count > 0) {
        TRY(term_merge_each_block(&terms, add_block, merge, err));
        TRY(text_writer_end_term(&merge->writer, term_merge_term(&terms), err));
        TRY(afford(merge, 0, err));
        TRY(term_merge_next(&terms, err));
    }
    return VARVE_OK;
}

varve_status text_rewrite(struct rewrite *rewrite, const struct field *field,
                          const struct section *const *sections, struct sink *sink,
                          varve_error *err)
{
    SCOPED(text_merge) merge = {.rewrite = rewrite, .sections = sections};
    if (field->chunked)
        TRY(chunk_maps_open(&merge.chunks, rewrite, sections, err));
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        merge.maps[i] = field->chunked ? &merge.chunks.maps[i] : &rewrite->inputs[i].map;
    uint32_t greatest = greatest_entry(&merge, field);
    if (greatest == 0)
        return VARVE_OK;
    text_writer_start(&merge.writer, field, greatest, sink);
    if (field->chunked)
        TRY(write_chunk_counts(&merge, err));
    TRY(write_lengths(&merge, field, err));
    TRY(write_terms(&merge, err));
    return text_writer_finish(&merge.writer, err);
}
