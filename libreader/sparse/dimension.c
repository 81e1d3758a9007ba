#include "libreader/sparse/dimension.h"

#define NO_BLOCK UINT32_MAX

bool dimension_open(struct dimension *dimension, struct records *records, size_t which)
{
    const struct maxscore *index = maxscore_of(records->index);
    uint32_t sought = records->query->dimensions[which];
    uint32_t number = search_u32(index->dimensions, index->footer.dimension_count, sought);
    if (number == index->footer.dimension_count || u32_at(index->dimensions, number) != sought ||
        !records_check(records, maxscore_open_list(index, number, &dimension->list)))
        return false;
    dimension->records = records;
    dimension->weight = records->query->weights[which];
    dimension->near = 0;
    dimension->first_unread = 0;
    dimension->loaded = NO_BLOCK;
    records->blocks += dimension->list.block_count;
    return true;
}

static bool load_block(struct dimension *dimension, uint32_t number)
{
    if (dimension->loaded == number)
        return true;
    bool is_sound = records_check(dimension->records,
                                  maxscore_read_block(&dimension->list, number, &dimension->block));
    dimension->loaded = is_sound ? number : NO_BLOCK;
    dimension->weights = NULL;
    dimension->records->read_blocks += number >= dimension->first_unread;
    dimension->first_unread = GREATER(dimension->first_unread, number + 1);
    return is_sound;
}

static bool load_weights(struct dimension *dimension)
{
    if (!dimension->weights)
        dimension->weights = maxscore_block_weights(&dimension->block, dimension->room);
    return records_check(dimension->records, dimension->weights != NULL);
}

static inline uint32_t last_record_of(const struct dimension *dimension, uint32_t number)
{
    return u32_at(dimension->list.last_records, number);
}

/* The first block that ends at or after `record`; the number of blocks if there is none. */
static inline uint32_t find_block(struct dimension *dimension, uint32_t record)
{
    const struct maxscore_list *list = &dimension->list;
    uint32_t number = dimension->near;
    if (number < list->block_count && last_record_of(dimension, number) < record)
        number++;
    if ((number > 0 && last_record_of(dimension, number - 1) >= record) ||
        (number < list->block_count && last_record_of(dimension, number) < record))
        number = search_u32(list->last_records, list->block_count, record);
    dimension->near = number;
    if (number == list->block_count)
        return number;
    /* Only a table that is out of order gives a block that ends elsewhere. */
    uint32_t last = last_record_of(dimension, number);
    return records_check(dimension->records, last >= record && last < list->index->footer.records)
               ? number
               : list->block_count;
}

float dimension_bound(struct dimension *dimension, uint32_t from, uint32_t until)
{
    const struct maxscore_list *list = &dimension->list;
    uint32_t number = find_block(dimension, from);
    if (number == list->block_count)
        return NO_SCORE;
    float greatest = 0;
    for (bool goes_on = true; goes_on && number < list->block_count; number++) {
        float maximum = f32_at(list->maxima, number);
        greatest = GREATER(maximum, greatest);
        goes_on = last_record_of(dimension, number) < until - 1;
    }
    return dimension->weight * greatest;
}

static uint32_t place_of(const struct maxscore_block *block, uint32_t record)
{
    if (record <= block->records[0])
        return 0;
    return record > block->records[block->count - 1]
               ? block->count
               : search_u32(block->records, MAXSCORE_BLOCK, record);
}

static void add_postings(const struct dimension *dimension, size_t start, size_t end,
                         struct window_sums window)
{
    const uint8_t *weights = dimension->weights;
    float weight = dimension->weight;
    for (size_t i = start; i < end; i++) {
        uint32_t place = dimension->block.records[i] - window.from;
        window.sums[place] += weight * f32_at(weights, i);
        if (window.sums[place] > window.needed)
            bitmap_set(window.marks, place);
    }
}

uint32_t dimension_add(struct dimension *dimension, const struct window_sums *window)
{
    const struct maxscore_block *block = &dimension->block;
    for (uint32_t number = find_block(dimension, window->from);
         number < dimension->list.block_count; number++) {
        dimension->near = number;
        if (!load_block(dimension, number) || !load_weights(dimension))
            break;
        uint32_t end = place_of(block, window->until);
        add_postings(dimension, place_of(block, window->from), end, *window);
        if (end < block->count)
            return block->records[end];
    }
    return UINT32_MAX;
}

void dimension_probe(struct dimension *dimension, const uint32_t *records, uint32_t count,
                     float *scores)
{
    scores_fill(scores, count, NO_SCORE);
    for (uint32_t done = 0; done < count;) {
        uint32_t number = find_block(dimension, records[done]);
        if (number == dimension->list.block_count || !load_block(dimension, number))
            return;
        uint32_t within =
            search_u32(records + done, count - done, last_record_of(dimension, number) + 1);
        uint32_t places[MAXSCORE_ARRAY];
        kernels->locate(dimension->block.records, records + done, within, places);
        for (uint32_t i = 0; i < within; i++, done++)
            if (dimension->block.records[places[i]] == records[done] && load_weights(dimension))
                scores[done] = dimension->weight * f32_at(dimension->weights, places[i]);
    }
}
