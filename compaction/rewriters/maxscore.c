/* Rewrites a MaxScore section. Records get their new numbers; each weight keeps its bits, its scale
 * and its minimum, so no rewrite changes a score. */
#include "compaction/rewriters/item_maps.h"
#include "io/format/maxscore/writer.h"

#define NO_DIMENSION UINT64_MAX

struct maxscore_merge {
    struct rewrite *rewrite;
    const struct section *const *sections;
    struct item_maps records;
    /* Each input's place in its table of dimensions. */
    uint32_t next[MOST_REWRITE_INPUTS];
    struct maxscore_writer writer;
};

static void maxscore_merge_clear(struct maxscore_merge *merge)
{
    item_maps_clear(&merge->records);
    maxscore_writer_clear(&merge->writer);
}

static uint64_t dimension_of(const struct maxscore_merge *merge, uint32_t input)
{
    const struct maxscore *index =
        merge->sections[input] ? maxscore_of(merge->sections[input]) : NULL;
    return index && merge->next[input] < index->footer.dimension_count
               ? u32_at(index->dimensions, merge->next[input])
               : NO_DIMENSION;
}

static uint64_t least_dimension(const struct maxscore_merge *merge)
{
    uint64_t least = NO_DIMENSION;
    for (uint32_t i = 0; i < merge->rewrite->input_count; i++) {
        uint64_t dimension = dimension_of(merge, i);
        least = LESSER(least, dimension);
    }
    return least;
}

/* The skip table shows it, so the block itself need not be read. */
static bool spans_only_dead(const struct maxscore_list *list, uint32_t number,
                            const struct row_map *map)
{
    uint32_t first = number > 0 ? u32_at(list->last_records, number - 1) + 1 : 0;
    uint32_t last = u32_at(list->last_records, number);
    return first <= last && last < list->index->footer.records &&
           row_map_count(map, first, last) == 0;
}

/* Every posting is written, and only a kept one is counted: no branch could predict which. */
static varve_status add_postings(struct maxscore_writer *writer, const struct maxscore_block *block,
                                 const struct coded_weight *weights, struct row_map map,
                                 varve_error *err)
{
    for (uint32_t i = 0; i < block->count;) {
        uint32_t count = writer->count;
        for (; i < block->count && count < MAXSCORE_BLOCK; i++) {
            writer->records[count] = row_map_place(&map, block->records[i]);
            writer->weights[count] = weights[i];
            count += row_map_keeps(&map, block->records[i]);
        }
        writer->count = count;
        if (count == MAXSCORE_BLOCK)
            TRY(maxscore_writer_flush(writer, err));
    }
    return VARVE_OK;
}

static varve_status add_next_list(struct maxscore_merge *merge, uint32_t input, varve_error *err)
{
    struct rewrite *rewrite = merge->rewrite;
    const struct section *section = merge->sections[input];
    const struct row_map *map = &merge->records.maps[input];
    struct maxscore_list list;
    if (!maxscore_open_list(maxscore_of(section), merge->next[input]++, &list))
        return fail_section(err, section);
    for (uint32_t number = 0; number < list.block_count; number++) {
        struct bytes bytes = maxscore_block_bytes(&list, number);
        if (spans_only_dead(&list, number, map)) {
            TRY(rewrite_skip(rewrite, &rewrite->inputs[input], bytes, err));
            continue;
        }
        TRY(rewrite_reach(rewrite, &rewrite->inputs[input], bytes, err));
        struct maxscore_block block;
        struct coded_weight weights[MAXSCORE_ARRAY];
        if (!maxscore_read_block(&list, number, &block) || !maxscore_block_codes(&block, weights))
            return fail_section(err, section);
        TRY(add_postings(&merge->writer, &block, weights, *map, err));
    }
    return VARVE_OK;
}

/* The table of dimensions is held to the end, so its size is found first: a refusal then comes at
 * once, and names the budget that will do. */
static varve_status reserve_dimensions(struct maxscore_merge *merge, varve_error *err)
{
    size_t count = 0;
    for (uint64_t least = least_dimension(merge); least != NO_DIMENSION;
         least = least_dimension(merge), count++)
        for (uint32_t i = 0; i < merge->rewrite->input_count; i++)
            merge->next[i] += dimension_of(merge, i) == least;
    memset(merge->next, 0, sizeof merge->next);
    struct maxscore_writer *writer = &merge->writer;
    TRY(rewrite_afford(merge->rewrite,
                       merge->records.bytes + count * (sizeof(uint32_t) + sizeof(uint64_t)), err));
    bool has_room = buffer_reserve(&writer->dimensions, count * sizeof(uint32_t)) &&
                    buffer_reserve(&writer->list_ends, count * sizeof(uint64_t));
    return has_room ? VARVE_OK : fail_memory(err);
}

varve_status maxscore_rewrite(struct rewrite *rewrite, const struct field *field,
                              const struct section *const *sections, struct sink *sink,
                              varve_error *err)
{
    SCOPED(maxscore_merge) merge = {.rewrite = rewrite, .sections = sections};
    TRY(item_maps_of_vectors(&merge.records, rewrite, field, err));
    maxscore_writer_start(&merge.writer, field, sink);
    TRY(reserve_dimensions(&merge, err));
    for (uint64_t least = least_dimension(&merge); least != NO_DIMENSION;
         least = least_dimension(&merge)) {
        for (uint32_t i = 0; i < rewrite->input_count; i++)
            if (dimension_of(&merge, i) == least)
                TRY(add_next_list(&merge, i, err));
        TRY(maxscore_writer_end_list(&merge.writer, (uint32_t)least, err));
        TRY(rewrite_afford(rewrite, merge.records.bytes + maxscore_writer_bytes(&merge.writer),
                           err));
    }
    return maxscore_writer_finish(&merge.writer, merge.records.total, err);
}
