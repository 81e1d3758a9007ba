/* Rewrites a text section by merging the inputs' dictionaries. A full block of postings whose span
 * loses no row is copied as it is; the survivors of other blocks are gathered into new ones. */
#include "compaction/rewriters/chunks.h"
#include "compaction/rewriters/terms.h"
#include "io/format/text/bound.h"
#include "io/format/text/chunks.h"
#include "io/format/text/writer.h"

/* Few postings have more positions than this, so one copy of a fixed size usually serves. */
#define GAPS_AT_ONCE 8
_Static_assert(GAPS_AT_ONCE <= KERNEL_WRITE_SLACK, "copies pass the end of the gaps");

/* If the average length changes by more, even clean blocks are decoded for the sake of new bounds.
 */
#define MOST_SLOPE_RATIO 1.1F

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
    size_t size = (positions.total + KERNEL_WRITE_SLACK) * sizeof(uint32_t);
    uint32_t *gaps = (void *)buffer_reserve(&merge->gaps, size);
    if (!gaps || !buffer_reserve(&merge->writer.postings.gaps, size))
        return fail_memory(err);
    block_positions_read_gaps(&positions, gaps);
    return VARVE_OK;
}

/* The postings of a block that have yet to be gathered. */
struct remainder {
    const uint32_t *rows;
    const uint32_t *end;
    const uint32_t *extras;
    const uint32_t *gaps;
};

/* Every posting is written, and only a kept one is counted: no branch could predict which those
 * are. It stops once the writer's block is full. */
static void gather_postings(struct postings_writer *writer, const struct term_source *source,
                            struct remainder *rest)
{
    const struct row_map map = *source->map;
    const struct length_table lengths = text_section_of(source->section)->lengths;
    struct remainder at = *rest;
    uint32_t count = writer->count;
    size_t gap_count = BUFFER_COUNT(&writer->gaps, uint32_t);
    uint32_t *gaps = writer->has_positions ? BUFFER_ITEMS(&writer->gaps, uint32_t) : NULL;
    for (; at.rows < at.end && count < POSTING_BLOCK; at.rows++, at.extras++) {
        uint32_t row = *at.rows;
        size_t frequency = (size_t)*at.extras + 1;
        bool is_kept = row_map_keeps(&map, row);
        writer->extras[count] = *at.extras;
        writer->rows[count] = row_map_place(&map, row);
        writer->lengths[count] = length_of(lengths, row);
        count += is_kept;
        if (!gaps)
            continue;
        for (size_t done = 0; done < frequency; done += GAPS_AT_ONCE)
            memcpy(gaps + gap_count + done, at.gaps + done, GAPS_AT_ONCE * sizeof *gaps);
        at.gaps += frequency;
        gap_count += frequency * is_kept;
    }
    writer->count = count;
    writer->gaps.size = gap_count * sizeof *gaps;
    *rest = at;
}

static varve_status gather_block(struct text_merge *merge, const struct term_source *source,
                                 const struct posting_block *block, varve_error *err)
{
    struct postings_writer *writer = &merge->writer.postings;
    uint32_t extras[POSTING_ARRAY];
    kernels->unpack(block->extras, block->frequency_width, block->count, extras);
    if (writer->has_positions)
        TRY(read_gaps(merge, source, block, err));
    struct remainder rest = {block->rows, block->rows + block->count, extras,
                             BUFFER_ITEMS(&merge->gaps, uint32_t)};
    while (rest.rows < rest.end) {
        gather_postings(writer, source, &rest);
        if (writer->count == POSTING_BLOCK)
            TRY(postings_writer_flush(writer, err));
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

static bool bounds_stay_tight(const struct section *section, float slope)
{
    const struct text_footer *footer = &text_section_of(section)->footer;
    float own = bm25_slope(footer->tokens, footer->present_rows);
    return GREATER(own, slope) <= LESSER(own, slope) * MOST_SLOPE_RATIO;
}

static varve_status write_terms(struct text_merge *merge, varve_error *err)
{
    struct term_merge terms;
    TRY(term_merge_start(&terms, merge->rewrite, merge->sections, err));
    for (uint32_t i = 0; i < merge->rewrite->input_count; i++) {
        terms.storage[i].map = merge->maps[i];
        if (merge->sections[i] &&
            bounds_stay_tight(merge->sections[i], merge->writer.postings.slope))
            terms.storage[i].copies_to = &merge->writer.postings;
    }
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
