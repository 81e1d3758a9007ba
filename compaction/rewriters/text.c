/* Rewrites a text section by merging the inputs' dictionaries. A full block of postings whose span
 * loses no row is copied as it is; the survivors of other blocks are gathered into new ones. */
#include "compaction/rewrite.h"
#include "io/format/text/writer.h"

struct text_source {
    struct rewrite_input *input;
    const struct section *section;
    struct length_table lengths;
    struct term_cursor cursor;
    /* Of the cursor's term; it settles most comparisons. */
    uint64_t prefix;
};

struct text_merge {
    struct rewrite *rewrite;
    /* Those that have terms left, in the order of the inputs. */
    struct text_source *sources[MOST_REWRITE_INPUTS];
    uint32_t source_count;
    struct text_source storage[MOST_REWRITE_INPUTS];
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

static varve_status read_gaps(struct text_merge *merge, const struct text_source *source,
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

static varve_status gather_block(struct text_merge *merge, const struct text_source *source,
                                 const struct posting_block *block, varve_error *err)
{
    struct postings_writer *writer = &merge->writer.postings;
    const struct row_map *map = &source->input->map;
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
        TRY(postings_writer_add(writer, row_map_place(map, row), frequency,
                                length_of(source->lengths, row), err));
    }
    return VARVE_OK;
}

static varve_status add_block(struct text_merge *merge, const struct text_source *source,
                              const struct posting_block *block, varve_error *err)
{
    const struct row_map *map = &source->input->map;
    uint32_t first = block->rows[0];
    uint32_t last = block->rows[block->count - 1];
    uint32_t kept = row_map_count(map, first, last);
    if (block->count == POSTING_BLOCK && kept == last - first + 1)
        return postings_writer_copy(&merge->writer.postings, block, row_map_place(map, first),
                                    source->lengths, err);
    return kept > 0 ? gather_block(merge, source, block, err) : VARVE_OK;
}

static varve_status add_postings(struct text_merge *merge, const struct text_source *source,
                                 varve_error *err)
{
    TRY(rewrite_reach(merge->rewrite, source->input, source->cursor.info.postings, err));
    struct postings postings;
    if (!postings_open(&postings, &source->cursor.info, source->section->rows))
        return fail_section(err, source->section);
    for (uint32_t index = 0; index < postings.block_count; index++) {
        struct posting_block block;
        if (!postings_read_block(&postings, index, &block))
            return fail_section(err, source->section);
        TRY(add_block(merge, source, &block, err));
    }
    return VARVE_OK;
}

static int compare_terms(const struct text_source *a, const struct text_source *b)
{
    if (a->prefix != b->prefix)
        return ORDER(a->prefix, b->prefix);
    return bytes_compare(term_cursor_term(&a->cursor), term_cursor_term(&b->cursor));
}

/* The sources that stand at the least term, in the order of the inputs. */
static uint32_t find_least(const struct text_merge *merge, struct text_source **least)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < merge->source_count; i++) {
        int order = count > 0 ? compare_terms(merge->sources[i], least[0]) : 0;
        count = order < 0 ? 0 : count;
        if (order <= 0)
            least[count++] = merge->sources[i];
    }
    return count;
}

/* Follows a move of the source's cursor. */
static varve_status settle(struct text_merge *merge, struct text_source *source, varve_error *err)
{
    if (!source->cursor.at_end) {
        source->prefix = bytes_sort_prefix(term_cursor_term(&source->cursor));
        return VARVE_OK;
    }
    uint32_t left = 0;
    for (uint32_t i = 0; i < merge->source_count; i++)
        if (merge->sources[i] != source)
            merge->sources[left++] = merge->sources[i];
    merge->source_count = left;
    return source->cursor.damaged ? fail_section(err, source->section) : VARVE_OK;
}

static varve_status add_source(struct text_merge *merge, uint32_t number,
                               const struct section *section, varve_error *err)
{
    struct text_source *source = &merge->storage[number];
    source->input = &merge->rewrite->inputs[number];
    source->section = section;
    source->lengths = text_section_of(section)->lengths;
    merge->sources[merge->source_count++] = source;
    term_cursor_seek(&source->cursor, section, bytes_of(""));
    return settle(merge, source, err);
}

static varve_status merge_least_term(struct text_merge *merge, varve_error *err)
{
    struct text_source *least[MOST_REWRITE_INPUTS];
    uint32_t count = find_least(merge, least);
    for (uint32_t i = 0; i < count; i++)
        TRY(add_postings(merge, least[i], err));
    TRY(text_writer_end_term(&merge->writer, term_cursor_term(&least[0]->cursor), err));
    for (uint32_t i = 0; i < count; i++) {
        term_cursor_next(&least[i]->cursor);
        TRY(settle(merge, least[i], err));
    }
    return VARVE_OK;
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
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        if (sections[i])
            TRY(add_source(&merge, i, sections[i], err));
    while (merge.source_count > 0)
        TRY(merge_least_term(&merge, err));
    return text_writer_finish(&merge.writer, err);
}
