#include "compaction/rewriters/terms.h"

/* A term goes without its bitmap rather than take more of the budget than one such share. */
#define BITMAP_SHARES 8

static int compare_terms(const struct term_source *a, const struct term_source *b)
{
    if (a->prefix != b->prefix)
        return ORDER(a->prefix, b->prefix);
    return bytes_compare(term_cursor_term(&a->cursor), term_cursor_term(&b->cursor));
}

static void find_least(struct term_merge *merge)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < merge->source_count; i++) {
        int order = count > 0 ? compare_terms(merge->sources[i], merge->least[0]) : 0;
        count = order < 0 ? 0 : count;
        if (order <= 0)
            merge->least[count++] = merge->sources[i];
    }
    merge->least_count = count;
}

/* Follows a move of the source's cursor. */
static varve_status settle(struct term_merge *merge, struct term_source *source, varve_error *err)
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

varve_status term_merge_start(struct term_merge *merge, struct rewrite *rewrite,
                              const struct section *const *sections, struct bytes from,
                              varve_error *err)
{
    merge->rewrite = rewrite;
    merge->source_count = 0;
    for (uint32_t i = 0; i < rewrite->input_count; i++) {
        if (!sections[i])
            continue;
        struct term_source *source = &merge->storage[i];
        source->input = &rewrite->inputs[i];
        source->section = sections[i];
        source->map = &source->input->map;
        source->copies_to = NULL;
        merge->sources[merge->source_count++] = source;
        term_cursor_seek(&source->cursor, sections[i], from);
        TRY(settle(merge, source, err));
    }
    find_least(merge);
    return VARVE_OK;
}

varve_status term_merge_next(struct term_merge *merge, varve_error *err)
{
    for (uint32_t i = 0; i < merge->least_count; i++) {
        term_cursor_next(&merge->least[i]->cursor);
        TRY(settle(merge, merge->least[i], err));
    }
    find_least(merge);
    return VARVE_OK;
}

void term_merge_announce(const struct term_merge *merge, uint64_t more_rows,
                         struct postings_writer *writer)
{
    uint64_t rows = more_rows;
    for (uint32_t i = 0; i < merge->least_count; i++)
        rows += merge->least[i]->cursor.info.rows;
    if (writer->section_rows / 8 <= merge->rewrite->budget.spare_bytes / BITMAP_SHARES)
        postings_writer_expect(writer, rows);
}

/* The skip table shows it, so the block itself need not be read. */
static bool spans_only_dead_rows(const struct postings *postings, uint32_t index,
                                 const struct row_map *map)
{
    if (!map->kept || !postings->last_rows)
        return false;
    uint32_t first = index > 0 ? u32_at(postings->last_rows, index - 1) + 1 : 0;
    uint32_t last = u32_at(postings->last_rows, index);
    return first <= last && last < postings->segment_rows && row_map_count(map, first, last) == 0;
}

static bool is_clean(const struct encoded_block *block, const struct row_map *map)
{
    return row_map_count(map, block->first_row, block->last_row) ==
           block->last_row - block->first_row + 1;
}

static varve_status each_block_of(struct term_merge *merge, const struct term_source *source,
                                  posting_block_visitor *visit, void *context, varve_error *err)
{
    struct postings postings;
    if (!postings_open(&postings, &source->cursor.info, source->cursor.segment_rows))
        return fail_section(err, source->section);
    for (uint32_t index = 0; index < postings.block_count; index++) {
        struct bytes bytes = postings_block_bytes(&postings, index);
        if (spans_only_dead_rows(&postings, index, source->map)) {
            TRY(rewrite_skip(merge->rewrite, source->input, bytes, err));
            continue;
        }
        TRY(rewrite_reach(merge->rewrite, source->input, bytes, err));
        struct encoded_block encoded;
        bool is_copied = source->copies_to && postings_peek_block(&postings, index, &encoded) &&
                         is_clean(&encoded, source->map);
        struct posting_block block;
        if ((!is_copied || postings_writer_needs_rows(source->copies_to)) &&
            !postings_read_block(&postings, index, &block))
            return fail_section(err, source->section);
        if (is_copied) {
            TRY(postings_writer_copy_encoded(source->copies_to, &encoded, block.rows,
                                             row_map_place(source->map, encoded.first_row), err));
            continue;
        }
        bool is_last =
            index + 1 == postings.block_count && source == merge->least[merge->least_count - 1];
        TRY(visit(context, source, &block, is_last, err));
    }
    return VARVE_OK;
}

varve_status term_merge_each_block(struct term_merge *merge, posting_block_visitor *visit,
                                   void *context, varve_error *err)
{
    for (uint32_t i = 0; i < merge->least_count; i++)
        TRY(each_block_of(merge, merge->least[i], visit, context, err));
    return VARVE_OK;
}
