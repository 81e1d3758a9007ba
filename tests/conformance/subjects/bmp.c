/* A row's values are the postings of its vectors. Scoring a block must agree with listing it. */
#include "io/format/bmp/block.h"
#include "tests/conformance/subjects/sparse.h"

static const struct variant variants[] = {
    {.options = "{\"type\":\"sparse\",\"method\":\"bmp\",\"stored\":false}"},
    {.options = "{\"type\":\"sparse\",\"method\":\"bmp\",\"multi\":true,\"reorder\":true,"
                "\"stored\":false}"},
    {0},
};

/* The query has each of the block's dimensions, with the weight 1. */
static bool scores_agree(const struct bmp_block *block, const uint64_t *postings, size_t count)
{
    SCOPED(buffer) dimensions = {0};
    SCOPED(buffer) weights = {0};
    float impacts[BMP_BLOCK_RECORDS] = {0};
    float one = 1;
    for (size_t i = 0; i < count; i++) {
        impacts[bmp_posting_slot(postings[i])] += (float)bmp_posting_impact(postings[i]);
        if (i > 0 && upper_half(postings[i]) == upper_half(postings[i - 1]))
            continue;
        buffer_u32(&dimensions, upper_half(postings[i]));
        BUFFER_PUSH(&weights, one);
    }
    struct sparse_vector query = {BUFFER_ITEMS(&dimensions, uint32_t),
                                  BUFFER_ITEMS(&weights, float), BUFFER_COUNT(&weights, float)};
    float scores[BMP_BLOCK_RECORDS];
    bmp_score_block(block, &query, -1, scores);
    for (uint32_t slot = 0; slot < BMP_BLOCK_RECORDS; slot++)
        if (scores[slot] != (impacts[slot] > 0 ? impacts[slot] * f32_at(block->scales, slot) : -1))
            return false;
    return true;
}

static varve_status decode_block(const struct section *section, uint32_t number,
                                 struct decoded *records, varve_error *err)
{
    struct bmp_block block;
    SCOPED(buffer) list = {0};
    TRY(bmp_read_block(section, number, &block, &list, err));
    const uint64_t *postings = BUFFER_ITEMS(&list, uint64_t);
    size_t count = BUFFER_COUNT(&list, uint64_t);
    for (size_t i = 0; i < count; i++) {
        uint32_t record = number * BMP_BLOCK_RECORDS + bmp_posting_slot(postings[i]);
        if (record >= records->rows)
            return fail_section(err, section);
        struct sparse_posting posting = {0, upper_half(postings[i]),
                                         bmp_posting_weight(postings[i], block.scales)};
        BUFFER_PUSH(&records->values[record], posting);
    }
    return scores_agree(&block, postings, count) ? VARVE_OK : fail_section(err, section);
}

static varve_status decode(const struct section *section, const uint64_t *live,
                           struct decoded *decoded, varve_error *err)
{
    (void)live;
    const struct bmp *index = bmp_of(section);
    buffer_u32(&decoded->summary, index->footer.records);
    buffer_u64(&decoded->summary, index->footer.postings);
    SCOPED(decoded) records = {0};
    decoded_start(&records, index->footer.records);
    for (uint32_t number = 0; number < index->block_count; number++)
        TRY(decode_block(section, number, &records, err));
    return sparse_gather_rows(section, &records, decoded, err);
}

const struct subject bmp_subject = {variants, false, sparse_generate, decode};
