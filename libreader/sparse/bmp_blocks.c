/* Matches the records of a BMP section by scoring whole blocks. It prunes nothing itself: bmp.c
 * chooses which blocks to ask for. */
#include "io/format/bmp/block.h"
#include "libreader/sparse/records.h"

#define NO_BLOCK UINT32_MAX

struct block_matcher {
    struct matcher base;
    struct records *records;
    uint32_t scored;
    float scores[BMP_BLOCK_RECORDS];
    uint32_t out_rows[BMP_BLOCK_RECORDS];
    float out_scores[BMP_BLOCK_RECORDS];
};

static void score_block(struct block_matcher *blocks, uint32_t number)
{
    if (blocks->scored == number)
        return;
    struct records *records = blocks->records;
    struct bmp_block block;
    if (records_check(records, bmp_open_block(bmp_of(records->index), number, &block)))
        bmp_score_block(&block, records->query, NO_SCORE, blocks->scores);
    else
        scores_fill(blocks->scores, BMP_BLOCK_RECORDS, NO_SCORE);
    blocks->scored = number;
    records->read_blocks++;
}

static uint32_t blocks_fill(struct matcher *matcher, uint32_t from, uint32_t until, float floor,
                            struct matches *out)
{
    struct block_matcher *blocks = (struct block_matcher *)matcher;
    uint32_t number = from / BMP_BLOCK_RECORDS;
    score_block(blocks, number);
    *out = (struct matches){blocks->out_rows, blocks->out_scores, 0};
    until = LESSER(until, (number + 1) * BMP_BLOCK_RECORDS);
    for (uint32_t record = from; record < until; record++) {
        float score = blocks->scores[record % BMP_BLOCK_RECORDS];
        if (score <= floor)
            continue;
        out->rows[out->count] = record;
        out->scores[out->count++] = score;
    }
    return until;
}

static void blocks_probe(struct matcher *matcher, const uint32_t *records, uint32_t count,
                         float *scores)
{
    struct block_matcher *blocks = (struct block_matcher *)matcher;
    for (uint32_t i = 0; i < count; i++) {
        score_block(blocks, records[i] / BMP_BLOCK_RECORDS);
        scores[i] = blocks->scores[records[i] % BMP_BLOCK_RECORDS];
    }
}

static const struct matcher_ops block_ops = {.fill = blocks_fill, .probe = blocks_probe};

struct matcher *bmp_matcher_new(struct records *records)
{
    struct block_matcher *blocks = match_allocate(&records->context, sizeof *blocks);
    if (!blocks)
        return NULL;
    blocks->base = (struct matcher){&block_ops, &records->context, records->context.rows};
    blocks->records = records;
    blocks->scored = NO_BLOCK;
    records->blocks = bmp_of(records->index)->block_count;
    return &blocks->base;
}
