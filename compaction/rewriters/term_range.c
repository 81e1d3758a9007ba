#include "compaction/rewriters/term_range.h"

#include "compaction/rewriters/terms.h"
#include "io/format/text/bound.h"

/* Few postings have more positions than this, so one copy of a fixed size usually serves. */
#define GAPS_AT_ONCE 8
_Static_assert(GAPS_AT_ONCE <= KERNEL_WRITE_SLACK, "copies pass the end of the gaps");

/* If the average length changes by more, even clean blocks are decoded for the sake of new bounds.
 */
#define MOST_SLOPE_RATIO 1.1F

struct range_merge {
    const struct term_range *range;
    /* Of uint32_t: one block's position gaps. */
    struct buffer gaps;
};

static void range_merge_clear(struct range_merge *merge)
{
    buffer_clear(&merge->gaps);
}

static varve_status afford(const struct range_merge *merge, uint64_t more_bytes, varve_error *err)
{
    const struct term_range *range = merge->range;
    return rewrite_afford(range->rewrite,
                          range->held_bytes + text_writer_bytes(range->writer) +
                              merge->gaps.capacity + more_bytes,
                          err);
}

static varve_status read_gaps(struct range_merge *merge, const struct term_source *source,
                              const struct posting_block *block, varve_error *err)
{
    struct block_positions positions;
    if (!block_positions_open(&positions, block))
        return fail_section(err, source->section);
    /* They are held as read, as gathered, and as packed again. */
    TRY(afford(merge, 3 * sizeof(uint32_t) * positions.total, err));
    size_t size = (positions.total + KERNEL_WRITE_SLACK) * sizeof(uint32_t);
    uint32_t *gaps = (void *)buffer_reserve(&merge->gaps, size);
    if (!gaps || !buffer_reserve(&merge->range->writer->postings.gaps, size))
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

static varve_status gather_block(struct range_merge *merge, const struct term_source *source,
                                 const struct posting_block *block, varve_error *err)
{
    struct postings_writer *writer = &merge->range->writer->postings;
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
    struct range_merge *merge = context;
    const struct row_map *map = source->map;
    uint32_t first = block->rows[0];
    uint32_t last = block->rows[block->count - 1];
    uint32_t kept = row_map_count(map, first, last);
    /* A short block is worth keeping only if it has no others to join. */
    bool is_whole =
        block->count == POSTING_BLOCK || (is_last && merge->range->writer->postings.count == 0);
    if (is_whole && kept == last - first + 1)
        return postings_writer_copy(&merge->range->writer->postings, block,
                                    row_map_place(map, first), is_last,
                                    text_section_of(source->section)->lengths, err);
    return kept > 0 ? gather_block(merge, source, block, err) : VARVE_OK;
}

static bool bounds_stay_tight(const struct section *section, float slope)
{
    const struct text_footer *footer = &text_section_of(section)->footer;
    float own = bm25_slope(footer->tokens, footer->present_rows);
    return GREATER(own, slope) <= LESSER(own, slope) * MOST_SLOPE_RATIO;
}

static bool is_within(const struct term_merge *terms, struct bytes until)
{
    return terms->least_count > 0 &&
           (!until.data || bytes_compare(term_merge_term(terms), until) < 0);
}

varve_status term_range_write(const struct term_range *range, varve_error *err)
{
    SCOPED(range_merge) merge = {.range = range};
    struct postings_writer *postings = &range->writer->postings;
    struct term_merge terms;
    TRY(term_merge_start(&terms, range->rewrite, range->sections, range->from, err));
    for (uint32_t i = 0; i < range->rewrite->input_count; i++) {
        terms.storage[i].map = range->maps[i];
        if (range->sections[i] && bounds_stay_tight(range->sections[i], postings->slope))
            terms.storage[i].copies_to = postings;
    }
    while (is_within(&terms, range->until)) {
        term_merge_announce(&terms, 0, postings);
        TRY(term_merge_each_block(&terms, add_block, &merge, err));
        TRY(text_writer_end_term(range->writer, term_merge_term(&terms), err));
        TRY(afford(&merge, 0, err));
        TRY(term_merge_next(&terms, err));
    }
    return VARVE_OK;
}
