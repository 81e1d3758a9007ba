/* Matches the records of a MaxScore section: a matcher for each of the query's dimensions, in the
 * disjunction that also prunes text. */
#include "io/format/maxscore/maxscore.h"

#include "libreader/match/clauses.h"
#include "libreader/sparse/records.h"

#define NO_BLOCK UINT32_MAX

struct dimension_matcher {
    struct matcher base;
    struct records *records;
    float weight;
    struct maxscore_list list;
    /* Where the last search of the skip table ended. */
    uint32_t near;
    /* Blocks from this one on have yet to be counted as read. */
    uint32_t first_unread;

    uint32_t loaded;
    struct maxscore_block block;
    float scores[MAXSCORE_ARRAY];
    uint32_t out_rows[MAXSCORE_ARRAY];
    float out_scores[MAXSCORE_ARRAY];
};

static struct dimension_matcher *dimension_of(struct matcher *matcher)
{
    return (struct dimension_matcher *)matcher;
}

static bool load_block(struct dimension_matcher *dimension, uint32_t number)
{
    if (dimension->loaded == number)
        return true;
    dimension->loaded = NO_BLOCK;
    if (!records_check(dimension->records,
                       maxscore_read_block(&dimension->list, number, &dimension->block) &&
                           maxscore_block_weights(&dimension->block, dimension->scores)))
        return false;
    float weight = dimension->weight;
    for (size_t i = 0, count = dimension->block.count; i < count; i++)
        dimension->scores[i] *= weight;
    dimension->loaded = number;
    dimension->records->read_blocks += number >= dimension->first_unread;
    dimension->first_unread = GREATER(dimension->first_unread, number + 1);
    return true;
}

static inline uint32_t last_record_of(const struct dimension_matcher *dimension, uint32_t number)
{
    return u32_at(dimension->list.last_records, number);
}

static inline float block_bound(const struct dimension_matcher *dimension, uint32_t number)
{
    return dimension->weight * f32_at(dimension->list.maxima, number);
}

/* The first block that ends at or after `record`; the number of blocks if there is none. */
static inline uint32_t find_block(struct dimension_matcher *dimension, uint32_t record)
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

static uint32_t place_of(const struct maxscore_block *block, uint32_t record)
{
    if (record <= block->records[0])
        return 0;
    return record > block->records[block->count - 1]
               ? block->count
               : search_u32(block->records, MAXSCORE_BLOCK, record);
}

static uint32_t dimension_fill(struct matcher *matcher, uint32_t from, uint32_t until, float floor,
                               struct matches *out)
{
    struct dimension_matcher *dimension = dimension_of(matcher);
    *out = (struct matches){dimension->out_rows, dimension->out_scores, 0};
    uint32_t number = find_block(dimension, from);
    if (number == dimension->list.block_count)
        return UINT32_MAX;
    if (block_bound(dimension, number) <= floor)
        return last_record_of(dimension, number) + 1;
    if (!load_block(dimension, number))
        return UINT32_MAX;
    const struct maxscore_block *block = &dimension->block;
    uint32_t start = place_of(block, from);
    uint32_t end = place_of(block, until);
    if (start < end)
        out->count = kernels->select_above(block->records + start, dimension->scores + start,
                                           end - start, floor, out->rows, out->scores);
    return end < block->count ? block->records[end] : last_record_of(dimension, number) + 1;
}

static void dimension_probe(struct matcher *matcher, const uint32_t *records, uint32_t count,
                            float *scores)
{
    struct dimension_matcher *dimension = dimension_of(matcher);
    uint32_t done = 0;
    while (done < count) {
        uint32_t number = find_block(dimension, records[done]);
        if (number == dimension->list.block_count || !load_block(dimension, number))
            break;
        uint32_t within =
            search_u32(records + done, count - done, last_record_of(dimension, number) + 1);
        uint32_t places[MAXSCORE_ARRAY];
        kernels->locate(dimension->block.records, records + done, within, places);
        for (uint32_t i = 0; i < within; i++, done++) {
            /* Whether it is there cannot be predicted, so this takes no branch. */
            float choices[] = {NO_SCORE, dimension->scores[places[i]]};
            scores[done] = choices[dimension->block.records[places[i]] == records[done]];
        }
    }
    scores_fill(scores + done, count - done, NO_SCORE);
}

static float dimension_bound(struct matcher *matcher, uint32_t from, uint32_t until)
{
    struct dimension_matcher *dimension = dimension_of(matcher);
    float bound = NO_SCORE;
    for (uint32_t number = find_block(dimension, from); number < dimension->list.block_count;
         number++) {
        float of_block = block_bound(dimension, number);
        bound = GREATER(bound, of_block);
        if (last_record_of(dimension, number) >= until - 1)
            break;
    }
    return bound;
}

static uint32_t dimension_horizon(struct matcher *matcher, uint32_t from)
{
    struct dimension_matcher *dimension = dimension_of(matcher);
    uint32_t number = find_block(dimension, from);
    return number < dimension->list.block_count ? last_record_of(dimension, number) + 1
                                                : matcher->context->rows;
}

static const struct matcher_ops dimension_ops = {dimension_fill, dimension_probe, dimension_bound,
                                                 dimension_horizon};

/* `which` is a place in the query. */
static struct matcher *dimension_matcher_new(struct records *records, size_t which)
{
    const struct maxscore *index = maxscore_of(records->index);
    uint32_t sought = records->query->dimensions[which];
    uint32_t number = search_u32(index->dimensions, index->footer.dimension_count, sought);
    if (number == index->footer.dimension_count || u32_at(index->dimensions, number) != sought)
        return NULL;
    struct dimension_matcher *dimension = match_allocate(&records->context, sizeof *dimension);
    if (!dimension || !records_check(records, maxscore_open_list(index, number, &dimension->list)))
        return NULL;
    uint64_t cost = (uint64_t)dimension->list.block_count * MAXSCORE_BLOCK;
    dimension->base = (struct matcher){&dimension_ops, &records->context,
                                       (uint32_t)LESSER(cost, index->footer.records)};
    dimension->records = records;
    dimension->weight = records->query->weights[which];
    dimension->near = 0;
    dimension->first_unread = 0;
    dimension->loaded = NO_BLOCK;
    records->blocks += dimension->list.block_count;
    return &dimension->base;
}

struct matcher *maxscore_matcher_new(struct records *records)
{
    struct clause *clauses =
        match_allocate(&records->context, records->query->count * sizeof *clauses);
    uint32_t count = 0;
    for (size_t i = 0; clauses && i < records->query->count; i++) {
        clauses[count] = (struct clause){.matcher = dimension_matcher_new(records, i)};
        count += clauses[count].matcher != NULL;
    }
    if (count == 0)
        return NULL;
    return count > 1 ? disjunction_new(&records->context, clauses, count) : clauses[0].matcher;
}
