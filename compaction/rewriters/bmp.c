/* Rewrites a BMP section. Each record keeps its impacts and its scale, and the blocks and bounds
 * are made anew. Input blocks are dealt out to a window of output blocks. While records keep their
 * order, that slides along; in a new order it is as wide as the budget allows, and each window
 * takes a pass over the input. */
#include "compaction/rewriters/item_maps.h"
#include "io/format/bmp/writer.h"

#define NO_PLACE UINT32_MAX
/* The records of one block can follow those that wait into two. */
#define SLIDING_BLOCKS 2
/* Of the spare memory, the grid and the window each get one such share. */
#define BUDGET_SHARES 3

struct bmp_merge {
    struct rewrite *rewrite;
    const struct field *field;
    const struct section *const *sections;
    const struct new_order *order;
    struct item_maps vectors;
    struct item_maps records;
    struct bmp_writer writer;
    /* Of the input block at hand. */
    struct buffer postings;

    /* Output blocks from `first_block` on, each at its number modulo `width`. */
    struct new_block *window;
    uint32_t width;
    uint32_t first_block;
    uint64_t window_bytes;
};

static void bmp_merge_clear(struct bmp_merge *merge)
{
    item_maps_clear(&merge->records);
    item_maps_clear(&merge->vectors);
    bmp_writer_clear(&merge->writer);
    buffer_clear(&merge->postings);
    for (uint32_t i = 0; merge->window && i < merge->width; i++)
        new_block_clear(&merge->window[i]);
    free(merge->window);
}

static varve_status afford(const struct bmp_merge *merge, varve_error *err)
{
    return rewrite_afford(merge->rewrite,
                          merge->records.bytes + merge->postings.capacity + merge->window_bytes +
                              bmp_writer_bytes(&merge->writer),
                          err);
}

/* NO_PLACE unless it goes into the window. */
static uint32_t place_of(const struct bmp_merge *merge, uint32_t input, uint32_t record)
{
    const struct row_map *map = &merge->records.maps[input];
    if (record >= merge->records.counts[input] || !row_map_keeps(map, record))
        return NO_PLACE;
    if (!merge->order)
        return row_map_place(map, record);
    const struct order *old = segment_order(merge->rewrite->inputs->segment, merge->field);
    uint32_t place = merge->order->places[order_item(old, record)];
    return place / BMP_BLOCK_RECORDS - merge->first_block < merge->width ? place : NO_PLACE;
}

static struct new_block *block_for(const struct bmp_merge *merge, uint32_t place)
{
    return &merge->window[place / BMP_BLOCK_RECORDS % merge->width];
}

static varve_status deal_postings(struct bmp_merge *merge, const struct bmp_block *block,
                                  const uint32_t places[BMP_BLOCK_RECORDS], varve_error *err)
{
    const uint64_t *postings = BUFFER_ITEMS(&merge->postings, uint64_t);
    uint32_t counts[BMP_BLOCK_RECORDS] = {0};
    for (size_t i = 0; i < block->header.pair_count; i++)
        counts[bmp_posting_slot(postings[i])]++;
    /* Several records may go to one block, so its buffer stops moving only once all have room. */
    size_t offsets[BMP_BLOCK_RECORDS] = {0};
    for (uint32_t slot = 0; slot < BMP_BLOCK_RECORDS; slot++) {
        if (places[slot] == NO_PLACE)
            continue;
        struct new_block *target = block_for(merge, places[slot]);
        size_t capacity = target->postings.capacity;
        if (!buffer_reserve(&target->postings, counts[slot] * sizeof *postings))
            return fail_memory(err);
        merge->window_bytes += target->postings.capacity - capacity;
        offsets[slot] = target->postings.size;
        target->postings.size += counts[slot] * sizeof *postings;
        target->scales[places[slot] % BMP_BLOCK_RECORDS] = f32_at(block->scales, slot);
    }
    uint64_t discarded = 0;
    uint64_t *next[BMP_BLOCK_RECORDS];
    for (uint32_t slot = 0; slot < BMP_BLOCK_RECORDS; slot++)
        next[slot] = places[slot] == NO_PLACE
                         ? &discarded
                         : (void *)(block_for(merge, places[slot])->postings.data + offsets[slot]);
    for (size_t i = 0; i < block->header.pair_count; i++) {
        uint32_t slot = bmp_posting_slot(postings[i]);
        *next[slot] = postings[i] - slot + places[slot] % BMP_BLOCK_RECORDS;
        next[slot] += places[slot] != NO_PLACE;
    }
    return afford(merge, err);
}

/* `*end` becomes one past the place of its last record that went into the window, if any did. */
static varve_status deal_block(struct bmp_merge *merge, uint32_t input, uint32_t number,
                               uint32_t *end, varve_error *err)
{
    uint32_t places[BMP_BLOCK_RECORDS];
    bool is_needed = false;
    for (uint32_t slot = 0; slot < BMP_BLOCK_RECORDS; slot++) {
        places[slot] = place_of(merge, input, number * BMP_BLOCK_RECORDS + slot);
        is_needed |= places[slot] != NO_PLACE;
        *end = places[slot] != NO_PLACE ? places[slot] + 1 : *end;
    }
    struct rewrite *rewrite = merge->rewrite;
    const struct section *section = merge->sections[input];
    if (!is_needed)
        return merge->order ? VARVE_OK
                            : rewrite_skip(rewrite, &rewrite->inputs[input],
                                           bmp_block_extent(bmp_of(section), number), err);
    TRY(rewrite_reach(rewrite, &rewrite->inputs[input], bmp_block_extent(bmp_of(section), number),
                      err));
    struct bmp_block block;
    TRY(bmp_read_block(section, number, &block, &merge->postings, err));
    return deal_postings(merge, &block, places, err);
}

static varve_status write_blocks(struct bmp_merge *merge, uint32_t until, varve_error *err)
{
    for (; merge->first_block < until; merge->first_block++) {
        TRY(bmp_writer_add(&merge->writer, &merge->window[merge->first_block % merge->width], err));
        TRY(afford(merge, err));
    }
    return VARVE_OK;
}

static varve_status deal_inputs(struct bmp_merge *merge, varve_error *err)
{
    uint32_t end = 0;
    for (uint32_t i = 0; i < merge->rewrite->input_count; i++) {
        for (uint32_t number = 0;
             merge->sections[i] && number < bmp_of(merge->sections[i])->block_count; number++) {
            TRY(deal_block(merge, i, number, &end, err));
            if (!merge->order)
                TRY(write_blocks(merge, end / BMP_BLOCK_RECORDS, err));
        }
    }
    return rewrite_report(merge->rewrite, 0, err);
}

static uint32_t affordable_width(const struct bmp *index, uint64_t bytes)
{
    /* Buffers grow in steps, so they hold up to twice what they need. */
    uint64_t block_bytes =
        sizeof(struct new_block) +
        2 * sizeof(uint64_t) * divide_up(index->footer.postings, index->block_count);
    return (uint32_t)LESSER(1 + bytes / block_bytes, index->block_count);
}

varve_status bmp_rewrite(struct rewrite *rewrite, const struct field *field,
                         const struct section *const *sections, struct sink *sink, varve_error *err)
{
    SCOPED(bmp_merge) merge = {.rewrite = rewrite,
                               .field = field,
                               .sections = sections,
                               .order = rewrite_new_order(rewrite, field)};
    TRY(item_maps_of_vectors(&merge.vectors, rewrite, field, err));
    TRY(item_maps_of_places(&merge.records, &merge.vectors, rewrite, field, err));
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        if (!sections[i] && merge.records.counts[i] > 0)
            return fail_damaged(err, &rewrite->inputs[i].segment->artifact,
                                "it has sparse vectors, but not their index");
    uint64_t share = rewrite->budget.spare_bytes / BUDGET_SHARES;
    bmp_writer_start(&merge.writer, share, sink);
    merge.width =
        merge.order && sections[0] ? affordable_width(bmp_of(sections[0]), share) : SLIDING_BLOCKS;
    merge.window = calloc(merge.width, sizeof *merge.window);
    if (!merge.window)
        return fail_memory(err);

    uint32_t block_count = (uint32_t)divide_up(merge.records.total, BMP_BLOCK_RECORDS);
    do {
        TRY(deal_inputs(&merge, err));
        TRY(write_blocks(&merge, LESSER(merge.first_block + merge.width, block_count), err));
    } while (merge.first_block < block_count);
    return bmp_writer_finish(&merge.writer, merge.records.total, err);
}
